/* Pipes and event counters, by which a rank's threads and signal handlers wake each other. */
#include "os/personality/files.h"
#include "os/personality/memory.h"
#include "os/personality/signals.h"

#include <fcntl.h>
#include <sys/eventfd.h>

#define MOST_EVENTS (UINT64_MAX - 1)

static struct pipe {
    char *ring; /* NULL if this is free */
    uint32_t start, length;
    bool has_reader, has_writer;
} pipes[MAX_DESCRIPTORS + QK_MAX_THREADS];

int pipe_unread_bytes(const struct pipe *pipe)
{
    return (int)pipe->length;
}

static bool is_reading_end(const struct file *file)
{
    return (file->flags & O_ACCMODE) == O_RDONLY;
}

static long poll_pipe(const struct file *file, int events __attribute__((unused)))
{
    const struct pipe *pipe = file->pipe;

    if (is_reading_end(file))
        return (pipe->length ? READABLE : 0) | (pipe->has_writer ? 0 : POLLHUP);
    return (PIPE_BYTES - pipe->length >= PIPE_BUF ? WRITABLE : 0) |
           (pipe->has_reader ? 0 : POLLERR);
}

static long read_pipe(struct file *file, void *buffer, size_t length, int64_t offset)
{
    struct pipe *pipe = file->pipe;
    long error = offset != IO_STREAM ? -ESPIPE : length ? await_readiness(file, POLLIN) : 0;

    if (error)
        return error;
    length = lesser(length, pipe->length);
    if (!can_write(buffer, length))
        return -EFAULT;
    size_t first = lesser(length, PIPE_BYTES - pipe->start);

    memcpy(buffer, pipe->ring + pipe->start, first);
    memcpy((char *)buffer + first, pipe->ring, length - first);
    pipe->start = (pipe->start + length) % PIPE_BYTES;
    pipe->length -= length;
    announce_readiness();
    return (long)length;
}

static size_t fill(struct pipe *pipe, const char *bytes, size_t length)
{
    size_t end = (pipe->start + pipe->length) % PIPE_BYTES;

    length = lesser(length, PIPE_BYTES - pipe->length);
    size_t first = lesser(length, PIPE_BYTES - end);

    memcpy(pipe->ring + end, bytes, first);
    memcpy(pipe->ring, bytes + first, length - first);
    pipe->length += length;
    announce_readiness();
    return length;
}

/* A write of up to PIPE_BUF bytes goes in whole, since it waits for that much room if it must. */
static long write_pipe(struct file *file, const void *buffer, size_t length, int64_t offset)
{
    struct pipe *pipe = file->pipe;
    long error = offset == IO_STREAM ? 0 : -ESPIPE;
    size_t done = 0;

    while (done < length && !error) {
        if (length - done > PIPE_BYTES - pipe->length)
            error = await_readiness(file, POLLOUT);
        if (!pipe->has_reader) {
            signal_thread(this_thread(), SIGPIPE);
            error = -EPIPE;
        }
        if (!error && is_withdrawn((const char *)buffer + done, length - done, PROT_READ))
            error = -EFAULT;
        if (!error)
            done += fill(pipe, (const char *)buffer + done, length - done);
    }
    return done ? (long)done : error;
}

static long close_pipe(const struct file *file)
{
    struct pipe *pipe = file->pipe;

    *(is_reading_end(file) ? &pipe->has_reader : &pipe->has_writer) = false;
    if (!pipe->has_reader && !pipe->has_writer) {
        buffer_give(pipe->ring, PIPE_BYTES);
        pipe->ring = NULL;
    }
    announce_readiness();
    return 0;
}

static int install_end(struct pipe *pipe, int flags)
{
    static const struct file_kind kind = {read_pipe, write_pipe, poll_pipe, close_pipe};

    return (int)install_file((struct file){.flags = flags,
                                           .kind = &kind,
                                           .handle = IO_NO_HANDLE,
                                           .mode = S_IFIFO | S_IRUSR | S_IWUSR,
                                           .number = (uint64_t)pipe,
                                           .pipe = pipe});
}

long sys_pipe2(int fds[2], int flags)
{
    struct pipe *pipe = pipes;

    if (flags & ~(O_CLOEXEC | O_NONBLOCK))
        return -EINVAL;
    if (!can_write(fds, 2 * sizeof *fds))
        return -EFAULT;
    if (free_descriptors() < 2)
        return -EMFILE;
    while (pipe->ring)
        pipe++;
    *pipe = (struct pipe){buffer_take(PIPE_BYTES), .has_reader = true, .has_writer = true};
    if (!pipe->ring)
        return -ENFILE;
    fds[0] = install_end(pipe, flags | O_RDONLY);
    fds[1] = install_end(pipe, flags | O_WRONLY);
    return 0;
}

/* An event counter's count is its file's `size`. */
static long poll_counter(const struct file *file, int events __attribute__((unused)))
{
    return (file->size ? POLLIN : 0) | (file->size < MOST_EVENTS ? POLLOUT : 0);
}

static long take_events(struct file *file, void *buffer, size_t length, int64_t offset,
                        uint64_t most)
{
    if (offset != IO_STREAM || length < sizeof most)
        return offset != IO_STREAM ? -ESPIPE : -EINVAL;
    long error = await_readiness(file, POLLIN);
    uint64_t taken = lesser(file->size, most);

    if (error)
        return error;
    file->size -= taken;
    announce_readiness();
    return copy_out(buffer, &taken, sizeof taken) ?: (long)sizeof taken;
}

static long read_counter(struct file *file, void *buffer, size_t length, int64_t offset)
{
    return take_events(file, buffer, length, offset, MOST_EVENTS);
}

static long read_semaphore(struct file *file, void *buffer, size_t length, int64_t offset)
{
    return take_events(file, buffer, length, offset, 1);
}

/* Linux would wait for room where this gives EAGAIN. */
static long write_counter(struct file *file, const void *buffer, size_t length, int64_t offset)
{
    uint64_t added = UINT64_MAX;

    if (length >= sizeof added)
        memcpy(&added, buffer, sizeof added);
    if (offset != IO_STREAM || added > MOST_EVENTS)
        return offset != IO_STREAM ? -ESPIPE : -EINVAL;
    if (added > MOST_EVENTS - file->size)
        return -EAGAIN;
    file->size += added;
    announce_readiness();
    return sizeof added;
}

static long close_counter(const struct file *file __attribute__((unused)))
{
    return 0;
}

long sys_eventfd2(unsigned count, int flags)
{
    static const struct file_kind kinds[] = {
        {read_counter, write_counter, poll_counter, close_counter},
        [EFD_SEMAPHORE] = {read_semaphore, write_counter, poll_counter, close_counter},
    };

    if (flags & ~(EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE))
        return -EINVAL;
    return install_file((struct file){.flags = (flags & ~EFD_SEMAPHORE) | O_RDWR,
                                      .kind = &kinds[flags & EFD_SEMAPHORE],
                                      .handle = IO_NO_HANDLE,
                                      .mode = S_IRUSR | S_IWUSR,
                                      .number = (uint64_t)kinds,
                                      .size = count});
}
