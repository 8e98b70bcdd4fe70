/* Latency and bandwidth of Portals and MPI between two ranks, after NetPIPE. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/benchmark.h"
#include "common/rounds.h"
#include "patterns.h"
#include "schedule.h"

#define MOST_BYTES       (KIBI * MEBI)
#define MOST_REPETITIONS (16 * KIBI)
#define EXTRA_TURNS      2 /* the empty turn before a sample, and a stream's answer */
#define TRANSPORTS       3

#define SCRAMBLER         0x9e3779b97f4a7c15U /* 2^64 over the golden ratio */
#define BIT_IN_EVERY_BYTE 0x0101010101010101U

static long min_bytes = 1;
static long max_bytes = MEBI;
static long perturbation = 3;
static struct effort effort = {.samples = 10, .repetitions = 100, .budget_ms = 20};

static const struct benchmark netpipe = {
    .name = "netpipe",
    .format = 1,
    .summary = "Times messages between two ranks. The transports are put, get and mpi, and the\n"
               "patterns pingpong, streaming and bidirectional; the default is all of each.",
    .operands = "[transport ...] [pattern ...]",
    .settings =
        (const struct setting[]){
            {"min-bytes", &min_bytes, 1, MOST_BYTES, "no message is smaller"},
            {"max-bytes", &max_bytes, 1, MOST_BYTES, "no message is larger"},
            {"perturbation", &perturbation, 0, MEBI, "bytes to either side of each size"},
            EFFORT_SETTINGS_UP_TO(effort, MOST_REPETITIONS),
            {0},
        },
};

static const struct transport *const transports[TRANSPORTS] = {
    &put_transport,
    &get_transport,
    &mpi_transport,
};

struct test {
    const struct transport *transport;
    const struct pattern *pattern;
};

/* A bit for each transport and each pattern. */
struct choice {
    unsigned transports, patterns;
};

static struct channel channel;
static unsigned char *peers_source; /* a copy, to check the sink against */

/* What a rank sends. The words differ by place and by rank, and no byte is zero. Collective. */
static unsigned char *make_source(int rank)
{
    uint64_t *words = benchmark_allocate(channel.capacity);
    for (size_t index = 0; index < channel.capacity / sizeof *words; index++)
        words[index] = (2 * index + rank + 1) * SCRAMBLER | BIT_IN_EVERY_BYTE;
    return (unsigned char *)words;
}

/* The buffers hold the largest message, and at least a byte that must stay untouched. */
static void make_channel(void)
{
    channel.peer = 1 - world_rank;
    channel.backlog = effort.repetitions + EXTRA_TURNS;
    channel.capacity = (max_bytes / sizeof(uint64_t) + 1) * sizeof(uint64_t);
    channel.sink = benchmark_allocate(channel.capacity);
    channel.source = make_source(world_rank);
    peers_source = make_source(channel.peer);
}

static void check(struct test test, long bytes)
{
    size_t received = test.pattern->one_way && world_rank == 0 ? 0 : bytes;
    if (memcmp(channel.sink, peers_source, received) != 0 || channel.sink[received] != 0)
        benchmark_fail("%s-%s of %ld bytes delivered wrong data", test.transport->name,
                       test.pattern->name, bytes);
}

/* Returns the mean time of a turn, in seconds. */
static double repeat(struct test test, long bytes, long turns)
{
    double start = MPI_Wtime();
    test.pattern->run(test.transport, bytes, turns);
    return (MPI_Wtime() - start) / (double)turns;
}

/*
 * Runs one turn, to warm up and to learn its cost, and leaves the sink clear on both ranks. Returns
 * the repetitions that a sample can afford, on which they agree.
 */
static long rehearse(struct test test, long bytes)
{
    MPI_Barrier(MPI_COMM_WORLD);
    double seconds = repeat(test, bytes, 1);
    memset(channel.sink, 0, bytes + 1);
    return rounds_affordable(MPI_COMM_WORLD, &effort, seconds * US_PER_SECOND);
}

static void print_timing(struct test test, long bytes, long repetitions,
                         const struct samples *microseconds)
{
    printf("timing test=%s-%s ranks=2 path=%s bytes=%ld repetitions=%ld mb_per_s=%.6g",
           test.transport->name, test.pattern->name,
           benchmark_same_node(0, 1) ? "within" : "between", bytes, repetitions,
           (double)(test.pattern->directions * bytes) / samples_median(microseconds));
    samples_print(microseconds, "us");
}

/* Measures one size. A sample is the mean of its repetitions, on the rank that took longer. */
static void measure(struct test test, long bytes)
{
    long repetitions = rehearse(test, bytes);
    double own[SAMPLES_MAX];
    repeat(test, 0, 1); /* brings the ranks into step */
    for (long sample = 0; sample < effort.samples; sample++)
        own[sample] = US_PER_SECOND * repeat(test, bytes, repetitions) / test.pattern->legs;

    /* Neither rank starts its check while the other is still being timed. */
    struct samples slowest = {.count = (int)effort.samples};
    MPI_Allreduce(own, slowest.values, slowest.count, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    check(test, bytes);
    if (world_rank == 0)
        print_timing(test, bytes, repetitions, &slowest);
}

static long size_after(long bytes)
{
    return schedule_next(bytes, perturbation);
}

static void sweep(struct test test)
{
    test.transport->open(&channel);
    for (long bytes = size_after(min_bytes - 1); bytes <= max_bytes; bytes = size_after(bytes))
        measure(test, bytes);
    test.transport->close();
    fflush(stdout);
}

static void add_to_choice(struct choice *choice, const char *name)
{
    for (unsigned index = 0; index < TRANSPORTS; index++)
        if (strcasecmp(transports[index]->name, name) == 0) {
            choice->transports |= 1U << index;
            return;
        }
    for (unsigned index = 0; index < PATTERNS; index++)
        if (strcasecmp(patterns[index].name, name) == 0) {
            choice->patterns |= 1U << index;
            return;
        }
    benchmark_refuse("there is no transport or pattern '%s'; try --help", name);
}

static bool is_chosen(unsigned bits, unsigned index)
{
    return !bits || bits & (1U << index);
}

int main(int argc, char **argv)
{
    struct choice choice = {0};
    for (char **name = benchmark_start(&netpipe, argc, argv); *name; name++)
        add_to_choice(&choice, *name);
    if (size_after(min_bytes - 1) > max_bytes)
        benchmark_refuse("no size lies from --min-bytes %ld to --max-bytes %ld; the next is %ld",
                         min_bytes, max_bytes, size_after(min_bytes - 1));
    if (world_size != 2)
        benchmark_refuse("needs exactly 2 ranks, not %d", world_size);

    make_channel();
    benchmark_print_header();
    for (unsigned transport = 0; transport < TRANSPORTS; transport++)
        for (unsigned pattern = 0; pattern < PATTERNS; pattern++)
            if (is_chosen(choice.transports, transport) && is_chosen(choice.patterns, pattern))
                sweep((struct test){transports[transport], &patterns[pattern]});
    free(channel.source);
    free(channel.sink);
    free(peers_source);
    return benchmark_finish();
}
