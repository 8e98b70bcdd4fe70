/* The directions in which particles are followed, for the transport proxies. */
#ifndef PROXIES_ORDINATES_H
#define PROXIES_ORDINATES_H

#include "grid.h"
#include "numbers.h"

#define OCTANTS        8
#define MAX_ORDINATES  64 /* in an octant */
#define GOLDEN_SECTION 0.6180339887498949

/*
 * The directions lie on a spiral, at equal steps of height, and so have equal weights. Bit `axis`
 * of the octant is set where the direction along that axis is negative.
 */
static inline void ordinate(int octant, int number, int count, double direction[AXES])
{
    const double height = (number + 0.5) / count;
    const double turn = fmod(0.43 + number * GOLDEN_SECTION, 1) * TURN / 4;
    direction[X] = sqrt(1 - square(height)) * cos(turn);
    direction[Y] = sqrt(1 - square(height)) * sin(turn);
    direction[Z] = height;
    for (int axis = X; axis < AXES; axis++)
        direction[axis] *= octant >> axis & 1 ? -1 : 1;
}

#endif
