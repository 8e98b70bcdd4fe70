/* Linux's clocks, read from the cycle counter. The personality and its vDSO share this. */
#ifndef PERSONALITY_CLOCK_H
#define PERSONALITY_CLOCK_H

#include "os/include/rank.h"
#include "os/lib/runtime.h"

#include <sys/time.h>
#include <time.h>

/* What to add to the time since boot to get a clock's time. False if there is no such clock. */
static inline bool clock_offset(clockid_t clock, uint64_t *offset)
{
    switch (clock) {
    case CLOCK_REALTIME:
    case CLOCK_REALTIME_COARSE:
        *offset = RANK_START->boot_time_ns;
        return true;
    case CLOCK_MONOTONIC:
    case CLOCK_MONOTONIC_RAW:
    case CLOCK_MONOTONIC_COARSE:
    case CLOCK_BOOTTIME:
        *offset = 0;
        return true;
    case CLOCK_PROCESS_CPUTIME_ID: /* a rank has its core from its start, asleep or not */
    case CLOCK_THREAD_CPUTIME_ID:
        *offset = -RANK_START->start_ns;
        return true;
    default:
        return false;
    }
}

static inline struct timespec timespec_of(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}

static inline bool read_clock(clockid_t clock, struct timespec *time)
{
    uint64_t offset;

    if (!clock_offset(clock, &offset))
        return false;
    __asm__ volatile("lfence"); /* what came before is over before the counter is read */
    *time = timespec_of(qk_scale(read_cycles(), RANK_START->clock.ns_per_cycle) + offset);
    return true;
}

static inline struct timeval read_clock_coarsely(clockid_t clock)
{
    struct timespec now = {0};

    read_clock(clock, &now);
    return (struct timeval){now.tv_sec, now.tv_nsec / 1000};
}

#endif
