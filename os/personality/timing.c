#include "os/personality/timing.h"
#include "os/personality/memory.h"
#include "os/personality/signals.h"

#include <linux/futex.h>

#define LONGEST_SECONDS (1LL << 33) /* any longer is for ever */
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
        used.ru_maxrss = (long)((RANK_START->memory_bytes - pages_free_bytes()) / 1024);
    } else if (who != RUSAGE_CHILDREN) {
        return -EINVAL;
    }
    return copy_out(usage, &used, sizeof used);
}

/* Turns a program's time into a deadline since boot. Returns 0 or a negated errno. */
static long deadline_of(clockid_t clock, bool is_absolute, const struct timespec *time,
                        uint64_t *deadline)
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

/* A rank has one thread, so there is never a waiter to wake, nor anyone to wake a waiter. */
long sys_futex(const uint32_t *word, int operation, uint32_t value, const struct timespec *time)
{
    int command = operation & FUTEX_CMD_MASK;
    clockid_t clock = operation & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;
    uint64_t deadline = NO_DEADLINE;

    if ((uint64_t)word % sizeof *word != 0)
        return -EINVAL;
    if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET)
        return 0;
    if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET)
        return -ENOSYS;
    if (!can_read(word, sizeof *word))
        return -EFAULT;
    if (*word != value)
        return -EAGAIN;
    long result = time ? deadline_of(clock, command == FUTEX_WAIT_BITSET, time, &deadline) : 0;
    if (result < 0)
        return result;
    return sleep_until(deadline) ? -ETIMEDOUT : -EINTR;
}
