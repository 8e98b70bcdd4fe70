/* The four streams that every rank starts with: standard input, output and error, and PMI. */
#ifndef YOD_STREAMS_H
#define YOD_STREAMS_H

#include <sys/stat.h>

#include "os/include/io.h"
#include "os/yod/lines.h"
#include "os/yod/output.h"
#include "os/yod/pmi.h"

struct streams {
    uint32_t ranks;
    struct line *lines; /* two for each rank: output, then error */
    struct output output;
    struct pmi pmi;
    milliseconds next_due; /* no unfinished line is due before this */
    bool has_trace;        /* its lines must not come in the middle of a rank's */
    bool draining; /* the job is being killed: take its last output, however slow the reader */
};

void streams_open(struct streams *streams, uint32_t job, const struct placement *placement,
                  bool is_labelled);

/* Writes all that is left. False if the reader stalls for longer than `patience`. */
bool streams_finish(struct streams *streams, milliseconds patience);
void streams_close(struct streams *streams);

/* These return a count or a negated errno. After -EAGAIN, try again when yod has slept. */
int64_t streams_read(struct streams *streams, uint32_t rank, enum io_stream stream, char *bytes,
                     size_t length, struct waits *waits);
int64_t streams_write(struct streams *streams, uint32_t rank, enum io_stream stream,
                      const char *bytes, size_t length);

/* A stream looks like a pipe, or like yod's terminal. */
struct stat streams_status(enum io_stream stream);

/* Lets out a rank's unfinished lines. */
void streams_end_rank(struct streams *streams, uint32_t rank);

/* Lets out the unfinished lines that are due, and waits for the next. */
void streams_release_lines(struct streams *streams, struct waits *waits);

#endif
