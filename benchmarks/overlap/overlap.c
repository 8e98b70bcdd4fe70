/*
 * How much of a message's transfer is hidden behind its receiver's computation. Rank 1 sends, and
 * rank 0 times the transfer alone, some work alone, and the work between MPI_Irecv and MPI_Wait.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/benchmark.h"
#include "common/choice.h"
#include "common/samples.h"
#include "common/stamp.h"
#include "common/work.h"

#define PILOT_STEPS       100000
#define WORK_PER_TRANSFER 2 /* so that a transfer which can hide has the time to */

enum {
    RECEIVER,
    SENDER
};
enum {
    TAG_DATA,
    TAG_NOTE
};

static long min_bytes = 16 * KIBI;
static long max_bytes = 4 * MEBI;
static long step = 4;
static long sample_count = 10;

static const struct benchmark overlap = {
    .name = "overlap",
    .format = 1,
    .summary = "Measures how much of a transfer is hidden while its receiver computes. A message\n"
               "is expected, or unexpected: sent before its receive is posted.",
    .operands = "[expected] [unexpected]",
    .settings =
        (const struct setting[]){
            {"min-bytes", &min_bytes, 1, KIBI *MEBI, "the smallest message"},
            {"max-bytes", &max_bytes, 1, KIBI *MEBI, "and the largest"},
            {"step", &step, 2, MEBI, "factor between sizes"},
            {"samples", &sample_count, 1, SAMPLES_MAX, "samples at each size"},
            {0},
        },
};

static const struct arrival {
    const char *name;
    bool is_early;
} arrivals[] = {{"expected", false}, {"unexpected", true}, {0}};

struct message {
    const struct arrival *arrival;
    void *buffer;
    int bytes;
    uint32_t round;
};

static void notify(int rank)
{
    MPI_Send(NULL, 0, MPI_BYTE, rank, TAG_NOTE, MPI_COMM_WORLD);
}

static void await_note(int rank)
{
    MPI_Recv(NULL, 0, MPI_BYTE, rank, TAG_NOTE, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static double work_us(long steps)
{
    double start = MPI_Wtime();
    uint64_t result = work_do(0, steps);
    double seconds = MPI_Wtime() - start;
    if (result != work_result(steps))
        benchmark_fail("the work gave a wrong result");
    return seconds * US_PER_SECOND;
}

/* Its note says that the message has left, or that it is ready to. */
static void send_once(const struct message *message)
{
    MPI_Request request;
    stamp_fill(message->buffer, message->bytes, stamp_key(SENDER, message->round));
    if (!message->arrival->is_early)
        notify(RECEIVER);
    await_note(RECEIVER);
    MPI_Isend(message->buffer, message->bytes, MPI_BYTE, RECEIVER, TAG_DATA, MPI_COMM_WORLD,
              &request);
    if (message->arrival->is_early)
        notify(RECEIVER);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Returns the microseconds from posting the receive to its end, with this work between. */
static double receive_once(const struct message *message, long steps)
{
    MPI_Request request;
    if (message->arrival->is_early)
        notify(SENDER);
    await_note(SENDER);

    double start = MPI_Wtime();
    MPI_Irecv(message->buffer, message->bytes, MPI_BYTE, SENDER, TAG_DATA, MPI_COMM_WORLD,
              &request);
    if (!message->arrival->is_early)
        notify(SENDER);
    work_do(0, steps);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    double seconds = MPI_Wtime() - start;

    if (!stamp_holds(message->buffer, message->bytes, stamp_key(SENDER, message->round)))
        benchmark_fail("a message of %d bytes delivered wrong data", message->bytes);
    return seconds * US_PER_SECOND;
}

static double transfer_us(struct message *message, long steps)
{
    message->round++;
    if (world_rank == RECEIVER)
        return receive_once(message, steps);
    send_once(message);
    return 0;
}

static void print(const char *kind, const struct message *message, const struct samples *samples,
                  const char *unit)
{
    printf("%s arrival=%s path=%s bytes=%d", kind, message->arrival->name,
           benchmark_same_node(RECEIVER, SENDER) ? "within" : "between", message->bytes);
    samples_print(samples, unit);
}

static void measure(struct message *message, double steps_per_us)
{
    struct samples alone = {.count = (int)sample_count}, work = alone, both = alone, hidden = alone;
    transfer_us(message, 0);
    const long steps = (long)(WORK_PER_TRANSFER * transfer_us(message, 0) * steps_per_us);

    for (int sample = 0; sample < sample_count; sample++) {
        alone.values[sample] = transfer_us(message, 0);
        work.values[sample] = work_us(steps);
        both.values[sample] = transfer_us(message, steps);
    }
    if (world_rank != RECEIVER)
        return;
    for (int sample = 0; sample < sample_count; sample++) {
        double exposed = (both.values[sample] - work.values[sample]) / alone.values[sample];
        hidden.values[sample] = 100 * (1 - MAX(0, MIN(exposed, 1)));
    }
    print("transfer", message, &alone, "us");
    print("work", message, &work, "us");
    print("both", message, &both, "us");
    print("overlap", message, &hidden, "percent");
}

int main(int argc, char **argv)
{
    char **operands = benchmark_start(&overlap, argc, argv);
    const unsigned chosen = CHOICE_TAKE(operands, arrivals);
    choice_finish(operands);
    if (min_bytes > max_bytes)
        benchmark_refuse("--min-bytes is above --max-bytes");
    if (world_size != 2)
        benchmark_refuse("needs 2 ranks, not %d", world_size);

    struct message message = {.buffer = benchmark_allocate(max_bytes)};
    benchmark_print_header();
    work_us(PILOT_STEPS);
    const double steps_per_us = PILOT_STEPS / work_us(PILOT_STEPS);
    for (message.arrival = arrivals; message.arrival->name; message.arrival++)
        for (long bytes = min_bytes;
             choice_has(chosen, message.arrival - arrivals) && bytes <= max_bytes; bytes *= step) {
            message.bytes = (int)bytes;
            measure(&message, steps_per_us);
        }
    free(message.buffer);
    return benchmark_finish();
}
