/* The C library's calls that make, copy and close descriptors. */
#include <fcntl.h>
#include <link.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "os/iobuf/table.h"

#define CALLER __builtin_return_address(0)

int __open_2(const char *path, int flags);
int __openat_2(int directory, const char *path, int flags);

/* MPI-IO does its own buffering, and counts on each rank seeing the others' writes. */
static bool is_mpi(void *code)
{
    struct dl_find_object object;
    return _dl_find_object(code, &object) == 0 &&
           strncmp(basename(object.dlfo_link_map->l_name), "libmpi", strlen("libmpi")) == 0;
}

static int open_for(void *caller, int directory, const char *path, int flags, mode_t mode)
{
    if (flags & O_TRUNC)
        table_apply_to_path(directory, path, file_settle);
    int fd = REAL(openat)(directory, path, flags, mode);
    if (fd >= 0)
        table_adopt(fd, path, flags, !is_mpi(caller));
    return fd;
}

#define MODE_AFTER(flags)                                                                          \
    ({                                                                                             \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        mode_t mode = __OPEN_NEEDS_MODE(flags) ? va_arg(rest, mode_t) : 0;                         \
        va_end(rest);                                                                              \
        mode;                                                                                      \
    })

EXPORT int open(const char *path, int flags, ...)
{
    return open_for(CALLER, AT_FDCWD, path, flags, MODE_AFTER(flags));
}
ALIAS(open64, open);

EXPORT int openat(int directory, const char *path, int flags, ...)
{
    return open_for(CALLER, directory, path, flags, MODE_AFTER(flags));
}
ALIAS(openat64, openat);

EXPORT int creat(const char *path, mode_t mode)
{
    return open_for(CALLER, AT_FDCWD, path, O_WRONLY | O_CREAT | O_TRUNC, mode);
}
ALIAS(creat64, creat);

/* What _FORTIFY_SOURCE makes of an open with no mode. The real ones end a program that needs one.
 */
EXPORT int __open_2(const char *path, int flags)
{
    return __OPEN_NEEDS_MODE(flags) ? REAL(__open_2)(path, flags)
                                    : open_for(CALLER, AT_FDCWD, path, flags, 0);
}
ALIAS(__open64_2, __open_2);

EXPORT int __openat_2(int directory, const char *path, int flags)
{
    return __OPEN_NEEDS_MODE(flags) ? REAL(__openat_2)(directory, path, flags)
                                    : open_for(CALLER, directory, path, flags, 0);
}
ALIAS(__openat64_2, __openat_2);

EXPORT int mkostemp(char *name, int flags)
{
    int fd = REAL(mkostemp)(name, flags);
    table_adopt(fd, name, (flags & ~O_ACCMODE) | O_RDWR, true);
    return fd;
}
ALIAS(mkostemp64, mkostemp);

EXPORT int mkstemp(char *name)
{
    return mkostemp(name, 0);
}
ALIAS(mkstemp64, mkstemp);

EXPORT int close(int fd)
{
    int error = table_forget(fd);
    int result = REAL(close)(fd);
    return error ? (int)as_result(error) : result;
}

static void forget_range(unsigned first, unsigned last)
{
    for (unsigned fd = first; fd <= last && fd < TABLE_SIZE; fd++)
        table_forget((int)fd);
}

/* The kernel may lack the call, and leave the files open. */
EXPORT int close_range(unsigned first, unsigned last, int flags)
{
    if (!(flags & CLOSE_RANGE_CLOEXEC)) {
        for (unsigned fd = first; fd <= last && fd < TABLE_SIZE; fd++)
            table_apply((int)fd, file_stop_buffering);
        forget_range(first, last);
    }
    return REAL(close_range)(first, last, flags);
}

EXPORT void closefrom(int first)
{
    forget_range(first < 0 ? 0 : (unsigned)first, TABLE_SIZE);
    REAL(closefrom)(first);
}

EXPORT int dup(int fd)
{
    int copy = REAL(dup)(fd);
    table_duplicate(fd, copy);
    return copy;
}

EXPORT int dup3(int fd, int copy, int flags)
{
    if (fd == copy || (flags & ~O_CLOEXEC) || REAL(fcntl)(fd, F_GETFD) < 0)
        return REAL(dup3)(fd, copy, flags);
    table_forget(copy);
    copy = REAL(dup3)(fd, copy, flags);
    table_duplicate(fd, copy);
    return copy;
}

EXPORT int dup2(int fd, int copy)
{
    return fd == copy ? REAL(dup2)(fd, copy) : dup3(fd, copy, 0);
}

/* A lock is how processes take turns with a file, so nothing buffered may cross one. */
EXPORT int fcntl(int fd, int command, ...)
{
    va_list rest;
    va_start(rest, command);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if (command == F_SETFL)
        table_apply(fd, file_stop_buffering);
    if (command == F_SETLK || command == F_SETLKW || command == F_GETLK || command == F_OFD_SETLK ||
        command == F_OFD_SETLKW || command == F_OFD_GETLK)
        table_apply(fd, file_settle);
    int result = REAL(fcntl)(fd, command, argument);
    if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
        table_duplicate(fd, result);
    return result;
}
ALIAS(fcntl64, fcntl);
