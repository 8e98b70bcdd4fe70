/* What a kernel's basic services cost a process. Each probe gives samples in nanoseconds. */
#ifndef BENCHMARKS_PROBES_H
#define BENCHMARKS_PROBES_H

#include "common/samples.h"

/* A system call that does nothing. A sample is the mean of `calls`. */
struct samples probe_trap(int count, long calls);

/* The time that a timer's interrupt, and its delivery to an empty handler, take from a loop. */
struct samples probe_timer_signal(int count, double ticks_per_ns);

/*
 * The time that a message takes from a loop in which it lands. Only the ranks of the first node
 * get samples, and only of the messages that land with no call of MPI. Collective.
 */
struct samples probe_interrupt(int count, double ticks_per_ns);

/* Both are for each 4 KB. */
struct touch_costs {
    struct samples mapping;
    struct samples whole; /* mapping and touching */
};

/* Maps `bytes` of new memory for each sample, and writes to every 4 KB of it. Collective. */
struct touch_costs probe_first_touch(int count, long bytes);

#endif
