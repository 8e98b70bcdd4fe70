/*
 * Write-back that is exact to the byte. Writes that follow on from each other are gathered, and go
 * to yod when the run ends or fills its buffer, and before any request but a write is served.
 */
#include "machine/linux/files/operations.h"
#include "os/scratch/scratch.h"

#include <errno.h>
#include <string.h>

#define RUNS 8 /* files that can be written in turn without breaking each other's runs */

static struct run {
    struct open_file *file; /* NULL if the run is free */
    uint64_t offset;
    size_t length;
} runs[RUNS];

static char buffers[RUNS][IO_TRANSFER_MAX];

int64_t write_fully(const struct open_file *file, const void *bytes, size_t length, int64_t offset)
{
    for (size_t done = 0; done < length;) {
        size_t left = length - done;
        int64_t at = offset == IO_STREAM ? IO_STREAM : offset + (int64_t)done;
        int64_t written = REMOTE(IO_WRITE, by_handle(file->handle), .argument = {(int64_t)left, at},
                                 .input = (const char *)bytes + done, .length = left);

        if (written <= 0)
            return done && is_scratch_handle(file->handle) ? (int64_t)done : written ?: -EIO;
        done += written;
    }
    return (int64_t)length;
}

static void send_run(struct run *run)
{
    int64_t result;

    if (!run->file)
        return;
    result = write_fully(run->file, buffers[run - runs], run->length, (int64_t)run->offset);
    if (result < 0)
        run->file->late_error = (int)result;
    run->file = NULL;
}

void send_gathered(void)
{
    for (struct run *run = runs; run < runs + RUNS; run++)
        send_run(run);
}

/* An inode has one run at most, which keeps its writes in order whoever makes them. */
static struct run *run_for(const struct inode *inode)
{
    struct run *free_run = NULL;

    for (struct run *run = runs; run < runs + RUNS; run++) {
        if (run->file && run->file->inode == inode)
            return run;
        if (!run->file && !free_run)
            free_run = run;
    }
    return free_run ?: runs;
}

void gather(struct open_file *file, const void *bytes, size_t length, uint64_t offset)
{
    struct run *run = run_for(file->inode);

    if (run->file != file || run->offset + run->length != offset ||
        run->length + length > IO_TRANSFER_MAX) {
        send_run(run);
        *run = (struct run){.file = file, .offset = offset};
    }
    memcpy(buffers[run - runs] + run->length, bytes, length);
    run->length += length;
}
