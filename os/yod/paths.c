/* The operations on names. */
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <linux/major.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "os/yod/operations.h"
#include "os/yod/support.h"

#define OPEN_RETRY    (SECOND / 20) /* nothing can be polled for a FIFO's reader or a lease's end */
#define RANDOM_MINOR  8
#define URANDOM_MINOR 9

/* Opened as files, these would be yod's streams and not the rank's. */
static const char *const stream_names[][3] = {
    [IO_STDIN] = {"/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"},
    [IO_STDOUT] = {"/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"},
    [IO_STDERR] = {"/dev/stderr", "/dev/fd/2", "/proc/self/fd/2"},
};

/* A name for one of yod's descriptors. It serves even for those that have O_PATH. */
struct fd_path {
    char text[sizeof "/proc/self/fd/2147483647"];
};

static struct fd_path path_to(int fd)
{
    struct fd_path path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", fd);
    return path;
}

/* Which stream the call is about, by name or by handle. IO_STREAMS if none. */
static enum io_stream stream_meant(const struct call *call)
{
    if (!*call->path)
        return call->handle->kind == HANDLE_STREAM ? call->handle->stream : IO_STREAMS;
    for (enum io_stream stream = 0; stream < COUNT_OF(stream_names); stream++)
        for (size_t i = 0; i < COUNT_OF(stream_names[0]); i++)
            if (strcmp(call->path, stream_names[stream][i]) == 0)
                return stream;
    return IO_STREAMS;
}

static bool is_stream(const struct call *call)
{
    return stream_meant(call) != IO_STREAMS;
}

static int64_t retry_later(struct call *call)
{
    call->retry_at = now() + OPEN_RETRY;
    return CALL_WAITS;
}

/* Applies `action` to the call's handle or, if it has a path, to that file, opened for the while.
 */
static int64_t on_descriptor(struct call *call, int flags, int64_t (*action)(struct call *, int fd))
{
    if (is_stream(call))
        return flags & O_DIRECTORY ? -ENOTDIR : -EINVAL;
    if (!*call->path)
        return action(call, call->handle->fd);
    int fd = openat(call->directory, call->path, flags | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return errno == EWOULDBLOCK ? retry_later(call) : -errno;
    int64_t result = action(call, fd);
    close(fd);
    return result;
}

static bool is_fifo(int directory, const char *path)
{
    struct stat status;
    return fstatat(directory, path, &status, 0) == 0 && S_ISFIFO(status.st_mode);
}

static enum handle_kind kind_of(int fd)
{
    struct stat status;
    bool is_file = fstat(fd, &status) == 0 && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
    return is_file ? HANDLE_FILE : HANDLE_PIPE;
}

static bool is_random_device(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISCHR(status.st_mode) &&
           (status.st_rdev == makedev(MEM_MAJOR, RANDOM_MINOR) ||
            status.st_rdev == makedev(MEM_MAJOR, URANDOM_MINOR));
}

/* For messages. The path that opened it may have been relative to anything. */
static char *name_of(int fd)
{
    char name[PATH_MAX];
    ssize_t length = readlink(path_to(fd).text, name, sizeof name);
    return text_of("%.*s", (int)MAX(length, 0), name);
}

int64_t path_open(struct call *call)
{
    /* O_DIRECT asks for an alignment that yod's buffers do not have. */
    int flags = (int)call->request.argument[0] & ~(O_DIRECT | O_ASYNC);
    struct handle handle = {.stream = stream_meant(call), .nonblocking = flags & O_NONBLOCK};
    if (handle.stream != IO_STREAMS) {
        if ((flags & O_DIRECTORY) || !*call->path)
            return flags & O_DIRECTORY ? -ENOTDIR : -ENXIO;
        handle.kind = HANDLE_STREAM;
        call->opened = handle;
        return 0;
    }
    struct fd_path again = *call->path ? (struct fd_path){""} : path_to(call->handle->fd);
    const char *path = *call->path ? call->path : again.text;
    handle.fd = openat(call->directory, path, flags | O_NONBLOCK | O_NOCTTY | O_CLOEXEC,
                       (mode_t)call->request.argument[1]);
    if (handle.fd >= 0) {
        handle.kind = kind_of(handle.fd);
        handle.name = handle.kind == HANDLE_FILE ? name_of(handle.fd) : NULL;
        handle.is_random = handle.kind == HANDLE_PIPE && is_random_device(handle.fd);
        call->opened = handle;
        return 0;
    }
    int error = errno;
    bool would_wait = error == EWOULDBLOCK || (error == ENXIO && is_fifo(call->directory, path));
    return would_wait && !handle.nonblocking ? retry_later(call) : -error;
}

int64_t path_stat(struct call *call)
{
    struct stat status;
    int flags = (int)call->request.argument[0];
    if (is_stream(call))
        status = streams_status(stream_meant(call));
    else if (*call->path ? fstatat(call->directory, call->path, &status, flags)
                         : fstat(call->handle->fd, &status))
        return -errno;
    return call_output(call, &status, sizeof status);
}

static int64_t describe_file_system(struct call *call, int fd)
{
    struct statfs status;
    return fstatfs(fd, &status) < 0 ? -errno : call_output(call, &status, sizeof status);
}

int64_t path_statfs(struct call *call)
{
    const struct statfs pipes = {.f_type = PIPEFS_MAGIC, .f_bsize = PIPE_BUF};
    if (is_stream(call))
        return call_output(call, &pipes, sizeof pipes);
    return on_descriptor(call, O_PATH, describe_file_system);
}

int64_t path_access(struct call *call)
{
    const int64_t *argument = call->request.argument;
    return result_or_errno(
        faccessat(call->directory, call->path, (int)argument[0], (int)argument[1]));
}

static int64_t read_link(struct call *call, int directory, const char *path)
{
    if (call->request.argument[0] <= 0)
        return -EINVAL;
    size_t capacity = (size_t)MIN(call->request.argument[0], PATH_MAX);
    ssize_t length = readlinkat(directory, path, call_reserve(call, capacity), capacity);
    if (length < 0)
        return -errno;
    call->output_bytes = (size_t)length;
    return length;
}

int64_t path_readlink(struct call *call)
{
    return read_link(call, call->directory, call->path);
}

int64_t path_of_handle(struct call *call)
{
    bool has_name = call->handle->kind != HANDLE_STREAM;
    return has_name ? read_link(call, AT_FDCWD, path_to(call->handle->fd).text) : -ENOENT;
}

static int64_t name_directory(struct call *call, int fd)
{
    if (faccessat(fd, ".", X_OK, AT_EACCESS) < 0)
        return -errno;
    char name[PATH_MAX];
    if (!realpath(path_to(fd).text, name))
        return -errno;
    call_output(call, name, strlen(name) + 1);
    return (int64_t)call->output_bytes;
}

int64_t path_realpath(struct call *call)
{
    return on_descriptor(call, O_PATH | O_DIRECTORY, name_directory);
}

int64_t path_mkdir(struct call *call)
{
    return result_or_errno(mkdirat(call->directory, call->path, (mode_t)call->request.argument[0]));
}

int64_t path_unlink(struct call *call)
{
    return result_or_errno(unlinkat(call->directory, call->path, (int)call->request.argument[0]));
}

int64_t path_rename(struct call *call)
{
    return result_or_errno(renameat2(call->directory, call->path, call->second_directory,
                                     call->second_path, (unsigned)call->request.argument[1]));
}

int64_t path_link(struct call *call)
{
    if (is_stream(call))
        return -EXDEV;
    if (!*call->path)
        return result_or_errno(linkat(AT_FDCWD, path_to(call->handle->fd).text,
                                      call->second_directory, call->second_path,
                                      AT_SYMLINK_FOLLOW));
    return result_or_errno(linkat(call->directory, call->path, call->second_directory,
                                  call->second_path, (int)call->request.argument[1]));
}

int64_t path_symlink(struct call *call)
{
    return result_or_errno(symlinkat(call->second_path, call->directory, call->path));
}

static int64_t set_length(struct call *call, int fd)
{
    return result_or_errno(ftruncate(fd, call->request.argument[0]));
}

int64_t path_truncate(struct call *call)
{
    return on_descriptor(call, O_WRONLY, set_length);
}

int64_t path_chmod(struct call *call)
{
    mode_t mode = (mode_t)call->request.argument[0];
    if (is_stream(call))
        return -EINVAL;
    return result_or_errno(*call->path ? fchmodat(call->directory, call->path, mode, 0)
                                       : chmod(path_to(call->handle->fd).text, mode));
}

int64_t path_set_times(struct call *call)
{
    const int64_t *argument = call->request.argument;
    const struct timespec times[] = {{argument[1], argument[2]}, {argument[3], argument[4]}};
    if (is_stream(call))
        return -EINVAL;
    return result_or_errno(*call->path
                               ? utimensat(call->directory, call->path, times, (int)argument[0])
                               : futimens(call->handle->fd, times));
}

int64_t path_chown(struct call *call)
{
    const int64_t *argument = call->request.argument;
    if (is_stream(call))
        return -EINVAL;
    return result_or_errno(fchownat(*call->path ? call->directory : call->handle->fd, call->path,
                                    (uid_t)argument[1], (gid_t)argument[2],
                                    (int)argument[0] | AT_EMPTY_PATH));
}

int64_t path_mknod(struct call *call)
{
    const int64_t *argument = call->request.argument;
    return result_or_errno(
        mknodat(call->directory, call->path, (mode_t)argument[0], (dev_t)argument[1]));
}

static int64_t sync_file_system(struct call *call __attribute__((unused)), int fd)
{
    return result_or_errno(syncfs(fd));
}

int64_t path_sync_all(struct call *call)
{
    if (!call->request.argument[0])
        return on_descriptor(call, O_RDONLY, sync_file_system);
    sync();
    return 0;
}
