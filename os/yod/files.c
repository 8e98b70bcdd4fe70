/* The operations on open handles. */
#include <dirent.h>
#include <fcntl.h>
#include <stddef.h>
#include <sys/file.h>
#include <unistd.h>

#include "os/include/lot.h"
#include "os/yod/operations.h"

static bool is_stream(const struct call *call)
{
    return call->handle->kind == HANDLE_STREAM;
}

static bool is_transfer_length(int64_t length)
{
    return length >= 0 && length <= IO_TRANSFER_MAX;
}

/* For a result that counts the bytes of the output. */
static int64_t with_output(struct call *call, int64_t result)
{
    if (result > 0)
        call->output_bytes = (size_t)result;
    return result;
}

static int64_t wait_if_blocking(const struct call *call, int64_t result)
{
    return result == -EAGAIN && !call->handle->nonblocking ? CALL_WAITS : result;
}

int64_t file_close(struct call *call)
{
    return handle_close(call->handle);
}

/* A FIFO reads as ended until its first writer comes, but it does not poll as ready. */
static int64_t read_pipe(const struct call *call, char *bytes, size_t length)
{
    int fd = call->handle->fd;
    bool readable = (fcntl(fd, F_GETFL) & O_ACCMODE) != O_WRONLY;
    int64_t result = -EAGAIN;
    if (!readable || length == 0 || call->handle->nonblocking || descriptor_ready(fd, POLLIN, 0))
        result = result_or_errno(read(fd, bytes, length));
    if (result == -EAGAIN)
        wait_for_descriptor(call->waits, fd, POLLIN);
    return result;
}

/* A byte from each step of SplitMix64, whose streams differ even for neighbouring seeds. */
static int64_t read_seeded(uint64_t *state, char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        bytes[i] = (char)draw(state);
    return (int64_t)length;
}

static int64_t read_bytes(const struct call *call, char *bytes, size_t length, int64_t offset)
{
    const struct handle *handle = call->handle;
    if (handle->is_random && call->handles->seeded)
        return read_seeded(&call->handles->random_state, bytes, length);
    if (offset != IO_STREAM)
        return is_stream(call) ? -ESPIPE
                               : result_or_errno(pread(handle->fd, bytes, length, offset));
    if (is_stream(call))
        return streams_read(call->streams, call->rank, handle->stream, bytes, length, call->waits);
    if (handle->kind == HANDLE_PIPE)
        return read_pipe(call, bytes, length);
    return result_or_errno(read(handle->fd, bytes, length));
}

int64_t file_read(struct call *call)
{
    int64_t length = call->request.argument[0];
    if (!is_transfer_length(length))
        return -EINVAL;
    char *bytes = call_reserve(call, (size_t)length);
    int64_t offset = call->request.argument[1];
    bool whole = call->handle->kind != HANDLE_FILE && call->reads_whole && offset == IO_STREAM;
    int64_t result;
    do {
        result = read_bytes(call, bytes + call->done, (size_t)length - call->done, offset);
        if (result > 0)
            call->done += (size_t)result;
    } while (whole && result > 0 && call->done < (size_t)length);
    result = wait_if_blocking(call, result);
    if (whole && result == CALL_WAITS)
        return CALL_WAITS;
    return with_output(call, call->done > 0 ? (int64_t)call->done : result);
}

/* A blocking write returns only when the pipe has taken all of it. */
static int64_t write_pipe(struct call *call, const char *bytes, size_t length)
{
    int64_t result;
    do {
        result = result_or_errno(write(call->handle->fd, bytes + call->done, length - call->done));
        if (result > 0)
            call->done += (size_t)result;
    } while (result > 0 && call->done < length);
    if (wait_if_blocking(call, result) == CALL_WAITS) {
        wait_for_descriptor(call->waits, call->handle->fd, POLLOUT);
        return CALL_WAITS;
    }
    return call->done > 0 ? (int64_t)call->done : result;
}

static int64_t write_stream(const struct call *call, const char *bytes, size_t length)
{
    int64_t result = streams_write(call->streams, call->rank, call->handle->stream, bytes, length);
    if (result == -EAGAIN)
        output_wait(&call->streams->output, call->waits);
    return wait_if_blocking(call, result);
}

static int64_t write_bytes(struct call *call, const char *bytes, size_t length, int64_t offset)
{
    const struct handle *handle = call->handle;
    if (offset != IO_STREAM)
        return is_stream(call) ? -ESPIPE
                               : result_or_errno(pwrite(handle->fd, bytes, length, offset));
    if (is_stream(call))
        return write_stream(call, bytes, length);
    if (handle->kind == HANDLE_PIPE)
        return write_pipe(call, bytes, length);
    return result_or_errno(write(handle->fd, bytes, length));
}

int64_t file_write(struct call *call)
{
    int64_t length = call->request.argument[0];
    size_t payload_bytes = call->request_bytes - offsetof(struct io_request, payload);
    if (!is_transfer_length(length) || (!call->data && (size_t)length > payload_bytes))
        return -EINVAL;
    return write_bytes(call, call->data ?: call->request.payload, (size_t)length,
                       call->request.argument[1]);
}

int64_t file_seek(struct call *call)
{
    const int64_t *argument = call->request.argument;
    if (is_stream(call))
        return -ESPIPE;
    return result_or_errno(lseek(call->handle->fd, argument[0], (int)argument[1]));
}

int64_t file_list(struct call *call)
{
    int64_t length = call->request.argument[0];
    if (!is_transfer_length(length))
        return -EINVAL;
    if (is_stream(call))
        return -ENOTDIR;
    /* The kernel does not fill the padding between entries. */
    void *entries = memset(call_reserve(call, (size_t)length), 0, (size_t)length);
    return with_output(call,
                       result_or_errno(getdents64(call->handle->fd, entries, (size_t)length)));
}

int64_t file_sync(struct call *call)
{
    return is_stream(call) ? -EINVAL : result_or_errno(fsync(call->handle->fd));
}

/* NFS and its like write back, and so fail, whenever any descriptor of a file is closed. */
int64_t file_flush(struct call *call)
{
    int64_t lost = call->request.argument[0];
    if (is_stream(call) || lost < 0 || lost > INT16_MAX)
        return -EINVAL;
    if (lost)
        return -lost;
    int fd = fcntl(call->handle->fd, F_DUPFD_CLOEXEC, 0);
    return fd < 0 ? file_sync(call) : result_or_errno(close(fd));
}

int64_t file_set_flags(struct call *call)
{
    int flags = (int)call->request.argument[0];
    if (!is_stream(call) &&
        fcntl(call->handle->fd, F_SETFL, (flags & (O_APPEND | O_NOATIME)) | O_NONBLOCK) < 0)
        return -errno;
    call->handle->nonblocking = flags & O_NONBLOCK;
    return 0;
}

/* All ranks' files are open in this one process, so only a descriptor's locks can part them. */
int64_t file_lock(struct call *call)
{
    const int64_t *argument = call->request.argument;
    int64_t command = argument[0];
    if (is_stream(call) || (command != F_GETLK && command != F_SETLK))
        return -EINVAL;
    struct flock lock = {
        .l_type = (short)argument[1],
        .l_whence = (short)argument[2],
        .l_start = argument[3],
        .l_len = argument[4],
    };
    if (fcntl(call->handle->fd, command == F_GETLK ? F_OFD_GETLK : F_OFD_SETLK, &lock) < 0)
        return -errno;
    return call_output(call, &lock, sizeof lock);
}

int64_t file_flock(struct call *call)
{
    int wish = (int)call->request.argument[0];
    return is_stream(call) ? -EINVAL : result_or_errno(flock(call->handle->fd, wish | LOCK_NB));
}

static int64_t poll_now(int fd, short events)
{
    struct pollfd watch = {.fd = fd, .events = events};
    return poll(&watch, 1, 0) < 0 ? -errno : watch.revents;
}

int64_t file_poll(struct call *call)
{
    const struct handle *handle = call->handle;
    short events = (short)call->request.argument[0];
    if (!is_stream(call))
        return poll_now(handle->fd, events);
    if (handle->stream == IO_STDIN)
        return call->rank == 0 ? poll_now(STDIN_FILENO, (short)(events & POLLIN)) : POLLHUP;
    bool has_reply =
        handle->stream == IO_PMI && call->streams->pmi.clients[call->rank].replies.length;
    return events & (POLLOUT | (has_reply ? POLLIN : 0));
}

int64_t file_allocate(struct call *call)
{
    const int64_t *argument = call->request.argument;
    if (is_stream(call))
        return -ESPIPE;
    return result_or_errno(fallocate(call->handle->fd, (int)argument[0], argument[1], argument[2]));
}

int64_t file_advise(struct call *call)
{
    const int64_t *argument = call->request.argument;
    if (is_stream(call))
        return -ESPIPE;
    return -posix_fadvise(call->handle->fd, argument[0], argument[1], (int)argument[2]);
}
