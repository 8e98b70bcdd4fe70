/* iobuf's own transfers are bare system calls, which it does not catch and no thread dies in. */
#include "os/iobuf/file.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#define KERNEL(name, ...) result_or_errno(syscall(SYS_##name, __VA_ARGS__))

static int64_t result_or_errno(int64_t result)
{
    return result < 0 ? -errno : result;
}

void say(const char *format, ...)
{
    char line[PATH_MAX];
    const char *rank = getenv("PMI_RANK");
    int prefix = rank ? snprintf(line, sizeof line, "iobuf: rank %.10s: ", rank)
                      : snprintf(line, sizeof line, "iobuf: ");
    va_list values;
    va_start(values, format);
    vsnprintf(line + prefix, sizeof line - prefix, format, values);
    va_end(values);
    size_t length = strlen(line);
    for (size_t i = 0; i < length; i++)
        if (iscntrl((unsigned char)line[i]))
            line[i] = '?';
    line[length] = '\n';
    KERNEL(write, STDERR_FILENO, line, length + 1);
}

int64_t file_get(struct file *file, char *bytes, size_t length, int64_t offset)
{
    file->reads.transfers++;
    return offset == AT_POSITION ? KERNEL(read, file->fd, bytes, length)
                                 : KERNEL(pread64, file->fd, bytes, length, offset);
}

int64_t file_put(struct file *file, const char *bytes, size_t length, int64_t offset)
{
    file->writes.transfers++;
    return offset == AT_POSITION ? KERNEL(write, file->fd, bytes, length)
                                 : KERNEL(pwrite64, file->fd, bytes, length, offset);
}

void file_put_back(struct file *file, const char *bytes, size_t length, int64_t offset)
{
    for (size_t done = 0; done < length;) {
        int64_t at = offset == AT_POSITION ? AT_POSITION : offset + (int64_t)done;
        int64_t result = file_put(file, bytes + done, length - done, at);
        if (result > 0) {
            done += (size_t)result;
        } else if (result == -EAGAIN) {
            KERNEL(poll, &(struct pollfd){file->fd, POLLOUT, 0}, 1, -1);
        } else if (result != -EINTR) {
            if (!file->error) {
                file->error = result ? (int)-result : EIO;
                say("buffered writes to %s are lost: %s", file->name, strerror(file->error));
            }
            return;
        }
    }
}

/* A short file that is only read needs no more memory than its length. */
void file_start_buffering(struct file *file, enum manner manner, int64_t length)
{
    file->size = file->settings->size;
    file->count = manner == PLACED ? file->settings->count : 1;
    if (manner == PLACED && !file->writable) {
        file->size = MIN(file->size, MAX((size_t)length, BUFSIZ));
        file->count = MIN(file->count, howmany((size_t)length, file->size));
    }
    file->stretches = calloc(file->count, sizeof *file->stretches);
    file->memory = file->stretches ? malloc(file->size * file->count) : NULL;
    if (file->memory)
        file->manner = manner;
    else
        say("%s is not buffered, for want of %zu bytes", file->name, file->size * file->count);
}

void file_flush(struct file *file)
{
    if (file->manner == PLACED)
        cache_flush(file);
    else if (file->manner == APPENDED)
        stream_flush(file);
}

/* What was read ahead of a pipe cannot be given back, and so is kept. */
void file_settle(struct file *file)
{
    file_flush(file);
    if (file->manner == PLACED) {
        memset(file->stretches, 0, file->count * sizeof *file->stretches);
        if (file->kernel_position != file->position)
            KERNEL(lseek, file->fd, file->position, SEEK_SET);
        file->kernel_position = file->position;
    } else if (file->manner == CONSUMED) {
        int64_t unread = (int64_t)(file->stretches->length - file->consumed);
        if (unread == 0 || KERNEL(lseek, file->fd, -unread, SEEK_CUR) >= 0)
            file->stretches->length = file->consumed = 0;
    }
}

void file_stop_buffering(struct file *file)
{
    file_settle(file);
    if (file->manner != CONSUMED || file->stretches->length == 0)
        file->manner = UNBUFFERED;
}

bool file_takes(struct file *file, bool writes, int64_t offset)
{
    if (!(writes ? file->writable : file->readable))
        return false;
    if ((writes && file->error) || file->manner == PLACED ||
        (file->manner == (writes ? APPENDED : CONSUMED) && offset == AT_POSITION))
        return true;
    file_flush(file);
    return false;
}

static int64_t counted(struct file *file, struct tally *tally, int64_t offset, int64_t result)
{
    tally->calls++;
    tally->bytes += MAX(result, 0);
    if (offset == AT_POSITION)
        file->position += MAX(result, 0);
    return result;
}

static bool overflows(int64_t offset, size_t length)
{
    return length > (uint64_t)(INT64_MAX - offset);
}

int64_t file_read(struct file *file, char *bytes, size_t length, int64_t offset)
{
    int64_t at = offset == AT_POSITION ? file->position : offset;
    if (overflows(at, length))
        return -EINVAL;
    return counted(file, &file->reads, offset,
                   file->manner == PLACED ? cache_read(file, bytes, length, at)
                                          : stream_read(file, bytes, length));
}

int64_t file_write(struct file *file, const char *bytes, size_t length, int64_t offset)
{
    int64_t at = offset == AT_POSITION ? file->position : offset;
    if (overflows(at, length))
        return -EINVAL;
    if (file->error)
        return -file->error;
    int64_t result = file->manner == PLACED ? cache_write(file, bytes, length, at)
                                            : stream_write(file, bytes, length);
    return counted(file, &file->writes, offset, -file->error ?: result);
}

int64_t file_seek(struct file *file, int64_t offset, int whence)
{
    if (file->manner == PLACED && (whence == SEEK_SET || whence == SEEK_CUR)) {
        if (__builtin_add_overflow(offset, whence == SEEK_CUR ? file->position : 0, &offset) ||
            offset < 0)
            return -EINVAL;
        return file->position = offset;
    }
    if (file->manner == CONSUMED)
        file_settle(file);
    file_flush(file);
    int64_t result = KERNEL(lseek, file->fd, offset, whence);
    if (result >= 0)
        file->position = file->kernel_position = result;
    return result;
}
