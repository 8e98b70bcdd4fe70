/* Holds back the unfinished line of one rank's stream, so that ranks never mix within a line. */
#ifndef YOD_LINES_H
#define YOD_LINES_H

#include "os/yod/output.h"
#include "os/yod/support.h"
#include "os/yod/waits.h"

#define LINE_MAX_BYTES (64 * KIB) /* an unfinished line goes out when it is this long */
#define LINE_PAUSE     SECOND     /* or, if it may be a prompt, when it has waited this long */

struct line {
    struct output *output;
    int fd;
    bool is_labelled; /* each line begins with the rank, and an unfinished one is ended */
    uint32_t rank;
    struct buffer held;
    milliseconds due; /* when to flush what is held, if anything is */
};

/* Passes on every line that these bytes complete. */
void line_add(struct line *line, const char *bytes, size_t length, milliseconds time);

/* When the caller should flush, or NEVER. */
milliseconds line_due(const struct line *line);

void line_flush(struct line *line);

#endif
