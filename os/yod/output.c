#include "os/yod/output.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "os/yod/support.h"

#define FULL_BYTES MIB

struct output_piece {
    struct output_piece *next;
    int fd;
    size_t length;
    size_t written;
    char bytes[];
};

void output_add(struct output *output, int fd, const char *bytes, size_t length)
{
    if (length == 0)
        return;
    struct output_piece *piece = allocate(1, sizeof *piece + length);
    piece->fd = fd;
    piece->length = length;
    memcpy(piece->bytes, bytes, length);
    if (output->first)
        output->last->next = piece;
    else
        output->first = piece;
    output->last = piece;
    output->queued_bytes += length;
}

bool output_is_full(const struct output *output)
{
    return output->queued_bytes >= FULL_BYTES;
}

static void drop_first(struct output *output)
{
    struct output_piece *piece = output->first;
    output->first = piece->next;
    output->queued_bytes -= piece->length;
    free(piece);
}

/*
 * The descriptors are shared with other processes, so they cannot be made non-blocking. But a pipe
 * that polls as writable takes PIPE_BUF bytes without blocking.
 */
void output_flush(struct output *output, milliseconds patience)
{
    while (output->first && descriptor_ready(output->first->fd, POLLOUT, patience)) {
        struct output_piece *piece = output->first;
        size_t length = MIN(piece->length - piece->written, PIPE_BUF);
        ssize_t written = write(piece->fd, piece->bytes + piece->written, length);
        if (written < 0 && errno == EAGAIN)
            continue;
        if (written < 0 && !output->error) {
            output->error = errno;
            output->failed_fd = piece->fd;
        }
        piece->written = written < 0 ? piece->length : piece->written + (size_t)written;
        if (piece->written == piece->length)
            drop_first(output);
    }
}

void output_discard(struct output *output)
{
    while (output->first)
        drop_first(output);
}

void output_wait(const struct output *output, struct waits *waits)
{
    if (output->first)
        wait_for_descriptor(waits, output->first->fd, POLLOUT);
}
