/* Reading, writing and seeking. */
#include "os/personality/files.h"
#include "os/personality/memory.h"
#include "os/personality/signals.h"

#include <unistd.h>

#define MAX_PIECES 1024

static long read_local(struct file *file, void *buffer, size_t length, int64_t offset)
{
    uint64_t start = offset == IO_STREAM ? file->position : (uint64_t)offset;

    length = start < file->size ? lesser(length, file->size - start) : 0;
    memcpy(buffer, file->contents + start, length);
    if (offset == IO_STREAM)
        file->position += length;
    return (long)length;
}

static int64_t advanced(int64_t offset, size_t done)
{
    return offset == IO_STREAM ? IO_STREAM : offset + (int64_t)done;
}

/* The NIC puts the bytes straight into the program's buffer. */
long file_read(struct file *file, void *buffer, size_t length, int64_t offset)
{
    size_t done = 0;
    long result;

    if (file->handle == IO_NO_HANDLE)
        return read_local(file, buffer, length, offset);
    do {
        size_t piece = lesser(length - done, IO_TRANSFER_MAX);

        result = ship(&(struct shipment){
            .operation = IO_READ,
            .handle = file->handle,
            .argument = {(int64_t)piece, advanced(offset, done)},
            .output = (char *)buffer + done,
            .output_bytes = piece,
        });
        done += result > 0 ? result : 0;
    } while (result == IO_TRANSFER_MAX && done < length);
    return done ? (long)done : result;
}

/*
 * MPICH's MPI_Abort only tells yod, and then returns to a program that does not expect it. So the
 * rank waits here to be killed, reading a reply that never comes.
 */
static void hold_if_aborting(const void *request, size_t length)
{
    static const char command[] = "cmd=abort";
    char reply;

    if (length < sizeof command - 1 || memcmp(request, command, sizeof command - 1) != 0)
        return;
    while (file_read(&(struct file){.handle = IO_PMI}, &reply, 1, IO_STREAM) == -EINTR)
        ;
}

long file_write(const struct file *file, const void *buffer, size_t length, int64_t offset)
{
    size_t done = 0;
    long result;

    if (file->handle == IO_NO_HANDLE)
        return -EBADF;
    do {
        result = ship_write(file->handle, (const char *)buffer + done, length - done,
                            advanced(offset, done));
        done += result > 0 ? result : 0;
    } while (result > 0 && done < length);
    if (file->handle == IO_PMI)
        hold_if_aborting(buffer, done);
    if (result == -EPIPE)
        signal_thread(this_thread(), SIGPIPE);
    return done ? (long)done : result;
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

long sys_read(int fd, void *buffer, size_t length)
{
    return checked_read(fd, buffer, length, IO_STREAM);
}

long sys_write(int fd, const void *buffer, size_t length)
{
    return checked_write(fd, buffer, length, IO_STREAM);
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

/* Moves the pieces one by one, up to the first that comes short. */
static long each_piece(int fd, const struct iovec *pieces, unsigned count, bool writes)
{
    long done = 0;

    for (const struct iovec *piece = pieces; piece < pieces + count; piece++) {
        long result = writes ? sys_write(fd, piece->iov_base, piece->iov_len)
                             : sys_read(fd, piece->iov_base, piece->iov_len);

        if (result < 0)
            return done ? done : result;
        done += result;
        if ((size_t)result < piece->iov_len)
            break;
    }
    return done;
}

long sys_readv(int fd, const struct iovec *pieces, unsigned count)
{
    long total = check_pieces(fd, pieces, count, can_write);

    return total < 0 ? total : each_piece(fd, pieces, count, false);
}

/* A short vector goes as one write, so that no other rank's can come between its pieces. */
long sys_writev(int fd, const struct iovec *pieces, unsigned count)
{
    char gathered[IO_PAYLOAD_MAX];
    long total = check_pieces(fd, pieces, count, can_read);
    size_t length = 0;

    if (total < 0)
        return total;
    if (total > IO_PAYLOAD_MAX)
        return each_piece(fd, pieces, count, true);
    for (unsigned i = 0; i < count; length += pieces[i++].iov_len)
        memcpy(gathered + length, pieces[i].iov_base, pieces[i].iov_len);
    return sys_write(fd, gathered, length);
}

long sys_lseek(int fd, int64_t offset, int whence)
{
    struct file *file = file_of(fd);

    if (!file)
        return -EBADF;
    if (file->handle != IO_NO_HANDLE)
        return ship(&(struct shipment){
            .operation = IO_SEEK, .handle = file->handle, .argument = {offset, whence}});

    const uint64_t origins[] = {
        [SEEK_SET] = 0, [SEEK_CUR] = file->position, [SEEK_END] = file->size};
    if (whence < SEEK_SET || whence > SEEK_END || (int64_t)(origins[whence] + offset) < 0)
        return -EINVAL;
    file->position = origins[whence] + offset;
    return (long)file->position;
}

long sys_getdents64(int fd, void *buffer, unsigned length)
{
    const struct file *file = file_of(fd);

    if (!file || file->handle == IO_NO_HANDLE)
        return file ? -ENOTDIR : -EBADF;
    length = lesser(length, IO_TRANSFER_MAX);
    if (!can_write(buffer, length))
        return -EFAULT;
    return ship(&(struct shipment){.operation = IO_LIST,
                                   .handle = file->handle,
                                   .argument = {length},
                                   .output = buffer,
                                   .output_bytes = length});
}

long sys_fsync(int fd)
{
    const struct file *file = file_of(fd);

    if (!file || file->handle == IO_NO_HANDLE)
        return file ? -EINVAL : -EBADF;
    return ship(&(struct shipment){.operation = IO_SYNC, .handle = file->handle});
}
