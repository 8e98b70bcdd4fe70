/* What a core does at set times, besides wake its threads. */
#ifndef QK_TIMER_H
#define QK_TIMER_H

#include "os/include/qk.h"

#define TIMER_ALARM QK_NOISE_SOURCES  /* the timers before it are the noise */
#define TIMER_NIC   (TIMER_ALARM + 1) /* the firmware's, on Ethernet, and no process's */
#define TIMERS      (TIMER_NIC + 1)

struct core;

/* Times are in cycles. */
struct timer {
    uint64_t due;      /* 0 if it is not set */
    uint64_t period;   /* 0 if it goes off only once */
    uint64_t duration; /* for which it keeps the core */
    uint64_t bits;     /* that it posts to the process whose first core this is */
};

void timer_set(struct core *core, unsigned number, struct timer timer);

/* Returns once any timer that has just expired has made its post. */
void timer_await(struct core *core);

/* When the next is due, or NEVER. The caller holds the core's lock. */
uint64_t timers_next(const struct core *core);

/* On the core's own timer interrupt. */
void timers_expire(struct core *core);

#endif
