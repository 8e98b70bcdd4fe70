/* Small arithmetic that many proxies need. */
#ifndef PROXIES_NUMBERS_H
#define PROXIES_NUMBERS_H

#include <math.h>
#include <stdint.h>

#define TURN (2 * M_PI)

static inline double square(double value)
{
    return value * value;
}

/* Unlike fmin and fmax, each is one instruction. */
static inline double lesser(double first, double second)
{
    return first < second ? first : second;
}

static inline double greater(double first, double second)
{
    return first > second ? first : second;
}

/* The slope between two differences by van Leer's monotonized central limiter. */
static inline double limited_slope(double behind, double ahead)
{
    if (behind * ahead <= 0)
        return 0;
    const double steepest = 2 * lesser(fabs(behind), fabs(ahead));
    return copysign(lesser(steepest, fabs(behind + ahead) / 2), ahead);
}

/* A number in (0, 1) that depends only on its arguments, and so not on which rank asks. */
static inline double random_of(uint64_t item, uint64_t property)
{
    uint64_t bits = item;
    for (int round = 0; round < 3; round++) {
        bits = (bits + property + 1) * 0x9e3779b97f4a7c15; /* 2^64 over the golden ratio */
        bits ^= bits >> 29;
    }
    return ((double)(bits >> 12) + 0.5) * 0x1p-52;
}

/* Where the part at `place` begins, when `items` are cut into `parts` as evenly as may be. */
static inline int share_start(long items, int parts, int place)
{
    return (int)(items * place / parts);
}

static inline int share_size(long items, int parts, int place)
{
    return share_start(items, parts, place + 1) - share_start(items, parts, place);
}

#endif
