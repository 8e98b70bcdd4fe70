/*
 * What the job writes to yod's standard output and error, queued in one order, so that a slow
 * reader holds up the ranks that write but never yod.
 */
#ifndef YOD_OUTPUT_H
#define YOD_OUTPUT_H

#include <stdbool.h>
#include <stddef.h>

#include "os/yod/waits.h"

/* Empty when zeroed. */
struct output {
    struct output_piece *first, *last;
    size_t queued_bytes;
    int error;     /* the errno of the first write that failed; its bytes are dropped */
    int failed_fd; /* and where */
};

void output_add(struct output *output, int fd, const char *bytes, size_t length);

/* Whether writers should wait before they add more. */
bool output_is_full(const struct output *output);

/* Writes what can be written within `patience` for each step: 0 never blocks. */
void output_flush(struct output *output, milliseconds patience);

void output_discard(struct output *output);
void output_wait(const struct output *output, struct waits *waits);

#endif
