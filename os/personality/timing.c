#include "os/personality/timing.h"
#include "os/personality/memory.h"
#include "os/personality/signals.h"

#define LONGEST_SECONDS (1LL << 33) /* any longer is for ever */
#define NS_PER_US       1000LL
#define NS_PER_TICK     (NS_PER_SECOND / TICKS_PER_SECOND)

long sys_clock_gettime(clockid_t clock, struct timespec *time)
{
    struct timespec now;

    return read_clock(clock, &now) ? copy_out(time, &now, sizeof now) : -EINVAL;
}

long sys_clock_getres(clockid_t clock, struct timespec *resolution)
{
    const struct timespec nanosecond = {.tv_nsec = 1};
    uint64_t offset;

    if (!clock_offset(clock, &offset))
        return -EINVAL;
    return resolution ? copy_out(resolution, &nanosecond, sizeof nanosecond) : 0;
}

long sys_gettimeofday(struct timeval *time, struct timezone *zone)
{
    struct timeval now = read_clock_coarsely(CLOCK_REALTIME);

    if (zone && copy_out(zone, &(struct timezone){0}, sizeof *zone) < 0)
        return -EFAULT;
    return time ? copy_out(time, &now, sizeof now) : 0;
}

long sys_time(time_t *copy)
{
    time_t now = read_clock_coarsely(CLOCK_REALTIME).tv_sec;

    return copy && copy_out(copy, &now, sizeof now) < 0 ? -EFAULT : now;
}

long sys_times(struct tms *times)
{
    uint64_t now = runtime_now();
    struct tms used = {.tms_utime = (clock_t)((now - RANK_START->start_ns) / NS_PER_TICK)};

    return times && copy_out(times, &used, sizeof used) < 0 ? -EFAULT : (long)(now / NS_PER_TICK);
}

long sys_getrusage(int who, struct rusage *usage)
{
    struct rusage used = {0};

    if (who == RUSAGE_SELF || who == RUSAGE_THREAD) {
        used.ru_utime = read_clock_coarsely(CLOCK_PROCESS_CPUTIME_ID);
        used.ru_maxrss = (long)(pages_most_bytes() / 1024);
    } else if (who != RUSAGE_CHILDREN) {
        return -EINVAL;
    }
    return copy_out(usage, &used, sizeof used);
}

long deadline_of(clockid_t clock, bool is_absolute, const struct timespec *time, uint64_t *deadline)
{
    uint64_t offset;

    if (!can_read(time, sizeof *time))
        return -EFAULT;
    if (!clock_offset(clock, &offset) || time->tv_sec < 0 || time->tv_nsec < 0 ||
        time->tv_nsec >= NS_PER_SECOND)
        return -EINVAL;
    if (time->tv_sec >= LONGEST_SECONDS) {
        *deadline = NO_DEADLINE;
        return 0;
    }
    int64_t ns = time->tv_sec * NS_PER_SECOND + time->tv_nsec;

    ns += is_absolute ? -(int64_t)offset : (int64_t)runtime_now();
    *deadline = ns > 0 ? ns : 0;
    return 0;
}

long sys_clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
                         struct timespec *left)
{
    uint64_t deadline = 0;
    long result = deadline_of(clock, flags & TIMER_ABSTIME, time, &deadline);

    if (result < 0 || sleep_until(deadline))
        return result;
    struct timespec rest = timespec_of(deadline - lesser(deadline, runtime_now()));
    if (left && !(flags & TIMER_ABSTIME) && copy_out(left, &rest, sizeof rest) < 0)
        return -EFAULT;
    return -EINTR;
}

long sys_nanosleep(const struct timespec *time, struct timespec *left)
{
    return sys_clock_nanosleep(CLOCK_MONOTONIC, 0, time, left);
}

static struct {
    uint64_t due, period; /* the first is 0 if it is not set */
} alarm_clock;

static struct timeval timeval_of(uint64_t ns)
{
    ns = round_up(ns, NS_PER_US);
    return (struct timeval){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND / NS_PER_US)};
}

static bool take_timeval(struct timeval time, uint64_t *ns)
{
    *ns = lesser(time.tv_sec, LONGEST_SECONDS) * NS_PER_SECOND + time.tv_usec * NS_PER_US;
    return time.tv_sec >= 0 && time.tv_usec >= 0 && time.tv_usec < NS_PER_SECOND / NS_PER_US;
}

static struct itimerval read_alarm(void)
{
    uint64_t now = runtime_now(), due = alarm_clock.due, period = alarm_clock.period;
    uint64_t left = due > now ? due - now : 0;

    if (due && !left && period)
        left = period - (now - due) % period;
    return (struct itimerval){.it_interval = timeval_of(period), .it_value = timeval_of(left)};
}

static void set_alarm(uint64_t delay, uint64_t period)
{
    alarm_clock.due = delay ? runtime_now() + delay : 0;
    alarm_clock.period = delay ? period : 0;
    qk_call(QK_ALARM, (long)delay, (long)period, (long)signal_bit(SIGALRM), 0);
}

long sys_getitimer(int which, struct itimerval *timer)
{
    struct itimerval now = read_alarm();

    return which == ITIMER_REAL ? copy_out(timer, &now, sizeof now) : -EINVAL;
}

long sys_setitimer(int which, const struct itimerval *timer, struct itimerval *old)
{
    struct itimerval before = read_alarm();
    uint64_t delay, period;

    if (!can_read(timer, sizeof *timer))
        return -EFAULT;
    if (which != ITIMER_REAL || !take_timeval(timer->it_value, &delay) ||
        !take_timeval(timer->it_interval, &period))
        return -EINVAL;
    set_alarm(delay, period);
    return old ? copy_out(old, &before, sizeof before) : 0;
}

/* What was left is rounded to the nearest second, but never to none. */
long sys_alarm(unsigned seconds)
{
    struct timeval left = read_alarm().it_value;

    set_alarm(seconds * NS_PER_SECOND, 0);
    return left.tv_sec + (left.tv_usec >= (left.tv_sec ? NS_PER_SECOND / NS_PER_US / 2 : 1));
}
