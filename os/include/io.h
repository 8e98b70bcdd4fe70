/*
 * The I/O protocol: file calls shipped to yod by the personality and by a Linux node's helpers.
 *
 * Each rank has IO_LANES lanes, and a lane carries one request at a time. The client puts a struct
 * io_request, cut short after its payload, to IO_REQUEST_PORTAL at yod, at the remote offset
 * lane * sizeof(struct io_request), so yod always has room. yod answers with one put to the
 * sender's IO_REPLY_PORTAL: its match bits are the lane, its header data is the result (a negated
 * errno on failure) and its payload is the output, if any. Flags, errors and structures are x86-64
 * Linux's.
 *
 * Handles belong to the rank. It starts with those of enum io_stream, and yod closes what is left
 * when it ends. On Linux one rank's handles serve its whole node, so its files stay open until the
 * job ends. A path is absolute, or relative to the directory open as `handle`, or with
 * IO_NO_HANDLE to the one in which the job began, whatever that has come to be called.
 */
#ifndef OS_IO_H
#define OS_IO_H

#include <stdint.h>

#define IO_REQUEST_PORTAL 3
#define IO_REPLY_PORTAL   4
#define IO_DATA_PORTAL    5 /* at the client: serves yod's get of a long write; bits are the lane */

#define IO_LANES        8         /* the rank's lanes are rank * IO_LANES and those that follow */
#define IO_PAYLOAD_MAX  8192      /* two paths, or a short write */
#define IO_TRANSFER_MAX (1 << 20) /* the longest read or write */
#define IO_NO_HANDLE    (-1)
#define IO_STREAM       (-1) /* as an offset: use and advance the handle's own position */
#define IO_READ_AHEAD   0x1  /* no rank is known to be waiting for this read */

/* Reads of these wait for data. Only rank 0 has yod's standard input; the others' is empty. */
enum io_stream {
    IO_STDIN,
    IO_STDOUT,
    IO_STDERR,
    IO_PMI,
    IO_STREAMS,
};

/* Where the path is empty, the operations marked + act on the handle itself. */
enum io_operation {
    IO_OPEN = 1, /* + path; flags, mode (the client applies its umask). Result: a handle */
    IO_CLOSE,
    IO_READ,      /* length, offset, IO_READ_AHEAD or 0. Output: the bytes */
    IO_WRITE,     /* length, offset. The bytes are the payload if they fit; else yod gets them */
    IO_SEEK,      /* offset, whence */
    IO_STAT,      /* + path; AT_ flags. Output: struct stat */
    IO_STATFS,    /* + path. Output: struct statfs */
    IO_ACCESS,    /* path; mode, AT_ flags */
    IO_LIST,      /* length. Output: as from getdents64 */
    IO_READLINK,  /* path; length. Output: the target */
    IO_REALPATH,  /* + path, of a directory that may be entered. Output: its name, with a NUL */
    IO_MKDIR,     /* path; mode */
    IO_UNLINK,    /* path; AT_ flags */
    IO_RENAME,    /* old path, new path; the new path's handle, RENAME_ flags */
    IO_LINK,      /* + old path, new path; the new path's handle, AT_ flags */
    IO_SYMLINK,   /* the link's path, its target */
    IO_TRUNCATE,  /* + path; length */
    IO_CHMOD,     /* + path; mode */
    IO_SET_TIMES, /* + path; AT_ flags, then access and modification as seconds, nanoseconds */
    IO_SYNC,
    IO_SET_FLAGS, /* the flags of F_SETFL */
    IO_LOCK,      /* F_GETLK or F_SETLK, type, whence, start, length. Output: struct flock */
    IO_FLUSH,     /* 0: fail as IO_CLOSE would, but stay open. Or the errno with which a
                     write that was put off has failed, which fails the job */
    IO_FLOCK,     /* LOCK_SH, LOCK_EX or LOCK_UN. Like IO_LOCK, it does not wait */
    IO_POLL,      /* events. Result: those that hold now */
    IO_NAME,      /* length. Output: what /proc/self/fd would say that the handle is */
    IO_ALLOCATE,  /* fallocate's mode, offset, length */
    IO_ADVISE,    /* fadvise's offset, length, advice */
    IO_CHOWN,     /* + path; AT_ flags, user, group */
    IO_MKNOD,     /* path; mode, device */
    IO_SYNC_ALL,  /* + path; whether every file system is meant, or only that file's */
    IO_TMP_NAME,  /* path, of an entry of /tmp; enum io_tmp_wish, the node */
    IO_LOCATE,    /* not yod's: see os/scratch/scratch.h */
};

/* yod knows which names in /tmp are a node's own, so that it can say what the job left there. */
enum io_tmp_wish {
    IO_TMP_CLAIM, /* EEXIST if the service node has that name, or had it when the job began */
    IO_TMP_RELEASE,
    IO_TMP_FULL, /* the path is /tmp itself, in which a call has found no room */
};

struct io_request {
    uint32_t operation;
    int32_t handle;
    int64_t argument[5];          /* what follows the semicolon above, or all that is not a path */
    char payload[IO_PAYLOAD_MAX]; /* paths, each with its NUL */
};

#endif
