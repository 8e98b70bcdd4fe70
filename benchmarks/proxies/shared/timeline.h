/*
 * With --timeline on, the timed steps as `cnw project` replays them: each stretch of work, and the
 * communication that ends it. Every rank must note the same events, whatever neighbours it has.
 */
#ifndef PROXIES_TIMELINE_H
#define PROXIES_TIMELINE_H

#include <stdbool.h>

#include "grid.h"

extern int timeline_is_wanted;

#define TIMELINE_SELECTION                                                                         \
    {"timeline", &timeline_is_wanted, "off|on", "print the steps' work and messages in order"}

/* The time of a call of MPI is not work. */
#define COMMUNICATE(call)                                                                          \
    do {                                                                                           \
        timeline_pause();                                                                          \
        call;                                                                                      \
        timeline_resume();                                                                         \
    } while (0)

void timeline_pause(void);
void timeline_resume(void);

/* Each ends a stretch of work. A wave's work lies between its receives and its sends. */
void timeline_work(void);
void timeline_allreduce(long bytes);
void timeline_halo(const struct grid *grid, int axis, long bytes);
void timeline_wave(const int upwind[AXES], long bytes);

void timeline_start(void);

/* Prints the least time that any rank took for each stretch, which is free of noise. Collective. */
void timeline_finish(void);

#endif
