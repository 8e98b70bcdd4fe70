/* The kernel's requests, in the protocol of <linux/fuse.h>, and the functions that serve them. */
#ifndef MACHINE_LINUX_FILES_OPERATIONS_H
#define MACHINE_LINUX_FILES_OPERATIONS_H

#include "machine/linux/files/inodes.h"
#include "machine/linux/files/remote.h"

#include <linux/fuse.h>

struct request {
    const struct fuse_in_header *header;
    struct inode *inode;
    const void *input;
    void *output; /* room for IO_TRANSFER_MAX bytes */
};

/* Returns the length of the output, a negated errno, or NO_REPLY. */
typedef int64_t operation(const struct request *request);

#define NO_REPLY INT64_MIN

struct open_file {
    struct inode *inode;
    LIST_ENTRY(open_file) link; /* among its inode's */
    int32_t handle;
    bool is_stream; /* it has no offsets */
    bool gathers;   /* its writes go through gather.c */
    bool is_cached; /* in the kernel's pages */
    bool is_writable, is_written;
    int late_error;      /* of a write that was put off, for the next call that can fail */
    uint64_t lock_owner; /* the process that last took a POSIX lock through it, or 0 */
};

static inline struct open_file *open_file_numbered(uint64_t number)
{
    return (struct open_file *)(uintptr_t)number;
}

/* Whether the job has other nodes, which may be writing the same files. */
extern bool files_are_shared;

/* main.c */
void reply(uint64_t unique, int64_t result, const void *output);

/* names.c */
operation serve_lookup, serve_forget, serve_batch_forget, serve_mknod, serve_mkdir, serve_symlink,
    serve_link, serve_unlink, serve_rename;

/* Answers a lookup of `name` in the request's directory, where `subject` is that file. */
int64_t enter(const struct request *request, const char *name, struct subject subject);

/* The same for a file that has no name. */
int64_t enter_unnamed(const struct request *request, struct subject subject);

/* scratch.c. Does nothing for a size of 0. */
void scratch_serve(uint32_t nid, uint64_t bytes, uid_t uid, gid_t gid);

/* attributes.c */
operation serve_getattr, serve_setattr, serve_access, serve_readlink, serve_statfs;
int64_t fetch_status(struct subject subject, struct stat *status);

/* An open file is reached by a handle, which outlasts its name. */
int64_t find_subject(const struct inode *inode, char path[PATH_MAX], struct subject *subject);
struct fuse_attr attributes_of(const struct stat *status);

/* contents.c */
operation serve_open, serve_create, serve_tmpfile, serve_fallocate, serve_read, serve_write,
    serve_readdir, serve_flush, serve_fsync, serve_release;

/* gather.c */
/* Returns the length or a negated errno. Only a full /tmp takes less than was asked. */
int64_t write_fully(const struct open_file *file, const void *bytes, size_t length, int64_t offset);
void gather(struct open_file *file, const void *bytes, size_t length, uint64_t offset);
void send_gathered(void);

/* stale.c */
bool may_go_stale(const struct inode *inode);

/* Answers a request once the kernel has dropped those pages. A length of 0 means to the end. */
void reply_when_fresh(uint64_t unique, struct fuse_notify_inval_inode_out stale, const void *output,
                      size_t output_bytes);

/* locks.c */
operation serve_getlk, serve_setlk, serve_interrupt;
void release_locks(struct open_file *file, uint64_t owner);

/* Tries again for the locks that processes await. Returns whether any still waits. */
bool retry_locks(void);

#endif
