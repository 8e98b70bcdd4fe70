/*
 * What a message costs, in the terms of a LogGP model: the processor's time at each end, and the
 * whole time of the few patterns from which latency and gap follow.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/benchmark.h"
#include "common/samples.h"
#include "common/stamp.h"
#include "common/timer.h"

#define NS_PER_US       1e3
#define MOST_AT_ONCE    2
#define PATIENCE_FACTOR 4 /* of a swap's time: by then a message has surely come */

static long min_bytes = 8;
static long max_bytes = 2 * MEBI;
static long step = 4;
static long sample_count = 5;
static long repetitions = 10;

static const struct benchmark loggp = {
    .name = "loggp",
    .format = 1,
    .summary = "Measures the overheads, latency and gap of messages between two ranks.",
    .settings =
        (const struct setting[]){
            {"min-bytes", &min_bytes, 8, 256 * MEBI, "the smallest message"},
            {"max-bytes", &max_bytes, 8, 256 * MEBI, "and the largest"},
            {"step", &step, 2, MEBI, "factor between sizes"},
            {"samples", &sample_count, 1, SAMPLES_MAX, "samples at each size"},
            {"repetitions", &repetitions, 1, MEBI, "in each sample"},
            {0},
        },
};

static char *outgoing, *incoming;
static int bytes, peer;
static uint64_t patience_ns;

static void post_receive(int place, MPI_Request *request)
{
    MPI_Irecv(incoming + (long)place * bytes, bytes, MPI_BYTE, peer, place, MPI_COMM_WORLD,
              request);
}

static void post_send(int place, MPI_Request *request)
{
    MPI_Isend(outgoing, bytes, MPI_BYTE, peer, place, MPI_COMM_WORLD, request);
}

/* Each pattern returns the nanoseconds that count. */
static double swap_many(int count)
{
    MPI_Request requests[2 * MOST_AT_ONCE];
    MPI_Status statuses[2 * MOST_AT_ONCE];
    const uint64_t start = timer_ns();
    for (int place = 0; place < count; place++)
        post_receive(place, &requests[place]);
    for (int place = 0; place < count; place++)
        post_send(place, &requests[count + place]);
    MPI_Waitall(2 * count, requests, statuses);
    return (double)(timer_ns() - start);
}

static double swap(void)
{
    return swap_many(1);
}

static double double_swap(void)
{
    return swap_many(2);
}

static double one_way(void)
{
    const uint64_t start = timer_ns();
    for (int sender = 0; sender < 2; sender++)
        if (world_rank == sender)
            MPI_Send(outgoing, bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD);
        else
            MPI_Recv(incoming, bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return (double)(timer_ns() - start) / 2;
}

static double allreduce(void)
{
    const uint64_t start = timer_ns();
    MPI_Allreduce(outgoing, incoming + bytes, bytes / (int)sizeof(long), MPI_LONG, MPI_BXOR,
                  MPI_COMM_WORLD);
    return (double)(timer_ns() - start);
}

struct lone_message {
    double send_ns, sent_ns, receive_ns;
};

/* Rank 0 sends a message and then receives one. Nobody waits for anything but the transfer. */
static struct lone_message lone_message(void)
{
    struct lone_message times;
    MPI_Request sending, receiving;
    uint64_t start = timer_ns();
    post_receive(0, &receiving);
    times.receive_ns = (double)(timer_ns() - start);
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 1)
        timer_spin(patience_ns);

    start = timer_ns();
    post_send(0, &sending);
    times.send_ns = (double)(timer_ns() - start);
    MPI_Wait(&sending, MPI_STATUS_IGNORE);
    times.sent_ns = (double)(timer_ns() - start);

    if (world_rank == 0)
        timer_spin(2 * patience_ns);
    start = timer_ns();
    MPI_Wait(&receiving, MPI_STATUS_IGNORE);
    times.receive_ns += (double)(timer_ns() - start);
    return times;
}

static void print(const char *name, const struct samples *samples)
{
    if (world_rank != 0)
        return;
    printf("cost name=%s path=%s bytes=%d", name, benchmark_same_node(0, 1) ? "within" : "between",
           bytes);
    samples_print(samples, "us");
}

/* Whether a pattern has left what it should in that place of `incoming`. */
static bool has_arrived(double (*pattern)(void), int place)
{
    char *got = incoming + (long)place * bytes;
    int length = bytes;

    if (pattern == allreduce) { /* taking our own part out leaves the peer's */
        length -= bytes % (int)sizeof(long);
        for (int at = 0; at < length; at++)
            got[at] = (char)(got[at] ^ outgoing[at]);
    }
    return stamp_holds(got, length, stamp_key(peer, bytes));
}

/* Runs it once, untimed, and checks what it delivers. */
static void warm_up(const char *name, double (*pattern)(void))
{
    memset(incoming, 0, (size_t)MOST_AT_ONCE * bytes);
    pattern();
    if ((pattern != allreduce && !has_arrived(pattern, 0)) ||
        ((pattern == allreduce || pattern == double_swap) && !has_arrived(pattern, 1)))
        benchmark_fail("%s delivered wrong data at %d bytes", name, bytes);
}

/* Returns the median, in microseconds. */
static double measure(const char *name, double (*pattern)(void))
{
    struct samples samples = {.count = (int)sample_count};
    warm_up(name, pattern);
    for (int sample = 0; sample < sample_count; sample++)
        for (long done = 0; done < repetitions; done++)
            samples.values[sample] += pattern() / NS_PER_US / (double)repetitions;
    print(name, &samples);
    return samples_median(&samples);
}

static void measure_overheads(double swap_us)
{
    struct samples send = {.count = (int)sample_count}, sent = send, receive = send;
    patience_ns = (uint64_t)(PATIENCE_FACTOR * swap_us * NS_PER_US);
    lone_message();
    for (int sample = 0; sample < sample_count; sample++) {
        const struct lone_message times = lone_message();
        send.values[sample] = times.send_ns / NS_PER_US;
        sent.values[sample] = times.sent_ns / NS_PER_US;
        receive.values[sample] = times.receive_ns / NS_PER_US;
    }
    print("send", &send);
    print("sent", &sent);
    print("receive", &receive);
}

int main(int argc, char **argv)
{
    benchmark_start(&loggp, argc, argv);
    if (min_bytes > max_bytes)
        benchmark_refuse("--min-bytes is above --max-bytes");
    if (world_size != 2)
        benchmark_refuse("needs 2 ranks, not %d", world_size);

    peer = 1 - world_rank;
    outgoing = benchmark_allocate(max_bytes);
    incoming = benchmark_allocate(MOST_AT_ONCE * max_bytes);
    benchmark_print_header();
    for (long size = min_bytes; size <= max_bytes; size *= step) {
        bytes = (int)size;
        stamp_fill(outgoing, bytes, stamp_key(world_rank, bytes));
        measure("one-way", one_way);
        measure("double-swap", double_swap);
        measure("allreduce", allreduce);
        measure_overheads(measure("swap", swap));
    }
    free(outgoing);
    free(incoming);
    return benchmark_finish();
}
