/* The C library's calls that read, write and seek. */
#include "os/iobuf/transfers.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "os/iobuf/table.h"

ssize_t __read_chk(int fd, void *bytes, size_t length, size_t room);
ssize_t __pread_chk(int fd, void *bytes, size_t length, off_t offset, size_t room);
_Noreturn void __chk_fail(void);

_Thread_local int last_written = -1;

static int64_t move_pieces(struct file *file, bool writes, const struct iovec *pieces, int count,
                           int64_t offset)
{
    int64_t done = 0;
    for (const struct iovec *piece = pieces; piece < pieces + count; piece++) {
        int64_t at = offset == AT_POSITION ? AT_POSITION : offset + done;
        int64_t result = writes ? file_write(file, piece->iov_base, piece->iov_len, at)
                                : file_read(file, piece->iov_base, piece->iov_len, at);
        if (result < 0)
            return done && !file->error ? done : result;
        done += result;
        if ((size_t)result < piece->iov_len || (file->manner == CONSUMED && done > 0))
            break;
    }
    return done;
}

/* An appended vector must stay one write. False if it is too long for that to be done here. */
static bool make_room(struct file *file, const struct iovec *pieces, int count)
{
    size_t total = 0;
    if (file->manner != APPENDED || count == 1)
        return true;
    for (int i = 0; i < count; i++)
        total += pieces[i].iov_len;
    if (total > file->size - file->stretches->length)
        file_flush(file);
    return total < file->size || file->error;
}

bool transfer(int fd, bool writes, const struct iovec *pieces, int count, int64_t offset,
              ssize_t *result)
{
    if (writes)
        last_written = fd;
    struct file *file = count >= 0 && count <= IOV_MAX ? table_lock(fd) : NULL;
    if (!file)
        return false;
    if (file == FILE_IN_USE) { /* a stream has no position that the kernel could get wrong */
        *result = as_result(-EDEADLK);
        return fd > STDERR_FILENO;
    }
    int error = errno;
    bool is_taken = file_takes(file, writes, offset) && make_room(file, pieces, count);
    int64_t moved = is_taken ? move_pieces(file, writes, pieces, count, offset) : 0;
    table_unlock(file);
    errno = error;
    *result = as_result(moved);
    return is_taken;
}

#define ONE_PIECE(bytes, length) &(struct iovec){(void *)(bytes), length}, 1

EXPORT ssize_t read(int fd, void *bytes, size_t length)
{
    ssize_t result;
    return transfer(fd, false, ONE_PIECE(bytes, length), AT_POSITION, &result)
               ? result
               : REAL(read)(fd, bytes, length);
}

EXPORT ssize_t write(int fd, const void *bytes, size_t length)
{
    ssize_t result;
    return transfer(fd, true, ONE_PIECE(bytes, length), AT_POSITION, &result)
               ? result
               : REAL(write)(fd, bytes, length);
}

EXPORT ssize_t pread(int fd, void *bytes, size_t length, off_t offset)
{
    ssize_t result;
    return offset >= 0 && transfer(fd, false, ONE_PIECE(bytes, length), offset, &result)
               ? result
               : REAL(pread)(fd, bytes, length, offset);
}
ALIAS(pread64, pread);

EXPORT ssize_t pwrite(int fd, const void *bytes, size_t length, off_t offset)
{
    ssize_t result;
    return offset >= 0 && transfer(fd, true, ONE_PIECE(bytes, length), offset, &result)
               ? result
               : REAL(pwrite)(fd, bytes, length, offset);
}
ALIAS(pwrite64, pwrite);

EXPORT ssize_t readv(int fd, const struct iovec *pieces, int count)
{
    ssize_t result;
    return transfer(fd, false, pieces, count, AT_POSITION, &result)
               ? result
               : REAL(readv)(fd, pieces, count);
}

EXPORT ssize_t writev(int fd, const struct iovec *pieces, int count)
{
    ssize_t result;
    return transfer(fd, true, pieces, count, AT_POSITION, &result)
               ? result
               : REAL(writev)(fd, pieces, count);
}

EXPORT ssize_t preadv(int fd, const struct iovec *pieces, int count, off_t offset)
{
    ssize_t result;
    return offset >= 0 && transfer(fd, false, pieces, count, offset, &result)
               ? result
               : REAL(preadv)(fd, pieces, count, offset);
}
ALIAS(preadv64, preadv);

EXPORT ssize_t pwritev(int fd, const struct iovec *pieces, int count, off_t offset)
{
    ssize_t result;
    return offset >= 0 && transfer(fd, true, pieces, count, offset, &result)
               ? result
               : REAL(pwritev)(fd, pieces, count, offset);
}
ALIAS(pwritev64, pwritev);

/* What _FORTIFY_SOURCE makes of read and pread. */
EXPORT ssize_t __read_chk(int fd, void *bytes, size_t length, size_t room)
{
    if (length > room)
        __chk_fail();
    return read(fd, bytes, length);
}

EXPORT ssize_t __pread_chk(int fd, void *bytes, size_t length, off_t offset, size_t room)
{
    if (length > room)
        __chk_fail();
    return pread(fd, bytes, length, offset);
}
ALIAS(__pread64_chk, __pread_chk);

EXPORT off_t lseek(int fd, off_t offset, int whence)
{
    struct file *file = table_lock(fd);
    if (!file)
        return REAL(lseek)(fd, offset, whence);
    if (file == FILE_IN_USE)
        return as_result(-EDEADLK);
    int64_t result = file_seek(file, offset, whence);
    table_unlock(file);
    return as_result(result);
}
ALIAS(lseek64, lseek);
