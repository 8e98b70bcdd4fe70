/* A cycle counter that is cheap enough for a tight loop, and the clock that calibrates it. */
#ifndef BENCHMARKS_TIMER_H
#define BENCHMARKS_TIMER_H

#include <stdint.h>

#define NS_PER_SECOND 1000000000L
#define NS_PER_MS     1000000L

/* The counter and the monotonic clock at one moment. */
struct instant {
    uint64_t ticks;
    uint64_t ns;
};

uint64_t timer_ns(void);

static inline uint64_t timer_ticks(void)
{
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    return timer_ns();
#endif
}

struct instant timer_instant(void);

/* The counter's rate since `start`, in ticks a nanosecond. */
double timer_rate_since(struct instant start);

/* Keeps the core busy for `ns`, so that the kernel has no reason to run. */
void timer_spin(uint64_t ns);

/* Sleeps until timer_ns() reaches `ns`. */
void timer_sleep_until(uint64_t ns);

#endif
