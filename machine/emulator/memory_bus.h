/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/*
 * A node's one memory bus, shared equally among the cores that are using it. Cores take turns, so
 * their transfers do not come in order of time and cannot simply queue. Instead each is stretched
 * by how much the other cores used the bus in the span of time just before. Times are picoseconds.
 */
#ifndef LOCKSTEP_MEMORY_BUS_H
#define LOCKSTEP_MEMORY_BUS_H

#include <stdint.h>

#define MEMORY_BUS_CORES 32

struct memory_bus {
    int64_t line_ps; /* a transfer, when the bus is idle */
    int64_t span_ps; /* well above any transfer, and the most by which the cores' times differ */
    int cores;
    struct bus_use {
        int64_t span; /* its number, counted from time 0 */
        int64_t busy_ps;
    } uses[MEMORY_BUS_CORES][4]; /* each core's last spans */
};

/* Moves a line for a core, and returns how long that takes. */
int64_t memory_bus_transfer(struct memory_bus *bus, int core, int64_t now);

#endif
