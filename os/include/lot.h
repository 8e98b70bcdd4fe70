/* Numbers drawn by lot, the same from the same seed. This is SplitMix64. */
#ifndef OS_LOT_H
#define OS_LOT_H

#include <stdint.h>

/* Words that differ little give words that look unrelated. */
static inline uint64_t scramble(uint64_t word)
{
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    return word ^ word >> 31;
}

static inline uint64_t draw(uint64_t *state)
{
    return scramble(*state += 0x9e3779b97f4a7c15);
}

#endif
