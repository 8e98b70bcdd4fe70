/* The calls that tell the time or wait. */
#ifndef PERSONALITY_TIMING_H
#define PERSONALITY_TIMING_H

#include "os/personality/clock.h"

#include <sys/resource.h>
#include <sys/times.h>

#define TICKS_PER_SECOND 100 /* the unit of times(), and nothing more */

long sys_clock_gettime(clockid_t clock, struct timespec *time);
long sys_clock_getres(clockid_t clock, struct timespec *resolution);
long sys_gettimeofday(struct timeval *time, struct timezone *zone);
long sys_time(time_t *copy);
long sys_times(struct tms *times);
long sys_getrusage(int who, struct rusage *usage);
long sys_clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
                         struct timespec *left);
long sys_nanosleep(const struct timespec *time, struct timespec *left);
long sys_futex(const uint32_t *word, int operation, uint32_t value, const struct timespec *time);

#endif
