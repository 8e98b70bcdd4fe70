/*
 * Operating-system noise. Each rank reads the cycle counter in a tight loop; a gap above the
 * threshold is a detour, time in which the core did something else.
 */
#include <inttypes.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/benchmark.h"
#include "common/cores.h"
#include "common/timer.h"
#include "common/traffic.h"

#define CALIBRATION_NS  (5 * NS_PER_MS)
#define REHEARSAL_NS    NS_PER_MS
#define QUIET_FRACTION  10   /* the pauses around the loop last a tenth as long as it does */
#define RATE_TOLERANCE  0.02 /* between the counter's rate before the loop and during it */
#define MAX_DURATION_MS 3600000
#define MAX_MESSAGES    1000

static long duration_ms = 1000;
static long threshold_ns = 1000;
static long capacity = 64 * KIBI;
static long messages = 0;

static const struct benchmark selfish = {
    .name = "selfish",
    .format = 1,
    .summary = "Records every detour that each rank's core takes from a tight loop.",
    .settings =
        (const struct setting[]){
            {"duration-ms", &duration_ms, 1, MAX_DURATION_MS, "length of the loop"},
            {"threshold-ns", &threshold_ns, 1, NS_PER_SECOND, "a longer gap is a detour"},
            {"capacity", &capacity, 1, 64 * MEBI, "detours that each rank's trace holds"},
            {"messages", &messages, 0, MAX_MESSAGES,
             "measure the first node alone, while others send this many to each of its ranks"},
            {0},
        },
};

/* Times are in the ticks of the rank that measured them. */
struct detour {
    uint64_t start; /* since the loop began */
    uint64_t length;
};

struct tally {
    double ticks_per_ns;
    uint64_t threshold;
    uint64_t elapsed;
    uint64_t turns;
    uint64_t detours; /* counts on when the trace is full, as does the next */
    uint64_t lost;
    uint64_t widest; /* of all gaps, however small */
    long interrupts;
    long arrived;
    int core;
    bool measured;
};

static uint64_t recorded(const struct tally *tally)
{
    return tally->detours < (uint64_t)capacity ? tally->detours : (uint64_t)capacity;
}

/* Never inlined, so that a rehearsal warms the very code that is timed. */
static __attribute__((noinline)) struct tally run_loop(struct detour *trace, uint64_t duration,
                                                       uint64_t threshold)
{
    struct tally tally = {.threshold = threshold};
    const uint64_t start = timer_ticks();
    while (tally.elapsed < duration) {
        uint64_t gap = timer_ticks() - start - tally.elapsed;
        if (gap > tally.threshold) {
            if (tally.detours < (uint64_t)capacity)
                trace[tally.detours] = (struct detour){.start = tally.elapsed, .length = gap};
            tally.detours++;
            tally.lost += gap;
        }
        if (gap > tally.widest)
            tally.widest = gap;
        tally.elapsed += gap;
        tally.turns++;
    }
    return tally;
}

/* The pauses around the loop keep the barriers' messages from a rank that is early or late. */
static uint64_t pause_ns(void)
{
    return duration_ms * NS_PER_MS / QUIET_FRACTION;
}

static uint64_t calibration_ns(void)
{
    return pause_ns() > CALIBRATION_NS ? pause_ns() : CALIBRATION_NS;
}

static struct tally measure(struct detour *trace, int core)
{
    struct instant calibration = timer_instant();
    timer_spin(calibration_ns());
    double rate = timer_rate_since(calibration);

    uint64_t duration = (uint64_t)((double)(duration_ms * NS_PER_MS) * rate);
    uint64_t threshold = (uint64_t)((double)threshold_ns * rate);
    run_loop(trace, (uint64_t)(REHEARSAL_NS * rate), threshold);

    struct instant start = timer_instant();
    long before = core_interrupts(core);
    struct tally tally = run_loop(trace, duration, threshold);
    long after = core_interrupts(core);
    double drift = timer_rate_since(start) / rate - 1;

    if (drift > RATE_TOLERANCE || drift < -RATE_TOLERANCE)
        benchmark_fail("the cycle counter does not keep step with the clock");
    bool counted = before != CORES_UNKNOWN && after != CORES_UNKNOWN && current_core() == core;
    tally.interrupts = counted ? after - before : CORES_UNKNOWN;
    tally.core = core;
    tally.ticks_per_ns = rate;
    tally.measured = true;
    return tally;
}

/* All ranks start together. Each runs the loop, or else sends to those that do. */
static struct tally take_part(struct detour *trace, const struct traffic *traffic)
{
    struct tally tally = {0};
    int core = current_core();
    core_interrupts(core); /* the first reading faults its code and buffers in */

    MPI_Barrier(MPI_COMM_WORLD);
    if (traffic->sends) {
        const uint64_t start_ns = timer_ns() + calibration_ns() + REHEARSAL_NS;
        timer_sleep_until(start_ns);
        traffic_send(traffic, duration_ms * NS_PER_MS);
        timer_sleep_until(start_ns + duration_ms * NS_PER_MS);
    } else {
        tally = measure(trace, core);
        tally.arrived = traffic_arrived(traffic);
    }
    timer_spin(pause_ns());
    MPI_Barrier(MPI_COMM_WORLD);
    return tally;
}

/* The detours must lie in order within the loop, and add up to the time that was lost. */
static bool is_consistent(const struct tally *tally, const struct detour *trace)
{
    uint64_t end = 0;
    uint64_t lost = 0;
    for (uint64_t index = 0; index < recorded(tally); index++) {
        if (trace[index].start < end || trace[index].length <= tally->threshold)
            return false;
        end = trace[index].start + trace[index].length;
        lost += trace[index].length;
    }
    bool full = recorded(tally) < tally->detours;
    bool ran_backwards = tally->widest > INT64_MAX;
    return !ran_backwards && end <= tally->elapsed &&
           (full ? lost < tally->lost : lost == tally->lost);
}

static double in_ns(const struct tally *tally, uint64_t ticks)
{
    return (double)ticks / tally->ticks_per_ns;
}

static void print_rank(int rank, const struct tally *tally, const struct detour *trace)
{
    uint64_t undisturbed = tally->turns - tally->detours;
    double turn_ns =
        undisturbed ? in_ns(tally, tally->elapsed - tally->lost) / (double)undisturbed : 0;
    printf("noise rank=%d core=%d elapsed_ns=%.0f loop_ns=%.2f detours=%" PRIu64
           " lost_ns=%.0f longest_ns=%.0f widest_ns=%.0f full=%d",
           rank, tally->core, in_ns(tally, tally->elapsed), turn_ns, tally->detours,
           in_ns(tally, tally->lost), tally->detours ? in_ns(tally, tally->widest) : 0,
           in_ns(tally, tally->widest), recorded(tally) < tally->detours);
    if (tally->interrupts != CORES_UNKNOWN)
        printf(" interrupts=%ld", tally->interrupts);
    if (messages)
        printf(" arrived=%ld", tally->arrived);
    printf("\n");
    for (uint64_t index = 0; index < recorded(tally); index++)
        printf("detour rank=%d start_ns=%.0f length_ns=%.0f\n", rank,
               in_ns(tally, trace[index].start), in_ns(tally, trace[index].length));
}

/* Rank 0 prints its own trace, and then takes each other rank's into the same buffer. */
static void print_all(struct tally tally, struct detour *trace)
{
    for (int rank = 0; rank < world_size; rank++) {
        if (rank > 0) {
            MPI_Recv(&tally, sizeof tally, MPI_BYTE, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            MPI_Recv(trace, (int)(capacity * sizeof *trace), MPI_BYTE, rank, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        }
        if (!tally.measured)
            continue;
        if (!is_consistent(&tally, trace))
            benchmark_fail("the trace of rank %d does not add up", rank);
        print_rank(rank, &tally, trace);
    }
}

int main(int argc, char **argv)
{
    benchmark_start(&selfish, argc, argv);
    struct detour *trace = benchmark_allocate(capacity * sizeof *trace);
    struct traffic traffic = traffic_prepare(messages);
    struct tally tally = take_part(trace, &traffic);
    traffic_finish(&traffic);

    benchmark_print_header();
    if (world_rank == 0) {
        print_all(tally, trace);
    } else {
        MPI_Ssend(&tally, sizeof tally, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
        MPI_Send(trace, (int)(recorded(&tally) * sizeof *trace), MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    }
    free(trace);
    return benchmark_finish();
}
