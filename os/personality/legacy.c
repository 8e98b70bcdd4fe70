/* The older file calls, each a special case of a newer one. */
#include "os/personality/paths.h"

#include <fcntl.h>

long sys_open(const char *path, int flags, unsigned mode)
{
    return sys_openat(AT_FDCWD, path, flags, mode);
}

long sys_creat(const char *path, unsigned mode)
{
    return sys_openat(AT_FDCWD, path, O_CREAT | O_WRONLY | O_TRUNC, mode);
}

long sys_stat(const char *path, struct stat *status)
{
    return sys_newfstatat(AT_FDCWD, path, status, 0);
}

long sys_lstat(const char *path, struct stat *status)
{
    return sys_newfstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

long sys_fstat(int fd, struct stat *status)
{
    return file_of(fd) ? sys_newfstatat(fd, "", status, AT_EMPTY_PATH) : -EBADF;
}

long sys_access(const char *path, int mode)
{
    return sys_faccessat2(AT_FDCWD, path, mode, 0);
}

long sys_faccessat(int directory, const char *path, int mode)
{
    return sys_faccessat2(directory, path, mode, 0);
}

long sys_readlink(const char *path, char *buffer, int length)
{
    return sys_readlinkat(AT_FDCWD, path, buffer, length);
}

long sys_mkdir(const char *path, unsigned mode)
{
    return sys_mkdirat(AT_FDCWD, path, mode);
}

long sys_rmdir(const char *path)
{
    return sys_unlinkat(AT_FDCWD, path, AT_REMOVEDIR);
}

long sys_unlink(const char *path)
{
    return sys_unlinkat(AT_FDCWD, path, 0);
}

long sys_rename(const char *old_path, const char *new_path)
{
    return sys_renameat2(AT_FDCWD, old_path, AT_FDCWD, new_path, 0);
}

long sys_renameat(int old_directory, const char *old_path, int new_directory, const char *new_path)
{
    return sys_renameat2(old_directory, old_path, new_directory, new_path, 0);
}

long sys_link(const char *old_path, const char *new_path)
{
    return sys_linkat(AT_FDCWD, old_path, AT_FDCWD, new_path, 0);
}

long sys_symlink(const char *target, const char *path)
{
    return sys_symlinkat(target, AT_FDCWD, path);
}

long sys_chmod(const char *path, unsigned mode)
{
    return sys_fchmodat(AT_FDCWD, path, mode);
}

long sys_chown(const char *path, uid_t user, gid_t group)
{
    return sys_fchownat(AT_FDCWD, path, user, group, 0);
}

long sys_lchown(const char *path, uid_t user, gid_t group)
{
    return sys_fchownat(AT_FDCWD, path, user, group, AT_SYMLINK_NOFOLLOW);
}

long sys_mknod(const char *path, unsigned mode, unsigned device)
{
    return sys_mknodat(AT_FDCWD, path, mode, device);
}

long sys_pipe(int fds[2])
{
    return sys_pipe2(fds, 0);
}

long sys_eventfd(unsigned count)
{
    return sys_eventfd2(count, 0);
}
