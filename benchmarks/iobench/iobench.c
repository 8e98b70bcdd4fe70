/*
 * File bandwidth, after IOR: all ranks write at once, to a file each or to parts of one, and then
 * each reads back what another wrote.
 */
#include <errno.h>
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/benchmark.h"
#include "common/choice.h"
#include "common/samples.h"
#include "common/stamp.h"

#define BYTES_PER_MB 1e6
#define NAME_BYTES   32

static long rank_bytes = 64 * MEBI;
static long transfer_bytes = 8 * MEBI;
static long sample_count = 6;

static const struct benchmark iobench = {
    .name = "iobench",
    .format = 1,
    .summary = "Writes files in the working directory, reads them back and removes them.\n"
               "The layouts are file-per-process and shared-file; the default is both.",
    .operands = "[layout ...]",
    .settings =
        (const struct setting[]){
            {"bytes", &rank_bytes, 1, 64 * KIBI *MEBI,
             "what each rank writes, and holds in memory"},
            {"transfer-bytes", &transfer_bytes, 1, KIBI *MEBI, "the most in one call"},
            {"samples", &sample_count, 1, SAMPLES_MAX, "times that new files are written and read"},
            {0},
        },
};

static const struct layout {
    const char *name;
    bool shared;
} layouts[] = {{"file-per-process", false}, {"shared-file", true}, {0}};

/* Where one rank's data lie. */
struct part {
    char file[NAME_BYTES];
    off_t offset;
};

static struct part part_of(const struct layout *layout, int rank)
{
    struct part part = {.file = "iobench.shared", .offset = layout->shared ? rank * rank_bytes : 0};
    if (!layout->shared)
        snprintf(part.file, sizeof part.file, "iobench.%d", rank);
    return part;
}

static bool succeeded(bool success, const char *deed, const struct part *part)
{
    if (!success)
        benchmark_fail("cannot %s %s: %s", deed, part->file, strerror(errno));
    return success;
}

static bool transfer(int file, const struct part *part, char *data, bool writing)
{
    for (long done = 0; done < rank_bytes;) {
        const long bytes = rank_bytes - done < transfer_bytes ? rank_bytes - done : transfer_bytes;
        const ssize_t moved = writing ? pwrite(file, data + done, bytes, part->offset + done)
                                      : pread(file, data + done, bytes, part->offset + done);
        if (moved == 0)
            benchmark_fail("%s ends early", part->file);
        if (moved == 0 || !succeeded(moved > 0, writing ? "write" : "read", part))
            return false;
        done += moved;
    }
    return true;
}

static bool visit(const struct part *part, char *data, bool writing)
{
    const int file = open(part->file, writing ? O_WRONLY : O_RDONLY);
    if (!succeeded(file >= 0, "open", part))
        return false;
    bool whole = transfer(file, part, data, writing) &&
                 (!writing || succeeded(fsync(file) == 0, "sync", part));
    return succeeded(close(file) == 0, "close", part) && whole;
}

/* Adds all ranks' bandwidth, from open to close. Returns false if any failed. Collective. */
static bool time_visit(const struct part *part, char *data, bool writing, struct samples *samples)
{
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    const bool whole = visit(part, data, writing);
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    samples->values[samples->count++] = (double)rank_bytes * world_size / BYTES_PER_MB / seconds;
    return !benchmark_on_any_rank(!whole);
}

/* So that a reader on the writer's node does not time that node's cache. */
static void forget(const struct part *part)
{
    const int file = open(part->file, O_RDONLY);
    if (file >= 0) {
        posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
        close(file);
    }
}

/* Never takes over a file that is there already. */
static bool create(const struct part *part)
{
    const int file = open(part->file, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
    if (!succeeded(file >= 0, "create", part))
        return false;
    close(file);
    return true;
}

static bool write_and_read(const struct layout *layout, char *data, struct samples *writes,
                           struct samples *reads)
{
    /* Half the job away is another node, if there is one and ranks are placed in order. */
    const int writer = (world_rank + world_size / 2) % world_size;
    const struct part own = part_of(layout, world_rank), other = part_of(layout, writer);
    const uint32_t round = writes->count;

    stamp_fill(data, rank_bytes, stamp_key(world_rank, round));
    if (!time_visit(&own, data, true, writes))
        return false;
    memset(data, 0, rank_bytes);
    forget(&other);
    if (!time_visit(&other, data, false, reads))
        return false;
    const bool right = stamp_holds(data, rank_bytes, stamp_key(writer, round));
    if (!right)
        benchmark_fail("%s does not hold what rank %d wrote", other.file, writer);
    return !benchmark_on_any_rank(!right);
}

static void print_bandwidth(const struct layout *layout, const char *access,
                            const struct samples *samples)
{
    printf("bandwidth layout=%s access=%s", layout->name, access);
    samples_print(samples, "mb_per_s");
}

static void run_layout(const struct layout *layout, char *data)
{
    const struct part own = part_of(layout, world_rank);
    const bool owner = !layout->shared || world_rank == 0;
    struct samples writes = {0}, reads = {0};
    bool well = true;
    while (well && writes.count < sample_count) {
        const bool created = owner && create(&own);
        well = !benchmark_on_any_rank(owner && !created) &&
               write_and_read(layout, data, &writes, &reads);
        if (created)
            succeeded(unlink(own.file) == 0, "remove", &own);
    }
    if (well && world_rank == 0) {
        print_bandwidth(layout, "write", &writes);
        print_bandwidth(layout, "read", &reads);
    }
}

int main(int argc, char **argv)
{
    char **operands = benchmark_start(&iobench, argc, argv);
    const unsigned chosen = CHOICE_TAKE(operands, layouts);
    choice_finish(operands);
    char *data = benchmark_allocate(rank_bytes);
    benchmark_print_header();
    for (const struct layout *layout = layouts; layout->name; layout++)
        if (choice_has(chosen, layout - layouts))
            run_layout(layout, data);
    free(data);
    return benchmark_finish();
}
