/* The calls that name files. */
#ifndef PERSONALITY_PATHS_H
#define PERSONALITY_PATHS_H

#include "os/personality/files.h"

#include <sys/statfs.h>

/*
 * A file by a path, which may be relative to an open directory or, if `file` is NULL, to the job's.
 * With no path, it is that open file.
 */
struct name {
    struct file *file;
    char path[PATH_MAX];
};

/* names.c */
extern char working_directory[PATH_MAX]; /* its real path, as last seen */

/* Takes over a reference to the directory, which is NULL if it is one of the rank's own. */
void change_directory(const char *real_path, struct file *directory);

/* The flags that matter are AT_EMPTY_PATH and AT_SYMLINK_NOFOLLOW. Returns 0 or a negated errno. */
long resolve(int directory, const char *path, int flags, struct name *name);

/* owners.c. A job's file may be a link on the service node, so it counts only if one `follows`. */
bool is_own(const struct name *name, bool follows, struct file *file);
const char *name_in_pool(const struct name *name); /* NULL unless it is in /dev/shm */
int handle_of(const struct name *name);
long check_shippable(const struct name *name);
long ship_named(const struct name *name, struct shipment shipment);
long ship_at(int directory, const char *path, int flags, struct shipment shipment);
long ship_for(int fd, struct shipment shipment);

/* status.c */
long examine(int directory, const char *path, int flags, struct stat *status);
long sys_newfstatat(int directory, const char *path, struct stat *status, int flags);
long sys_statx(int directory, const char *path, int flags, unsigned wanted, struct statx *status);
long sys_faccessat2(int directory, const char *path, int mode, int flags);
long sys_readlinkat(int directory, const char *path, char *buffer, int length);
long sys_statfs(const char *path, struct statfs *status);
long sys_fstatfs(int fd, struct statfs *status);

/* directory.c */
long sys_chdir(const char *path);
long sys_fchdir(int fd);
long sys_getcwd(char *buffer, size_t length);

/* paths.c */
void paths_start(void);

long sys_openat(int directory, const char *path, int flags, unsigned mode);
long sys_mkdirat(int directory, const char *path, unsigned mode);
long sys_unlinkat(int directory, const char *path, int flags);
long sys_renameat2(int old_directory, const char *old_path, int new_directory, const char *new_path,
                   unsigned flags);
long sys_linkat(int old_directory, const char *old_path, int new_directory, const char *new_path,
                int flags);
long sys_symlinkat(const char *target, int directory, const char *path);
long sys_fchmodat(int directory, const char *path, unsigned mode);
long sys_fchmod(int fd, unsigned mode);
long sys_fchownat(int directory, const char *path, uid_t user, gid_t group, int flags);
long sys_fchown(int fd, uid_t user, gid_t group);
long sys_mknodat(int directory, const char *path, unsigned mode, unsigned device);
long sys_utimensat(int directory, const char *path, const struct timespec *times, int flags);
long sys_truncate(const char *path, int64_t length);
long sys_ftruncate(int fd, int64_t length);
long sys_sync(void);
long sys_syncfs(int fd);
long sys_no_attributes(void);
long sys_umask(unsigned mask);

/* legacy.c */
long sys_open(const char *path, int flags, unsigned mode);
long sys_creat(const char *path, unsigned mode);
long sys_stat(const char *path, struct stat *status);
long sys_lstat(const char *path, struct stat *status);
long sys_fstat(int fd, struct stat *status);
long sys_access(const char *path, int mode);
long sys_faccessat(int directory, const char *path, int mode);
long sys_readlink(const char *path, char *buffer, int length);
long sys_mkdir(const char *path, unsigned mode);
long sys_rmdir(const char *path);
long sys_unlink(const char *path);
long sys_rename(const char *old_path, const char *new_path);
long sys_renameat(int old_directory, const char *old_path, int new_directory, const char *new_path);
long sys_link(const char *old_path, const char *new_path);
long sys_symlink(const char *target, const char *path);
long sys_chmod(const char *path, unsigned mode);
long sys_chown(const char *path, uid_t user, gid_t group);
long sys_lchown(const char *path, uid_t user, gid_t group);
long sys_mknod(const char *path, unsigned mode, unsigned device);
long sys_pipe(int fds[2]);
long sys_eventfd(unsigned count);

#endif
