/*
 * The buffers of a file whose position iobuf keeps. They are taken in turn, so that those of one
 * read-ahead lie end to end. Only bytes that the program wrote are ever written back, so ranks can
 * share a file as long as each has its own parts.
 */
#include "os/iobuf/file.h"

#include <string.h>
#include <sys/param.h>

#define RANDOM_READ_BYTES 8192 /* what is read ahead of a read that follows no other */

static char *bytes_of(const struct file *file, const struct stretch *stretch)
{
    return file->memory + (size_t)(stretch - file->stretches) * file->size;
}

static int64_t end_of(const struct stretch *stretch)
{
    return stretch->start + (int64_t)stretch->length;
}

static bool is_dirty(const struct stretch *stretch)
{
    return stretch->dirty_end > stretch->dirty_start;
}

static void clean(struct file *file, struct stretch *stretch)
{
    file_put_back(file, bytes_of(file, stretch) + stretch->dirty_start,
                  stretch->dirty_end - stretch->dirty_start,
                  stretch->start + (int64_t)stretch->dirty_start);
    stretch->dirty_start = stretch->dirty_end = 0;
    if (file->error)
        stretch->length = 0;
}

/* Oldest first, so that a file that is written in order grows in order. */
void cache_flush(struct file *file)
{
    for (size_t i = 0; i < file->count; i++) {
        struct stretch *stretch = &file->stretches[(file->next_victim + i) % file->count];
        if (is_dirty(stretch))
            clean(file, stretch);
    }
}

static struct stretch *holder_of(const struct file *file, int64_t offset)
{
    for (struct stretch *stretch = file->stretches; stretch < file->stretches + file->count;
         stretch++)
        if (stretch->start <= offset && offset < end_of(stretch))
            return stretch;
    return NULL;
}

/* How much of `length` from `offset` on lies before the next stretch. */
static size_t gap_at(const struct file *file, int64_t offset, size_t length)
{
    for (size_t i = 0; i < file->count; i++)
        if (file->stretches[i].length > 0 && file->stretches[i].start > offset)
            length = MIN(length, (size_t)(file->stretches[i].start - offset));
    return MIN(length, (size_t)(INT64_MAX - offset));
}

/* Empties the next `count` buffers that lie end to end, and returns the first. */
static struct stretch *take_buffers(struct file *file, size_t count)
{
    size_t first = file->next_victim + count <= file->count ? file->next_victim : 0;
    for (size_t i = first; i < first + count; i++) {
        if (is_dirty(&file->stretches[i]))
            clean(file, &file->stretches[i]);
        file->stretches[i] = (struct stretch){0};
    }
    file->next_victim = first + count < file->count ? first + count : 0;
    return &file->stretches[first];
}

/* Reads ahead from an offset that no buffer holds. Returns how much, or a negated errno. */
static int64_t fill(struct file *file, int64_t offset, size_t wanted)
{
    bool is_sequential = offset == file->read_end;
    size_t count = is_sequential ? MIN(1 + file->settings->prefetch, file->count) : 1;
    size_t length =
        is_sequential ? count * file->size : MIN(MAX(wanted, RANDOM_READ_BYTES), file->size);
    struct stretch *stretch = take_buffers(file, count);
    int64_t result = file_get(file, bytes_of(file, stretch), gap_at(file, offset, length), offset);
    for (int64_t done = 0; done < result; done += (int64_t)file->size)
        *stretch++ = (struct stretch){.start = offset + done,
                                      .length = MIN((size_t)(result - done), file->size)};
    return result;
}

/* The file's end is never remembered, since another process may move it. */
static int64_t read_some(struct file *file, char *bytes, size_t length, int64_t offset)
{
    const struct stretch *stretch = holder_of(file, offset);
    if (!stretch) {
        cache_flush(file); /* or a hole before what is buffered would read as the end */
        if (length >= file->size)
            return file_get(file, bytes, length, offset);
        int64_t result = fill(file, offset, length);
        if (result <= 0)
            return result;
        stretch = holder_of(file, offset);
    }
    length = MIN(length, (size_t)(end_of(stretch) - offset));
    memcpy(bytes, bytes_of(file, stretch) + (offset - stretch->start), length);
    return (int64_t)length;
}

int64_t cache_read(struct file *file, char *bytes, size_t length, int64_t offset)
{
    if (file->settings->shared) {
        cache_flush(file);
        return file_get(file, bytes, length, offset);
    }
    size_t done = 0;
    while (done < length) {
        int64_t result = read_some(file, bytes + done, length - done, offset + (int64_t)done);
        if (result <= 0)
            return done ? (int64_t)done : result;
        done += (size_t)result;
        file->read_end = offset + (int64_t)done;
    }
    return (int64_t)done;
}

/* The buffer that holds `offset`, or else one that ends there and has room, or else a new one. */
static struct stretch *stretch_to_write(struct file *file, int64_t offset)
{
    struct stretch *stretch = holder_of(file, offset);
    if (stretch)
        return stretch;
    stretch = offset > 0 ? holder_of(file, offset - 1) : NULL;
    if (stretch && stretch->length < file->size)
        return stretch;
    stretch = take_buffers(file, 1);
    stretch->start = offset;
    return stretch;
}

static size_t write_some(struct file *file, const char *bytes, size_t length, int64_t offset)
{
    struct stretch *stretch = stretch_to_write(file, offset);
    size_t start = (size_t)(offset - stretch->start);
    size_t end = start + gap_at(file, offset, MIN(length, file->size - start));
    if (is_dirty(stretch) && (end < stretch->dirty_start || start > stretch->dirty_end))
        clean(file, stretch);
    if (file->error)
        return 0;
    memcpy(bytes_of(file, stretch) + start, bytes, end - start);
    stretch->length = MAX(stretch->length, end);
    stretch->dirty_start = is_dirty(stretch) ? MIN(stretch->dirty_start, start) : start;
    stretch->dirty_end = MAX(stretch->dirty_end, end);
    if (file->settings->eagerflush && end == file->size)
        clean(file, stretch);
    return end - start;
}

/* A long write gains nothing from a copy. */
static int64_t write_through(struct file *file, const char *bytes, size_t length, int64_t offset)
{
    cache_flush(file);
    memset(file->stretches, 0, file->count * sizeof *file->stretches);
    return file_put(file, bytes, length, offset);
}

int64_t cache_write(struct file *file, const char *bytes, size_t length, int64_t offset)
{
    if (length >= file->size)
        return write_through(file, bytes, length, offset);
    for (size_t done = 0; done < length && !file->error;)
        done += write_some(file, bytes + done, length - done, offset + (int64_t)done);
    return (int64_t)length;
}
