/* The fabric's event loop: it sleeps until a descriptor is ready or a deadline passes. */
#ifndef MACHINE_FABRIC_WATCH_H
#define MACHINE_FABRIC_WATCH_H

#include <stdbool.h>
#include <stdint.h>

struct watch {
    int fd;
    void (*ready)(void *owner);
    void *owner;
};

/* Starts watching for epoll's `events`, or changes them. Closing the descriptor stops it. */
void watch_for(struct watch *watch, uint32_t events);

/* Calls those that are ready, waiting up to `timeout_ns` for one; for ever if it is negative. */
bool watch_wait(int64_t timeout_ns); /* false if the time ran out */

/* Real time, in nanoseconds. */
int64_t wall_clock(void);

#endif
