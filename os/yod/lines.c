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

static void add_labels(struct line *line)
{
    struct buffer labelled = {0};
    const char *end = line->held.bytes + line->held.length;
    for (const char *next = line->held.bytes, *stop; next < end; next = stop + 1) {
        stop = memchr(next, '\n', (size_t)(end - next)) ?: end;
        buffer_print(&labelled, "[%u] ", line->rank);
        buffer_append(&labelled, next, (size_t)(stop - next));
        buffer_append(&labelled, "\n", 1);
    }
    buffer_free(&line->held);
    line->held = labelled;
}

void line_flush(struct line *line)
{
    if (line->is_labelled && line->held.length > 0)
        add_labels(line);
    output_add(line->output, line->fd, line->held.bytes, line->held.length);
    buffer_free(&line->held);
}
