/*
 * The rank's files. Most are open at yod or in the node's /tmp, and are a handle here. The rest are
 * the rank's own: pipes, event counters, the files of the job image, and its /proc, /sys and /dev.
 */
#ifndef PERSONALITY_FILES_H
#define PERSONALITY_FILES_H

#include "os/personality/ship.h"

#include <linux/limits.h>
#include <poll.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/uio.h>

#define MAX_DESCRIPTORS 1024
#define MAX_PIECES      1024 /* of one call's vector */
#define READABLE        (POLLIN | POLLRDNORM)
#define WRITABLE        (POLLOUT | POLLWRNORM)

/* What open makes and dup shares. */
struct file {
    uint32_t references; /* 0 if this is free */
    int flags;
    const struct file_kind *kind;
    int handle;  /* IO_NO_HANDLE for a file of the rank's own, which has the rest instead */
    mode_t mode; /* with no type for an event counter, as on Linux */
    uint64_t number;
    const char *path;
    const struct job_file *in_image;
    const char *contents;
    uint64_t size, position;
    struct pipe *pipe;
    struct pool_file *in_pool; /* which has its size and contents instead */
};

/* An offset may be IO_STREAM. The caller has checked the buffer, and holds a reference. */
struct file_kind {
    long (*read)(struct file *file, void *buffer, size_t length, int64_t offset);
    long (*write)(struct file *file, const void *buffer, size_t length, int64_t offset);
    long (*poll)(const struct file *file, int events); /* those that hold now, and maybe others */
    long (*close)(const struct file *file);
};

/* descriptors.c */
void files_start(void);
struct file shipped_file(int handle, int flags);
struct file *file_of(int fd);              /* NULL if it is not open */
int free_descriptors(void);                /* counts no further than two */
struct file *store_file(struct file file); /* the caller must take a reference at once */
long install_file(struct file file);       /* closes it if there is no descriptor left */
long duplicate(struct file *file, int lowest, bool closes_on_exec);
struct file *hold_file(struct file *file); /* takes a reference, unless it is NULL */
long release_file(struct file *file);      /* drops one */
long sys_close(int fd);
long sys_close_range(unsigned first, unsigned last, unsigned flags);
long sys_dup(int fd);
long sys_getpeername(int fd);
long sys_dup2(int fd, int new_fd);
long sys_dup3(int fd, int new_fd, int flags);
long sys_fcntl(int fd, int command, long argument);
long sys_flock(int fd, int wish);
long sys_ioctl(int fd, unsigned request, void *argument);

/* transfer.c */
extern const struct file_kind shipped_kind;
long file_read(struct file *file, void *buffer, size_t length, int64_t offset);
long file_write(struct file *file, const void *buffer, size_t length, int64_t offset);
long sys_read(int fd, void *buffer, size_t length);
long sys_write(int fd, const void *buffer, size_t length);
long sys_pread64(int fd, void *buffer, size_t length, int64_t offset);
long sys_pwrite64(int fd, const void *buffer, size_t length, int64_t offset);
long sys_readv(int fd, const struct iovec *pieces, unsigned count);
long sys_writev(int fd, const struct iovec *pieces, unsigned count);
long sys_preadv(int fd, const struct iovec *pieces, unsigned count, int64_t offset);
long sys_pwritev(int fd, const struct iovec *pieces, unsigned count, int64_t offset);
long sys_preadv2(int fd, const struct iovec *pieces, unsigned count, int64_t offset, long unused,
                 int flags);
long sys_pwritev2(int fd, const struct iovec *pieces, unsigned count, int64_t offset, long unused,
                  int flags);
long sys_lseek(int fd, int64_t offset, int whence);
long sys_getdents64(int fd, void *buffer, unsigned length);
long sys_fsync(int fd);
long sys_fallocate(int fd, int mode, int64_t offset, int64_t length);
long sys_fadvise64(int fd, int64_t offset, int64_t length, int advice);

/* pmi_stream.c */
extern const struct file_kind pmi_kind;

/* pipes.c */
#define PIPE_BYTES 65536
int pipe_unread_bytes(const struct pipe *pipe);
long sys_pipe2(int fds[2], int flags);
long sys_eventfd2(unsigned count, int flags);

/* poll.c */
void announce_readiness(void); /* of one of the rank's own files, to the threads that wait */
long await_readiness(const struct file *file, int events); /* 0, -EAGAIN or -EINTR */
long sys_poll(struct pollfd *watches, unsigned count, int milliseconds);
long sys_ppoll(struct pollfd *watches, unsigned count, struct timespec *time, const uint64_t *mask,
               size_t mask_bytes);
long sys_select(int count, fd_set *reads, fd_set *writes, fd_set *errors, struct timeval *time);
long sys_pselect6(int count, fd_set *reads, fd_set *writes, fd_set *errors, struct timespec *time,
                  const uint64_t mask_and_bytes[2]);

/* local.c */
const struct job_file *find_job_file(const char *path);
bool find_local_file(const char *path, struct file *file); /* only describes it */
long fill_local_file(struct file *file);                   /* and this makes it ready to read */
const char *local_link_target(const char *path);           /* NULL unless it is such a link */
long list_local_directory(struct file *directory, void *buffer, size_t length);
void describe_local_file(const struct file *file, struct stat *status);
uint64_t size_of_local_file(const struct file *file);
long poll_local(const struct file *file, int events); /* always ready */
bool is_in_local_folder(const char *path);            /* /proc, /sys or /dev */
bool is_service_nodes_own(const char *path);          /* in one of those, and not to be shipped */
int descriptor_named(const char *path);               /* N for /proc/self/fd/N, or else -1 */

#endif
