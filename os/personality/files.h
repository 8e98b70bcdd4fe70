/*
 * The rank's files. Most are open at yod, and are a handle here. A few are the node's own and are
 * read from memory: those that came in the job image, and /proc/interrupts.
 */
#ifndef PERSONALITY_FILES_H
#define PERSONALITY_FILES_H

#include "os/personality/ship.h"

#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/uio.h>

#define MAX_DESCRIPTORS 1024

/* What open makes and dup shares. */
struct file {
    uint32_t references; /* 0 if this is free */
    int flags;
    int handle; /* IO_NO_HANDLE for a file of the node's own, which has the rest instead */
    const char *contents;
    uint64_t size, position;
    const struct job_file *in_image;
};

/* descriptors.c */
void files_start(void);
struct file *file_of(int fd); /* NULL if it is not open */
bool has_free_descriptor(void);
long install_file(struct file file); /* closes it if there is no descriptor left */
long sys_close(int fd);
long sys_dup(int fd);
long sys_dup2(int fd, int new_fd);
long sys_dup3(int fd, int new_fd, int flags);
long sys_fcntl(int fd, int command, long argument);
long sys_ioctl(int fd, unsigned request, void *argument);

/* local.c */
const struct job_file *find_job_file(const char *path);
bool find_local_file(const char *path, struct file *file);
void describe_local_file(const struct file *file, struct stat *status);
bool is_service_nodes_own(const char *path);

/* transfer.c. An offset may be IO_STREAM. */
long file_read(struct file *file, void *buffer, size_t length, int64_t offset);
long file_write(const struct file *file, const void *buffer, size_t length, int64_t offset);
long sys_read(int fd, void *buffer, size_t length);
long sys_write(int fd, const void *buffer, size_t length);
long sys_pread64(int fd, void *buffer, size_t length, int64_t offset);
long sys_pwrite64(int fd, const void *buffer, size_t length, int64_t offset);
long sys_readv(int fd, const struct iovec *pieces, unsigned count);
long sys_writev(int fd, const struct iovec *pieces, unsigned count);
long sys_lseek(int fd, int64_t offset, int whence);
long sys_getdents64(int fd, void *buffer, unsigned length);
long sys_fsync(int fd);

#endif
