/* The cost of a trap, an interrupt and a first touch, by the same methods on any kernel. */
#include <mpi.h>
#include <stdio.h>

#include "common/benchmark.h"
#include "common/cores.h"
#include "common/timer.h"
#include "probes.h"

#define CALIBRATION_NS    (5 * NS_PER_MS)
#define LEAST_TOUCH_BYTES (4 * KIBI)

static long sample_count = 11;
static long calls = 1000;
static long touch_bytes = 8 * MEBI;
static long messages = 0;

static const struct benchmark oscost = {
    .name = "oscost",
    .format = 1,
    .summary = "Measures what a system call, an interrupt and new memory cost a rank.",
    .settings =
        (const struct setting[]){
            {"samples", &sample_count, 1, SAMPLES_MAX, "samples of each cost"},
            {"calls", &calls, 1, 64 * MEBI, "system calls in a sample"},
            {"touch-bytes", &touch_bytes, LEAST_TOUCH_BYTES, KIBI *MEBI, "new memory for a sample"},
            {"messages", &messages, 0, SAMPLES_MAX,
             "time the interrupts of this many, sent to each rank of the first node"},
            {0},
        },
};

/* Prints the samples of the rank whose median is highest, if any has some. Collective. */
static void print_worst(const char *probe, struct samples samples)
{
    struct {
        double median;
        int rank;
    } worst = {samples.count ? samples_median(&samples) : -1, world_rank};
    int core = current_core();
    MPI_Allreduce(MPI_IN_PLACE, &worst, 1, MPI_DOUBLE_INT, MPI_MAXLOC, MPI_COMM_WORLD);
    MPI_Bcast(&core, 1, MPI_INT, worst.rank, MPI_COMM_WORLD);
    MPI_Bcast(&samples, sizeof samples, MPI_BYTE, worst.rank, MPI_COMM_WORLD);
    if (world_rank == 0 && samples.count) {
        printf("cost probe=%s rank=%d core=%d", probe, worst.rank, core);
        samples_print(&samples, "ns");
    } else if (world_rank == 0) {
        fprintf(stderr, "oscost: no figure for %s: none came while a rank watched\n", probe);
    }
}

/* Every probe runs before anything is printed, so that no output disturbs one. */
int main(int argc, char **argv)
{
    benchmark_start(&oscost, argc, argv);
    const struct instant start = timer_instant();
    timer_spin(CALIBRATION_NS);
    const double rate = timer_rate_since(start);

    const struct samples interrupt =
        messages ? probe_interrupt((int)messages, rate) : (struct samples){0};
    MPI_Barrier(MPI_COMM_WORLD);
    const struct samples trap = probe_trap((int)sample_count, calls);
    MPI_Barrier(MPI_COMM_WORLD);
    const struct samples timer_signal = probe_timer_signal((int)sample_count, rate);
    MPI_Barrier(MPI_COMM_WORLD);
    const struct touch_costs touch = probe_first_touch((int)sample_count, touch_bytes);

    benchmark_print_header();
    print_worst("null-trap", trap);
    if (messages)
        print_worst("interrupt", interrupt);
    print_worst("timer-signal", timer_signal);
    print_worst("mapping", touch.mapping);
    print_worst("first-touch", touch.whole);
    return benchmark_finish();
}
