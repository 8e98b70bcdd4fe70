/* The vDSO: a tiny shared library through which the C library reads the time with no call at all.
 */
#include "os/personality/clock.h"

#include <errno.h>

int __vdso_clock_gettime(clockid_t clock, struct timespec *time)
{
    return read_clock(clock, time) ? 0 : -EINVAL;
}

int __vdso_gettimeofday(struct timeval *time, struct timezone *zone)
{
    if (time)
        *time = read_clock_coarsely(CLOCK_REALTIME);
    if (zone)
        *zone = (struct timezone){0};
    return 0;
}

time_t __vdso_time(time_t *copy)
{
    time_t now = read_clock_coarsely(CLOCK_REALTIME).tv_sec;

    if (copy)
        *copy = now;
    return now;
}
