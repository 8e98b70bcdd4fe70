/* Reading, writing and seeking. */
#include "os/personality/files.h"
#include "os/personality/memory.h"
#include "os/personality/shm.h"
#include "os/personality/signals.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int64_t advanced(int64_t offset, size_t done)
{
    return offset == IO_STREAM ? IO_STREAM : offset + (int64_t)done;
}

/* The NIC puts yod's bytes straight into the program's buffer. */
static long read_shipped(struct file *file, void *buffer, size_t length, int64_t offset)
{
    const size_t most = longest_transfer(file->handle);
    size_t done = 0;
    long result;

    do {
        size_t piece = lesser(length - done, most);

        result = ship(&(struct shipment){
            .operation = IO_READ,
            .handle = file->handle,
            .argument = {(int64_t)piece, advanced(offset, done)},
            .output = (char *)buffer + done,
            .output_bytes = piece,
        });
        done += result > 0 ? result : 0;
    } while (result == (long)most && done < length);
    return done ? (long)done : result;
}

static long write_shipped(struct file *file, const void *buffer, size_t length, int64_t offset)
{
    size_t done = 0;
    long result;

    do {
        result = ship_write(file->handle, (const char *)buffer + done, length - done,
                            advanced(offset, done));
        done += result > 0 ? result : 0;
    } while (result > 0 && done < length);
    if (result == -EPIPE)
        signal_thread(this_thread(), SIGPIPE);
    return done ? (long)done : result;
}

static long poll_shipped(const struct file *file, int events)
{
    long result = ship(
        &(struct shipment){.operation = IO_POLL, .handle = file->handle, .argument = {events}});

    return result < 0 ? POLLERR : result;
}

static long close_shipped(const struct file *file)
{
    return ship(&(struct shipment){.operation = IO_CLOSE, .handle = file->handle});
}

const struct file_kind shipped_kind = {read_shipped, write_shipped, poll_shipped, close_shipped};

long file_read(struct file *file, void *buffer, size_t length, int64_t offset)
{
    if ((file->flags & O_ACCMODE) == O_WRONLY)
        return -EBADF;
    file->references++;
    long result = file->kind->read(file, buffer, length, offset);

    release_file(file);
    return result;
}

long file_write(struct file *file, const void *buffer, size_t length, int64_t offset)
{
    if ((file->flags & O_ACCMODE) == O_RDONLY)
        return -EBADF;
    file->references++;
    long result = file->kind->write(file, buffer, length, offset);

    release_file(file);
    return result;
}

static long checked_read(int fd, void *buffer, size_t length, int64_t offset)
{
    if (!file_of(fd))
        return -EBADF;
    return can_write(buffer, length) ? file_read(file_of(fd), buffer, length, offset) : -EFAULT;
}

static long checked_write(int fd, const void *buffer, size_t length, int64_t offset)
{
    if (!file_of(fd))
        return -EBADF;
    return can_read(buffer, length) ? file_write(file_of(fd), buffer, length, offset) : -EFAULT;
}

static long restartable(uint32_t call, long result)
{
    return result == -EINTR ? restart(call) : result;
}

long sys_read(int fd, void *buffer, size_t length)
{
    return restartable(SYS_read, checked_read(fd, buffer, length, IO_STREAM));
}

long sys_write(int fd, const void *buffer, size_t length)
{
    return restartable(SYS_write, checked_write(fd, buffer, length, IO_STREAM));
}

long sys_pread64(int fd, void *buffer, size_t length, int64_t offset)
{
    return offset < 0 ? -EINVAL : checked_read(fd, buffer, length, offset);
}

long sys_pwrite64(int fd, const void *buffer, size_t length, int64_t offset)
{
    return offset < 0 ? -EINVAL : checked_write(fd, buffer, length, offset);
}

/* Returns the total length of a vector whose every piece passes the test. */
static long check_pieces(int fd, const struct iovec *pieces, unsigned count,
                         bool (*is_allowed)(const void *, size_t))
{
    long total = 0;

    if (!file_of(fd))
        return -EBADF;
    if (count > MAX_PIECES)
        return -EINVAL;
    if (!can_read(pieces, count * sizeof *pieces))
        return -EFAULT;
    for (unsigned i = 0; i < count; i++) {
        if (!is_allowed(pieces[i].iov_base, pieces[i].iov_len))
            return -EFAULT;
        total += (long)pieces[i].iov_len;
    }
    return total;
}

static bool is_drained_pipe(const struct file *file)
{
    return file && file->pipe && !pipe_unread_bytes(file->pipe);
}

/* Moves the pieces one by one, up to the first that comes short. */
static long each_piece(int fd, const struct iovec *pieces, unsigned count, int64_t offset,
                       bool writes)
{
    long done = 0;

    for (unsigned i = 0; i < count; i++) {
        if (!can_read(&pieces[i], sizeof *pieces))
            return done ? done : -EFAULT;
        struct iovec piece = pieces[i];
        int64_t at = advanced(offset, done);
        long result = writes ? checked_write(fd, piece.iov_base, piece.iov_len, at)
                             : checked_read(fd, piece.iov_base, piece.iov_len, at);

        if (result < 0)
            return done ? done : result;
        done += result;
        if ((size_t)result < piece.iov_len || (!writes && done && is_drained_pipe(file_of(fd))))
            break;
    }
    return done;
}

static long read_vector(int fd, const struct iovec *pieces, unsigned count, int64_t offset)
{
    long total = check_pieces(fd, pieces, count, can_write);

    return total < 0 ? total : each_piece(fd, pieces, count, offset, false);
}

static long write_gathered(int fd, const struct iovec *pieces, unsigned count, int64_t offset,
                           char *gathered, size_t room)
{
    size_t length = 0;

    for (unsigned i = 0; i < count; i++) {
        struct iovec piece = ((const volatile struct iovec *)pieces)[i]; /* it may be changing */

        if (piece.iov_len > room - length || !can_read(piece.iov_base, piece.iov_len))
            return -EFAULT;
        memcpy(gathered + length, piece.iov_base, piece.iov_len);
        length += piece.iov_len;
    }
    return file_write(file_of(fd), gathered, length, offset);
}

/* A short or appended vector goes as one write, so that no other rank's comes in between. */
static long write_vector(int fd, const struct iovec *pieces, unsigned count, int64_t offset)
{
    char short_room[IO_PAYLOAD_MAX];
    long total = check_pieces(fd, pieces, count, can_read);

    if (total <= IO_PAYLOAD_MAX)
        return total < 0 ? total : write_gathered(fd, pieces, count, offset, short_room, total);
    bool stays_whole =
        (file_of(fd)->flags & O_APPEND) && (size_t)total <= longest_transfer(file_of(fd)->handle);
    char *room = stays_whole ? buffer_take(total) : NULL;

    if (!room)
        return each_piece(fd, pieces, count, offset, true);
    long result = write_gathered(fd, pieces, count, offset, room, total);

    buffer_give(room, total);
    return result;
}

long sys_readv(int fd, const struct iovec *pieces, unsigned count)
{
    return restartable(SYS_readv, read_vector(fd, pieces, count, IO_STREAM));
}

long sys_writev(int fd, const struct iovec *pieces, unsigned count)
{
    return restartable(SYS_writev, write_vector(fd, pieces, count, IO_STREAM));
}

long sys_preadv(int fd, const struct iovec *pieces, unsigned count, int64_t offset)
{
    return offset < 0 ? -EINVAL : read_vector(fd, pieces, count, offset);
}

long sys_pwritev(int fd, const struct iovec *pieces, unsigned count, int64_t offset)
{
    return offset < 0 ? -EINVAL : write_vector(fd, pieces, count, offset);
}

long sys_preadv2(int fd, const struct iovec *pieces, unsigned count, int64_t offset,
                 long unused __attribute__((unused)), int flags)
{
    if (flags || offset < IO_STREAM)
        return flags ? -EOPNOTSUPP : -EINVAL;
    return restartable(SYS_preadv2, read_vector(fd, pieces, count, offset));
}

long sys_pwritev2(int fd, const struct iovec *pieces, unsigned count, int64_t offset,
                  long unused __attribute__((unused)), int flags)
{
    if (flags || offset < IO_STREAM)
        return flags ? -EOPNOTSUPP : -EINVAL;
    return restartable(SYS_pwritev2, write_vector(fd, pieces, count, offset));
}

long sys_lseek(int fd, int64_t offset, int whence)
{
    struct file *file = file_of(fd);

    if (!file)
        return -EBADF;
    if (file->handle != IO_NO_HANDLE)
        return ship(&(struct shipment){
            .operation = IO_SEEK, .handle = file->handle, .argument = {offset, whence}});
    if (!file->path)
        return -ESPIPE;

    const uint64_t origins[] = {
        [SEEK_SET] = 0, [SEEK_CUR] = file->position, [SEEK_END] = size_of_local_file(file)};
    if (whence < SEEK_SET || whence > SEEK_END || (int64_t)(origins[whence] + offset) < 0)
        return -EINVAL;
    file->position = origins[whence] + offset;
    return (long)file->position;
}

long sys_getdents64(int fd, void *buffer, unsigned length)
{
    struct file *file = file_of(fd);

    if (!file)
        return -EBADF;
    length = lesser(length, longest_transfer(file->handle));
    if (!can_write(buffer, length))
        return -EFAULT;
    if (file->handle == IO_NO_HANDLE)
        return S_ISDIR(file->mode) ? list_local_directory(file, buffer, length) : -ENOTDIR;
    return ship(&(struct shipment){.operation = IO_LIST,
                                   .handle = file->handle,
                                   .argument = {length},
                                   .output = buffer,
                                   .output_bytes = length});
}

/* `refusal` is the result for a file of the rank's own. */
static long ship_on(int fd, struct shipment request, long refusal)
{
    const struct file *file = file_of(fd);

    if (!file || file->handle == IO_NO_HANDLE)
        return file ? refusal : -EBADF;
    request.handle = file->handle;
    return ship(&request);
}

long sys_fsync(int fd)
{
    return ship_on(fd, (struct shipment){.operation = IO_SYNC},
                   file_of(fd) && file_of(fd)->in_pool ? 0 : -EINVAL);
}

long sys_fallocate(int fd, int mode, int64_t offset, int64_t length)
{
    if (file_of(fd) && file_of(fd)->in_pool) {
        if (offset < 0 || length <= 0 || length > INT64_MAX - offset)
            return -EINVAL;
        return mode ? -EOPNOTSUPP : shm_truncate(file_of(fd), offset + length, true);
    }
    return ship_on(fd,
                   (struct shipment){.operation = IO_ALLOCATE, .argument = {mode, offset, length}},
                   -ESPIPE);
}

/* The rank's own files are in memory already, whatever is advised. */
long sys_fadvise64(int fd, int64_t offset, int64_t length, int advice)
{
    return ship_on(fd,
                   (struct shipment){.operation = IO_ADVISE, .argument = {offset, length, advice}},
                   file_of(fd) && file_of(fd)->pipe ? -ESPIPE : 0);
}
