/* The C library's calls that must find a file as the program thinks it is. */
#include <aio.h>
#include <execinfo.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/sysmacros.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <unistd.h>
#include <utime.h>

#include "os/iobuf/table.h"

/* Defines `name` as `preparation` and then the real call. */
#define AFTER(preparation, type, name, parameters, ...)                                            \
    EXPORT type name parameters                                                                    \
    {                                                                                              \
        preparation;                                                                               \
        return REAL(name)(__VA_ARGS__);                                                            \
    }

#define FLUSH(fd)                    table_apply(fd, file_flush)
#define SETTLE(fd)                   table_apply(fd, file_settle)
#define STOP(fd)                     table_apply(fd, file_stop_buffering)
#define SETTLE_PATH(directory, path) table_apply_to_path(directory, path, file_settle)

/* clang-format off */
AFTER(FLUSH(fd), int, fstat, (int fd, struct stat *status), fd, status)
AFTER(FLUSH(fd), int, futimens, (int fd, const struct timespec times[2]), fd, times)
AFTER(FLUSH(fd), int, futimes, (int fd, const struct timeval times[2]), fd, times)
AFTER(FLUSH(fd), int, sync_file_range, (int fd, off64_t start, off64_t length, unsigned flags),
      fd, start, length, flags)
AFTER(table_apply_to_written(file_flush), int, syncfs, (int fd), fd)
AFTER(table_apply_to_written(file_flush), void, sync, (void))

AFTER(SETTLE(fd), int, ftruncate, (int fd, off_t length), fd, length)
AFTER(SETTLE(fd), int, flock, (int fd, int operation), fd, operation)
AFTER(SETTLE(fd), int, lockf, (int fd, int command, off_t length), fd, command, length)
AFTER(SETTLE(fd), int, posix_fallocate, (int fd, off_t start, off_t length), fd, start, length)
AFTER(SETTLE(fd), int, fallocate, (int fd, int mode, off_t start, off_t length),
      fd, mode, start, length)

AFTER(SETTLE_PATH(AT_FDCWD, path), int, truncate, (const char *path, off_t length), path, length)
AFTER(SETTLE_PATH(AT_FDCWD, path), int, utime, (const char *path, const struct utimbuf *times),
      path, times)
AFTER(SETTLE_PATH(AT_FDCWD, path), int, utimes, (const char *path, const struct timeval times[2]),
      path, times)
AFTER(SETTLE_PATH(directory, path), int, utimensat,
      (int directory, const char *path, const struct timespec times[2], int flags),
      directory, path, times, flags)
AFTER(SETTLE_PATH(AT_FDCWD, old), int, rename, (const char *old, const char *new), old, new)
AFTER(SETTLE_PATH(from, old), int, renameat, (int from, const char *old, int to, const char *new),
      from, old, to, new)
AFTER(SETTLE_PATH(from, old), int, renameat2,
      (int from, const char *old, int to, const char *new, unsigned flags),
      from, old, to, new, flags)

/* These move bytes, or the position, where iobuf cannot follow. */
AFTER(STOP(flags & MAP_ANONYMOUS ? -1 : fd), void *, mmap,
      (void *address, size_t length, int rights, int flags, int fd, off_t offset),
      address, length, rights, flags, fd, offset)
AFTER(STOP(from); STOP(to), ssize_t, sendfile, (int to, int from, off_t *offset, size_t length),
      to, from, offset, length)
AFTER(STOP(from); STOP(to), ssize_t, copy_file_range,
      (int from, off64_t *source, int to, off64_t *target, size_t length, unsigned flags),
      from, source, to, target, length, flags)
AFTER(STOP(from); STOP(to), ssize_t, splice,
      (int from, off64_t *source, int to, off64_t *target, size_t length, unsigned flags),
      from, source, to, target, length, flags)
AFTER(STOP(fd), ssize_t, preadv2,
      (int fd, const struct iovec *pieces, int count, off_t offset, int flags),
      fd, pieces, count, offset, flags)
AFTER(STOP(fd), ssize_t, pwritev2,
      (int fd, const struct iovec *pieces, int count, off_t offset, int flags),
      fd, pieces, count, offset, flags)
AFTER(STOP(fd), void, backtrace_symbols_fd, (void *const *frames, int count, int fd),
      frames, count, fd)
AFTER(STOP(request->aio_fildes), int, aio_read, (struct aiocb *request), request)
AFTER(STOP(request->aio_fildes), int, aio_write, (struct aiocb *request), request)
AFTER(STOP(request->aio_fildes), int, aio_fsync, (int kind, struct aiocb *request), kind, request)
AFTER(for (int i = 0; i < count; i++) STOP(requests[i] ? requests[i]->aio_fildes : -1),
      int, lio_listio, (int mode, struct aiocb *const requests[], int count, struct sigevent *event),
      mode, requests, count, event)
/* clang-format on */

ALIAS(fstat64, fstat);
ALIAS(ftruncate64, ftruncate);
ALIAS(lockf64, lockf);
ALIAS(posix_fallocate64, posix_fallocate);
ALIAS(fallocate64, fallocate);
ALIAS(truncate64, truncate);
ALIAS(mmap64, mmap);
ALIAS(sendfile64, sendfile);
ALIAS(preadv64v2, preadv2);
ALIAS(pwritev64v2, pwritev2);
ALIAS(aio_read64, aio_read);
ALIAS(aio_write64, aio_write);
ALIAS(aio_fsync64, aio_fsync);
ALIAS(lio_listio64, lio_listio);

/* After these, reads see what other processes have written. */
EXPORT int fsync(int fd)
{
    return (int)as_result(table_flush(fd, file_settle)) ?: REAL(fsync)(fd);
}

EXPORT int fdatasync(int fd)
{
    return (int)as_result(table_flush(fd, file_settle)) ?: REAL(fdatasync)(fd);
}

/* C++ streams ask how much is left to read. */
EXPORT int ioctl(int fd, unsigned long request, ...)
{
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if (request != TCGETS && request != FIOCLEX && request != FIONCLEX)
        SETTLE(fd);
    return REAL(ioctl)(fd, request, argument);
}

/* Only the answer says which file a name stands for. If that is buffered, it is asked again. */
EXPORT int fstatat(int directory, const char *path, struct stat *status, int flags)
{
    int result = REAL(fstatat)(directory, path, status, flags);
    if (result == 0 && table_apply_to_inode(status->st_dev, status->st_ino, file_flush))
        result = REAL(fstatat)(directory, path, status, flags);
    return result;
}
ALIAS(fstatat64, fstatat);

EXPORT int stat(const char *path, struct stat *status)
{
    return fstatat(AT_FDCWD, path, status, 0);
}
ALIAS(stat64, stat);

EXPORT int lstat(const char *path, struct stat *status)
{
    return fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}
ALIAS(lstat64, lstat);

EXPORT int statx(int directory, const char *path, int flags, unsigned mask, struct statx *status)
{
    int result = REAL(statx)(directory, path, flags, mask | STATX_INO, status);
    if (result == 0 && table_apply_to_inode(makedev(status->stx_dev_major, status->stx_dev_minor),
                                            status->stx_ino, file_flush))
        result = REAL(statx)(directory, path, flags, mask, status);
    return result;
}

/* Programs built against glibc before 2.33 call these instead. x86-64 has one version of each. */
EXPORT int __fxstat(int version __attribute__((unused)), int fd, struct stat *status)
{
    return fstat(fd, status);
}
ALIAS(__fxstat64, __fxstat);

EXPORT int __xstat(int version __attribute__((unused)), const char *path, struct stat *status)
{
    return stat(path, status);
}
ALIAS(__xstat64, __xstat);

EXPORT int __lxstat(int version __attribute__((unused)), const char *path, struct stat *status)
{
    return lstat(path, status);
}
ALIAS(__lxstat64, __lxstat);
