#include "os/yod/lines.h"

/* A write this long that stops within a line is a full stdio buffer: the rest will follow. */
#define BLOCK_BYTES KIB

void line_add(struct line *line, const char *bytes, size_t length, milliseconds time)
{
    const char *newline = memrchr(bytes, '\n', length);
    size_t finished = newline ? (size_t)(newline - bytes) + 1 : 0;
    if (newline) {
        buffer_append(&line->held, bytes, finished);
        line_flush(line);
    }
    if (length >= BLOCK_BYTES)
        line->due = NEVER;
    else if (line_due(line) == NEVER)
        line->due = time + LINE_PAUSE;
    if (finished < length)
        buffer_append(&line->held, bytes + finished, length - finished);
    if (line->held.length >= LINE_MAX_BYTES)
        line_flush(line);
}

milliseconds line_due(const struct line *line)
{
    return line->held.length > 0 ? line->due : NEVER;
}

void line_flush(struct line *line)
{
    output_add(line->output, line->fd, line->held.bytes, line->held.length);
    buffer_free(&line->held);
}
