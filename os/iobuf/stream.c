/* The one buffer of a file whose position the kernel keeps. */
#include "os/iobuf/file.h"

#include <string.h>
#include <sys/param.h>

void stream_flush(struct file *file)
{
    file_put_back(file, file->memory, file->stretches->length, AT_POSITION);
    file->stretches->length = 0;
}

/* No write is split between two flushes, so other processes' appends come only between writes. */
int64_t stream_write(struct file *file, const char *bytes, size_t length)
{
    struct stretch *queued = file->stretches;
    if (length > file->size - queued->length)
        stream_flush(file);
    if (file->error)
        return 0;
    if (length >= file->size)
        return file_put(file, bytes, length, AT_POSITION);
    memcpy(file->memory + queued->length, bytes, length);
    queued->length += length;
    return (int64_t)length;
}

/* Only an empty buffer is filled, so a read never waits while there is something to give. */
int64_t stream_read(struct file *file, char *bytes, size_t length)
{
    struct stretch *ahead = file->stretches;
    if (file->consumed == ahead->length) {
        if (length == 0 || length >= file->size)
            return file_get(file, bytes, length, AT_POSITION);
        int64_t result = file_get(file, file->memory, file->size, AT_POSITION);
        if (result <= 0)
            return result;
        ahead->length = (size_t)result;
        file->consumed = 0;
    }
    length = MIN(length, ahead->length - file->consumed);
    memcpy(bytes, file->memory + file->consumed, length);
    file->consumed += length;
    return (int64_t)length;
}
