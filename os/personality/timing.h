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
long sys_getitimer(int which, struct itimerval *timer);
long sys_setitimer(int which, const struct itimerval *timer, struct itimerval *old);
long sys_alarm(unsigned seconds);

/* Turns a program's time into a deadline since boot. Returns 0 or a negated errno. */
long deadline_of(clockid_t clock, bool is_absolute, const struct timespec *time,
                 uint64_t *deadline);

#endif
