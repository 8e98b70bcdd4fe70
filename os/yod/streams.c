#include "os/yod/streams.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#define LINES_PER_RANK   2
#define FOREGROUND_RETRY (SECOND / 4)

static size_t line_count(const struct streams *streams)
{
    return (size_t)streams->ranks * LINES_PER_RANK;
}

static struct line *line_of(const struct streams *streams, uint32_t rank, enum io_stream stream)
{
    return &streams->lines[(size_t)rank * LINES_PER_RANK + (stream == IO_STDERR)];
}

void streams_open(struct streams *streams, uint32_t job, const struct placement *placement,
                  bool is_labelled)
{
    *streams = (struct streams){.ranks = placement->ranks, .next_due = NEVER};
    streams->lines = allocate(line_count(streams), sizeof *streams->lines);
    for (uint32_t rank = 0; rank < streams->ranks; rank++) {
        struct line line = {&streams->output, .is_labelled = is_labelled, .rank = rank};
        line.fd = STDOUT_FILENO;
        *line_of(streams, rank, IO_STDOUT) = line;
        line.fd = STDERR_FILENO;
        *line_of(streams, rank, IO_STDERR) = line;
    }
    pmi_open(&streams->pmi, job, placement);
}

bool streams_finish(struct streams *streams, milliseconds patience)
{
    for (uint32_t rank = 0; rank < streams->ranks; rank++)
        streams_end_rank(streams, rank);
    output_flush(&streams->output, patience);
    return streams->output.queued_bytes == 0;
}

void streams_close(struct streams *streams)
{
    free(streams->lines);
    output_discard(&streams->output);
    pmi_close(&streams->pmi);
}

/* Reading the terminal from the background would stop yod, and with it the whole job. */
static bool in_background(void)
{
    pid_t foreground = tcgetpgrp(STDIN_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

static int64_t read_input(char *bytes, size_t length, struct waits *waits)
{
    if (in_background()) {
        wait_until(waits, now() + FOREGROUND_RETRY);
        return -EAGAIN;
    }
    if (descriptor_ready(STDIN_FILENO, POLLIN, 0)) {
        ssize_t count = read(STDIN_FILENO, bytes, length);
        if (count >= 0 || errno != EAGAIN)
            return count < 0 ? -errno : count;
    }
    wait_for_descriptor(waits, STDIN_FILENO, POLLIN);
    return -EAGAIN;
}

int64_t streams_read(struct streams *streams, uint32_t rank, enum io_stream stream, char *bytes,
                     size_t length, struct waits *waits)
{
    if (stream == IO_STDOUT || stream == IO_STDERR)
        return -EBADF;
    if (length == 0)
        return 0;
    if (stream == IO_PMI)
        return (int64_t)pmi_read(&streams->pmi, rank, bytes, length) ?: -EAGAIN;
    return rank == 0 ? read_input(bytes, length, waits) : 0;
}

int64_t streams_write(struct streams *streams, uint32_t rank, enum io_stream stream,
                      const char *bytes, size_t length)
{
    if (stream == IO_STDIN)
        return -EBADF;
    if (stream == IO_PMI) {
        pmi_write(&streams->pmi, rank, bytes, length);
        return (int64_t)length;
    }
    if (output_is_full(&streams->output) && !streams->draining)
        return -EAGAIN;
    struct line *line = line_of(streams, rank, stream);
    if (streams->ranks == 1 && !line->is_labelled && !streams->has_trace)
        output_add(&streams->output, line->fd, bytes, length);
    else
        line_add(line, bytes, length, now());
    streams->next_due = MIN(streams->next_due, line_due(line));
    return (int64_t)length;
}

struct stat streams_status(enum io_stream stream)
{
    struct stat status;
    if (stream != IO_PMI && isatty((int)stream) && fstat((int)stream, &status) == 0)
        return status;
    return (struct stat){
        .st_ino = stream + 1,
        .st_nlink = 1,
        .st_mode = S_IFIFO | S_IRUSR | S_IWUSR,
        .st_uid = geteuid(),
        .st_gid = getegid(),
        .st_blksize = PIPE_BUF,
    };
}

void streams_end_rank(struct streams *streams, uint32_t rank)
{
    line_flush(line_of(streams, rank, IO_STDOUT));
    line_flush(line_of(streams, rank, IO_STDERR));
}

void streams_release_lines(struct streams *streams, struct waits *waits)
{
    /* While the output is full, the rest of a line may be in a write that has been made to wait. */
    if (output_is_full(&streams->output))
        return;
    milliseconds time = now();
    if (streams->next_due <= time) {
        streams->next_due = NEVER;
        for (struct line *line = streams->lines; line < streams->lines + line_count(streams);
             line++) {
            if (line_due(line) <= time)
                line_flush(line);
            streams->next_due = MIN(streams->next_due, line_due(line));
        }
    }
    wait_until(waits, streams->next_due);
}
