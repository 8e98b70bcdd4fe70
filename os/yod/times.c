#include "os/yod/times.h"

#include <stdlib.h>

#include "os/yod/drift.h"
#include "os/yod/support.h"

void times_note(struct times *times, const struct simulation *simulation, enum moment moment)
{
    uint64_t now_ns = simulation->exact ? simulation_now(simulation) : drift_now();
    times->latest = moment;
    for (; moment < MOMENTS; moment++)
        times->ns[moment] = now_ns;
}

static double milliseconds_after(const struct times *times, enum moment moment)
{
    return (double)(times->ns[moment + 1] - times->ns[moment]) / NANOSECONDS_PER_MILLISECOND;
}

void times_report(const struct times *times)
{
    char *line = text_of(
        "load %.6f ms, start-up %.6f ms, run %.6f ms, exit %.6f ms",
        milliseconds_after(times, MOMENT_OFFERED), milliseconds_after(times, MOMENT_STARTED),
        milliseconds_after(times, MOMENT_ACQUAINTED), milliseconds_after(times, MOMENT_FINALIZED));
    complain(line);
    free(line);
}
