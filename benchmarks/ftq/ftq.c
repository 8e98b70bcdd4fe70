/*
 * Fixed time quanta: every rank counts the work that it gets done in each of many equal intervals.
 * Their ends are fixed beforehand, so the counts are evenly spaced and have a power spectrum.
 */
#include "common/benchmark.h"
#include "common/series.h"
#include "common/timer.h"
#include "common/work.h"

static long interval_ns = 100000;
static long intervals = 10000;
static long unit_steps = 32;

static const struct benchmark ftq = {
    .name = "ftq",
    .format = 1,
    .summary = "Counts the units of work that each rank does in fixed intervals.",
    .settings =
        (const struct setting[]){
            {"interval-ns", &interval_ns, 1000, NS_PER_SECOND, "length of an interval"},
            {"intervals", &intervals, 2, SERIES_MAX, "their number"},
            {"steps", &unit_steps, 1, MEBI, "multiplications in a unit of work"},
            {0},
        },
};

/* An interval that a detour covers whole gets a count of 0. */
static __attribute__((noinline)) void count_work(uint64_t *counts, long count, double ticks_per_ns)
{
    const double interval_ticks = (double)interval_ns * ticks_per_ns;
    const long steps = unit_steps;
    const uint64_t start = timer_ticks();
    uint64_t state = 0;
    for (long index = 0; index < count; index++) {
        const uint64_t end = (uint64_t)((double)(index + 1) * interval_ticks);
        uint64_t units = 0;
        for (; timer_ticks() - start < end; units++)
            state = work_do(state, steps);
        counts[index] = units;
    }

    uint64_t total = 0;
    for (long index = 0; index < count; index++)
        total += counts[index];
    if (state != work_result(total * steps))
        benchmark_fail("the counts do not add up to the work that was done");
}

int main(int argc, char **argv)
{
    benchmark_start(&ftq, argc, argv);
    series_run(count_work, intervals, "counts");
    return benchmark_finish();
}
