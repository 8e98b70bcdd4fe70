#include "timeline.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/benchmark.h"
#include "common/timer.h"

#define MAX_EVENTS 20000

struct event {
    enum {
        WORK,
        ALLREDUCE,
        HALO,
        WAVE
    } kind;
    int bytes;
    int axes, axis, is_periodic; /* of a halo */
    int wind[2];                 /* of a wave: 1 or -1 along X and Y */
};

int timeline_is_wanted;

static struct event *events; /* NULL outside the timed steps */
static double *work_ticks;
static long count;
static uint64_t resumed, worked;
static struct instant started;

void timeline_pause(void)
{
    if (events)
        worked += timer_ticks() - resumed;
}

void timeline_resume(void)
{
    if (events)
        resumed = timer_ticks();
}

static void note(struct event event)
{
    if (!events)
        return;
    timeline_pause();
    if (count < MAX_EVENTS) {
        events[count] = event;
        work_ticks[count] = (double)worked;
    }
    count++;
    worked = 0;
    timeline_resume();
}

void timeline_work(void)
{
    note((struct event){.kind = WORK});
}

void timeline_allreduce(long bytes)
{
    note((struct event){.kind = ALLREDUCE, .bytes = (int)bytes});
}

void timeline_halo(const struct grid *grid, int axis, long bytes)
{
    note((struct event){HALO, (int)bytes, grid->plan.axes, axis, grid->plan.is_periodic, {0}});
}

void timeline_wave(const int upwind[AXES], long bytes)
{
    note((struct event){.kind = WAVE,
                        .bytes = (int)bytes,
                        .wind = {upwind[X] == LOW ? 1 : -1, upwind[Y] == LOW ? 1 : -1}});
}

void timeline_start(void)
{
    if (!timeline_is_wanted)
        return;
    work_ticks = benchmark_allocate(MAX_EVENTS * sizeof *work_ticks);
    events = benchmark_allocate(MAX_EVENTS * sizeof *events);
    started = timer_instant();
}

static void print(const struct event *event, double work_ns)
{
    static const char *const kinds[] = {"work", "allreduce", "halo", "wave"};
    printf("event kind=%s work_ns=%.1f bytes=%d", kinds[event->kind], work_ns, event->bytes);
    if (event->kind == HALO)
        printf(" axes=%d axis=%d periodic=%d", event->axes, event->axis, event->is_periodic);
    if (event->kind == WAVE)
        printf(" wind=%d,%d", event->wind[X], event->wind[Y]);
    printf("\n");
}

void timeline_finish(void)
{
    if (!events)
        return;
    const double rate = timer_rate_since(started);
    if (count > MAX_EVENTS)
        benchmark_refuse("the timeline has %ld events, and holds %d; ask for fewer steps", count,
                         MAX_EVENTS);
    MPI_Allreduce(MPI_IN_PLACE, work_ticks, (int)count, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
    if (world_rank == 0)
        printf("timeline events=%ld\n", count);
    for (long each = 0; each < count && world_rank == 0; each++)
        print(&events[each], work_ticks[each] / rate);
    free(events);
    free(work_ticks);
    events = NULL;
}
