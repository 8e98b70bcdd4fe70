/* Numbers drawn by lot, the same from the same seed. */
#ifndef MACHINE_FABRIC_LOT_H
#define MACHINE_FABRIC_LOT_H

#include <stdint.h>

/* SplitMix64. */
static inline uint64_t draw(uint64_t *state)
{
    uint64_t word = *state += 0x9e3779b97f4a7c15;

    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    return word ^ word >> 31;
}

#endif
