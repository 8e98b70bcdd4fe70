#include "schedule.h"

#include <limits.h>

/* 1, 2, 3, 4, 6, 8, 12, ... */
static long next_landmark(long landmark)
{
    long power = landmark & -landmark;
    return landmark + (landmark == power && landmark > 1 ? power / 2 : power);
}

long schedule_next(long bytes, long perturbation)
{
    long least = LONG_MAX;
    for (long landmark = 1; landmark - perturbation < least; landmark = next_landmark(landmark)) {
        long reach = landmark > 4 * perturbation ? perturbation : 0;
        for (int side = -1; side <= 1; side++) {
            long size = landmark + side * reach;
            if (size > bytes && size < least)
                least = size;
        }
    }
    return least;
}
