/*
 * What the exact clock asks of yod: to keep the host's speed out of the job, to own up when it
 * could not, and to say how long the job took. By the wall clock, none of this does anything.
 */
#ifndef YOD_SIMULATION_H
#define YOD_SIMULATION_H

#include <p3/system.h>
#include <stdbool.h>

#include "os/yod/call.h"

#define SIMULATION_SIGNALED "yod was sent a signal"
#define SIMULATION_DEADLINE "yod ended the job at a deadline in real time"

/* The wall clock when zeroed. */
struct simulation {
    bool exact;
    int signal_fd;            /* when it is readable, a hold ends */
    milliseconds time_limit;  /* and so it does at this time, unless that is 0 */
    const char *unrepeatable; /* the first way in which the host got into the job, or NULL */
    bool started, ended;
    struct ptl_clock_reading start, end;
};

static inline bool simulation_is_repeatable(const struct simulation *simulation)
{
    return simulation->exact && !simulation->unrepeatable;
}

static inline void simulation_spoil(struct simulation *simulation, const char *cause)
{
    if (simulation_is_repeatable(simulation))
        simulation->unrepeatable = cause;
}

/* Like call_perform, but while the job is repeatable, a wait for the host takes no time. */
int64_t simulation_perform(struct simulation *simulation, struct call *call);

/* Simulated nanoseconds, or 0 if there are none to be had. */
uint64_t simulation_now(const struct simulation *simulation);

void simulation_note_start(struct simulation *simulation);
void simulation_note_end(struct simulation *simulation);

/* Prints the closing line, if the job's time is known. */
void simulation_report(const struct simulation *simulation, const char *model, uint64_t seed);

#endif
