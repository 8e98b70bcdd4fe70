/* Fixed work quanta: every rank times the same work over and over, with no gap in between. */
#include "common/benchmark.h"
#include "common/series.h"
#include "common/timer.h"
#include "common/work.h"

static long quantum_steps = 64 * KIBI;
static long quanta = 10000;

static const struct benchmark fwq = {
    .name = "fwq",
    .format = 1,
    .summary = "Times a fixed amount of work on each rank, many times over.",
    .settings =
        (const struct setting[]){
            {"steps", &quantum_steps, 1, KIBI *MEBI, "multiplications in a quantum of work"},
            {"quanta", &quanta, 2, SERIES_MAX, "their number"},
            {0},
        },
};

static __attribute__((noinline)) void time_work(uint64_t *times, long count, double ticks_per_ns)
{
    const long steps = quantum_steps;
    uint64_t state = 0;
    uint64_t before = timer_ticks();
    for (long index = 0; index < count; index++) {
        state = work_do(state, steps);
        const uint64_t after = timer_ticks();
        times[index] = after - before;
        before = after;
    }

    if (state != work_result((uint64_t)count * steps))
        benchmark_fail("the work gave a wrong result");
    for (long index = 0; index < count; index++) {
        if (times[index] > INT64_MAX)
            benchmark_fail("the cycle counter ran backwards");
        times[index] = (uint64_t)((double)times[index] / ticks_per_ns);
    }
}

int main(int argc, char **argv)
{
    benchmark_start(&fwq, argc, argv);
    series_run(time_work, quanta, "times_ns");
    return benchmark_finish();
}
