#include "proxy.h"

#include <math.h>
#include <mpi.h>
#include <stdio.h>

#include "common/timer.h"
#include "timeline.h"

#define MAX_PHASES    8
#define STRONG_BLOCKS 4

enum {
    TEST,
    EMULATED,
    HARDWARE
};
enum {
    WEAK,
    STRONG
};

struct proxy_options proxy = {.size = EMULATED};

static const char *const *phase_names;
static int current_phase;
static uint64_t phase_began;
static double spent[MAX_PHASES], slowest[MAX_PHASES];
static double total_seconds;
static size_t working_set;

void proxy_start(const struct benchmark *benchmark, const char *const *phases, int argc,
                 char **argv)
{
    benchmark_start(benchmark, argc, argv);
    phase_names = phases;
    if (proxy.scaling == WEAK && proxy.blocks)
        benchmark_refuse("--blocks needs --scaling strong");
    if (!proxy.blocks)
        proxy.blocks = proxy.scaling == WEAK ? world_size : STRONG_BLOCKS;
}

void proxy_default(long *setting, long test, long emulated, long hardware)
{
    if (!*setting)
        *setting = proxy.size == TEST ? test : proxy.size == EMULATED ? emulated : hardware;
}

int proxy_enter(int phase)
{
    const uint64_t now = timer_ns();
    const int before = current_phase;
    spent[before] += (double)(now - phase_began) / NS_PER_SECOND;
    phase_began = now;
    current_phase = phase;
    return before;
}

static void print_times(double elapsed)
{
    double sums[MAX_PHASES];
    total_seconds = largest_of_ranks(elapsed);
    MPI_Allreduce(spent, slowest, MAX_PHASES, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    MPI_Allreduce(spent, sums, MAX_PHASES, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (world_rank != 0)
        return;
    printf("total seconds=%.9f\n", total_seconds);
    for (int phase = 0; phase_names[phase]; phase++)
        printf("phase name=%s seconds=%.9f mean_seconds=%.9f\n", phase_names[phase], slowest[phase],
               sums[phase] / world_size);
}

void proxy_time(void (*step)(void *state), void *state)
{
    working_set = memory_in_use();
    timeline_start();
    fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Pcontrol(1);
    proxy_enter(0);
    const uint64_t began = phase_began;
    for (int phase = 0; phase < MAX_PHASES; phase++)
        spent[phase] = 0;
    timeline_resume();
    for (long done = 0; done < proxy.steps; done++)
        step(state);
    timeline_work();
    proxy_enter(0);
    MPI_Pcontrol(0);
    print_times((double)(phase_began - began) / NS_PER_SECOND);
    timeline_finish();
}

double proxy_seconds(void)
{
    return total_seconds;
}

double proxy_phase_seconds(int phase)
{
    return slowest[phase];
}

void proxy_print_rate(const char *phase, double value, const char *unit)
{
    if (world_rank == 0)
        printf("merit name=rate phase=%s value=%.7g unit=%s better=higher\n", phase, value, unit);
}

/* As the applications' authors reckon it: one rank's time for one item of its own share. */
void proxy_print_grind_time(const char *phase, double seconds, double items)
{
    if (world_rank == 0)
        printf("merit name=grind_time phase=%s value=%.7g unit=ns better=lower\n", phase,
               seconds * NS_PER_SECOND * world_size / items);
}

int proxy_finish(struct signature signature)
{
    const double sends = largest_of_ranks(signature.sends);
    const double collectives = largest_of_ranks(signature.collectives);
    const double least_bytes = largest_of_ranks(signature.message_bytes);
    const double most_bytes = fmax(least_bytes, largest_of_ranks(signature.most_message_bytes));
    const double memory = largest_of_ranks(working_set);
    if (world_rank == 0)
        printf("signature sends=%.9g collectives=%.9g message_bytes=%.0f,%.0f "
               "working_set_bytes=%.0f\n",
               sends, collectives, least_bytes, most_bytes, memory);
    return benchmark_finish();
}
