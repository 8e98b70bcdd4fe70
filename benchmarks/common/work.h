/* Work that touches no memory, that no compiler can shorten, and whose result proves its amount. */
#ifndef BENCHMARKS_WORK_H
#define BENCHMARKS_WORK_H

#include <stdint.h>

/* A step is one of Knuth's linear congruential generator, whose period is 2^64. */
#define WORK_MULTIPLIER 6364136223846793005ULL
#define WORK_INCREMENT  1442695040888963407ULL

static inline uint64_t work_do(uint64_t state, long steps)
{
    for (; steps > 0; steps--) {
        state = state * WORK_MULTIPLIER + WORK_INCREMENT;
        __asm__ volatile("" : "+r"(state));
    }
    return state;
}

/* What work_do(0, steps) gives, found by doubling. */
static inline uint64_t work_result(uint64_t steps)
{
    uint64_t state = 0;
    for (uint64_t multiplier = WORK_MULTIPLIER, increment = WORK_INCREMENT; steps; steps >>= 1) {
        if (steps & 1)
            state = state * multiplier + increment;
        increment *= multiplier + 1;
        multiplier *= multiplier;
    }
    return state;
}

#endif
