/* MPI latency and bandwidth, after the Pallas MPI Benchmarks: times each pattern at each size. */
#include <stdio.h>
#include <stdlib.h>

#include "common/benchmark.h"
#include "common/choice.h"
#include "common/rounds.h"
#include "patterns.h"

#define PILOT_TURNS 3 /* one would flatter Bcast, whose root does not wait */
#define BARRIERS    2 /* before a sample, as in the original: how ranks enter sets their rhythm */

static long max_bytes = 4 * MEBI;
static long step = 2;
static struct effort effort = {.samples = 10, .repetitions = 100, .budget_ms = 100};
static long isolated;

static const struct benchmark pallas = {
    .name = "pallas",
    .format = 1,
    .summary = "Times MPI operations. The tests are PingPong, PingPing, Sendrecv, Exchange,\n"
               "Barrier, Bcast, Reduce, Allreduce, Allgather, Alltoall and Streaming; the\n"
               "default is all.",
    .operands = "[test ...]",
    .settings =
        (const struct setting[]){
            {"max-bytes", &max_bytes, 0, KIBI *MEBI, "the largest message"},
            {"step", &step, 2, MEBI, "factor between sizes, which begin 0, 1"},
            EFFORT_SETTINGS(effort),
            {"isolated", &isolated, 0, 1, "1 for a barrier after each collective, and one root"},
            {0},
        },
};

/* Whether no repetition may overlap the next, as is the default of Intel's later versions. */
static bool is_isolated(const struct pattern *pattern)
{
    return isolated && pattern->payload != PAYLOAD_NONE && !pattern->messages;
}

static void check(const struct pattern *pattern, const struct group *group, long turn)
{
    if (pattern->arrived && !pattern->arrived(group, is_isolated(pattern) ? 0 : turn))
        benchmark_fail("%s of %d bytes delivered wrong data", pattern->name, group->bytes);
}

static double repeat_isolated(const struct pattern *pattern, const struct group *group, long count)
{
    double seconds = 0;
    for (long done = 0; done < count; done++) {
        double start = MPI_Wtime();
        pattern->run(group, 0);
        seconds += MPI_Wtime() - start;
        MPI_Barrier(group->comm);
    }
    return seconds / (double)count;
}

/* Runs `count` repetitions from `turn` on, and returns the mean time of one in seconds. */
static double repeat(const struct pattern *pattern, const struct group *group, long turn,
                     long count)
{
    for (int done = 0; done < BARRIERS; done++)
        MPI_Barrier(group->comm);
    if (is_isolated(pattern))
        return repeat_isolated(pattern, group, count);
    double start = MPI_Wtime();
    for (long done = 0; done < count; done++)
        pattern->run(group, turn + done);
    return (MPI_Wtime() - start) / (double)count;
}

/*
 * Runs the pattern once to warm it up and check it, and a few times to learn its cost. Returns
 * the repetitions that a sample can afford, on which all ranks agree.
 */
static long rehearse(const struct pattern *pattern, const struct group *group)
{
    pattern_fill(pattern, group);
    pattern_clear(pattern, group);
    pattern->run(group, 0);
    check(pattern, group, 0);

    /* Each message of a stream counts as a repetition, and a single window needs no pilot. */
    struct effort turns = effort;
    if (pattern->stream)
        turns.repetitions = (effort.repetitions - 1) / STREAM_WINDOW + 1;
    bool needs_pilot = !pattern->stream || turns.repetitions > 1;
    double seconds = needs_pilot ? repeat(pattern, group, 1, PILOT_TURNS) : 0;
    pattern_clear(pattern, group);
    return rounds_affordable(group->comm, &turns, seconds * US_PER_SECOND);
}

static void print_timing(const struct pattern *pattern, const struct group *group, long repetitions,
                         const struct samples *microseconds)
{
    printf("timing test=%s ranks=%d", pattern->name, group->size);
    if (pattern->pair)
        printf(" path=%s", benchmark_same_node(0, 1) ? "within" : "between");
    if (pattern->payload != PAYLOAD_NONE)
        printf(" bytes=%d", group->bytes);
    printf(" repetitions=%ld", pattern->stream ? repetitions * STREAM_WINDOW : repetitions);
    if (pattern->messages)
        printf(" mb_per_s=%.6g",
               (double)pattern->messages * group->bytes / samples_median(microseconds));
    samples_print(microseconds, "us");
}

/* Measures one size. A sample is the mean of its repetitions, on the rank that took longest. */
static void measure(const struct pattern *pattern, const struct group *group)
{
    long repetitions = rehearse(pattern, group);
    double scale = pattern->round_trip ? US_PER_SECOND / 2 : US_PER_SECOND;
    if (pattern->stream)
        scale /= STREAM_WINDOW;
    double own[SAMPLES_MAX];
    for (long sample = 0; sample < effort.samples; sample++)
        own[sample] = scale * repeat(pattern, group, sample * repetitions, repetitions);

    /* No rank starts its check while another is still being timed. */
    struct samples slowest = {.count = (int)effort.samples};
    MPI_Allreduce(own, slowest.values, slowest.count, MPI_DOUBLE, MPI_MAX, group->comm);
    check(pattern, group, effort.samples * repetitions - 1);
    if (group->rank == 0)
        print_timing(pattern, group, repetitions, &slowest);
}

static void sweep(const struct pattern *pattern, struct group group)
{
    long largest = pattern->payload == PAYLOAD_NONE ? 0 : max_bytes;
    for (long bytes = 0; bytes <= largest; bytes = bytes ? bytes * step : 1) {
        if (pattern->payload == PAYLOAD_FLOATS && bytes % sizeof(float) != 0)
            continue;
        group.bytes = (int)bytes;
        measure(pattern, &group);
    }
}

/* Runs a pattern on the ranks that it needs. The others wait. */
static void run_test(const struct pattern *pattern, MPI_Comm pair)
{
    struct group group = {
        .comm = pattern->pair ? pair : MPI_COMM_WORLD,
        .rank = world_rank,
        .size = pattern->pair ? 2 : world_size,
    };
    size_t largest = pattern->payload == PAYLOAD_NONE ? 0 : max_bytes;
    group.send = benchmark_allocate(blocks_bytes(pattern->sent, group.size, largest));
    group.receive = benchmark_allocate(blocks_bytes(pattern->received, group.size, largest));
    if (group.comm != MPI_COMM_NULL)
        sweep(pattern, group);
    fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    free(group.send);
    free(group.receive);
}

int main(int argc, char **argv)
{
    char **operands = benchmark_start(&pallas, argc, argv);
    unsigned chosen = CHOICE_TAKE(operands, patterns);
    choice_finish(operands);
    if (world_size < 2)
        benchmark_refuse("needs at least 2 ranks");

    MPI_Comm pair = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank < 2 ? 0 : MPI_UNDEFINED, world_rank, &pair);
    benchmark_print_header();
    for (unsigned index = 0; patterns[index].name; index++)
        if (choice_has(chosen, index))
            run_test(&patterns[index], pair);
    if (pair != MPI_COMM_NULL)
        MPI_Comm_free(&pair);
    return benchmark_finish();
}
