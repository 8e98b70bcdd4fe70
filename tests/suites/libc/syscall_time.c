/* Clocks, sleeps and a few small calls, where Linux defines what they give. */
#include "tests/programs/kernel_show.h"

#include <linux/futex.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#define SECOND 1000000000L
#define NAP    20000000L

static long now(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static void clocks(void)
{
    struct timespec by_call;
    struct timeval day;
    long before = now(CLOCK_MONOTONIC);

    CALL(syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &by_call));
    long between = by_call.tv_sec * SECOND + by_call.tv_nsec;
    FACT(before <= between && between <= now(CLOCK_MONOTONIC));
    before = now(CLOCK_REALTIME) / SECOND;
    CALL(gettimeofday(&day, NULL));
    FACT(before <= day.tv_sec && day.tv_sec <= now(CLOCK_REALTIME) / SECOND);
    FACT(now(CLOCK_PROCESS_CPUTIME_ID) > 0);
    CALL(clock_getres(CLOCK_MONOTONIC, &by_call));
    CALL(clock_gettime(99, &by_call));
    CALL(syscall(SYS_clock_gettime, CLOCK_MONOTONIC, NOWHERE));
}

static void sleeps(void)
{
    const struct timespec nap = {.tv_nsec = NAP};
    long start = now(CLOCK_MONOTONIC);
    int words[2] = {1};

    CALL(nanosleep(&nap, NULL));
    FACT(now(CLOCK_MONOTONIC) - start >= NAP);
    CALL(syscall(SYS_futex, words, FUTEX_WAIT_PRIVATE, 1, &nap));
    FACT(now(CLOCK_MONOTONIC) - start >= 2 * NAP);
    CALL(syscall(SYS_futex, words, FUTEX_WAIT_PRIVATE, 2, &nap));
    CALL(syscall(SYS_futex, (char *)words + 1, FUTEX_WAKE_PRIVATE, 1));

    long end = now(CLOCK_REALTIME) + NAP;
    struct timespec deadline = {end / SECOND, end % SECOND};
    FACT(clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &deadline, NULL) == 0);
    FACT(now(CLOCK_REALTIME) >= end);
    FACT(clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &nap, NULL) == 0);
    CALL(nanosleep(&(struct timespec){.tv_nsec = SECOND}, NULL));
    CALL(syscall(SYS_nanosleep, NOWHERE, NULL));
}

static void bad_arguments(void)
{
    char bytes[8];
    int words[256] = {0};

    CALL(getrandom(bytes, sizeof bytes, GRND_NONBLOCK));
    CALL(getrandom(bytes, sizeof bytes, 0x100));
    CALL(syscall(SYS_getrlimit, RLIMIT_STACK, NULL));
    CALL(syscall(SYS_readv, 99, NULL, 0));
    CALL(syscall(SYS_writev, 99, NULL, 0));
    CALL(syscall(SYS_uname, NOWHERE));
    CALL(syscall(SYS_futex, words, FUTEX_WAKE | FUTEX_CLOCK_REALTIME, 1));
    CALL(syscall(SYS_futex, words, FUTEX_REQUEUE, -1, 1, words + 1));
    CALL(syscall(SYS_futex, words, FUTEX_REQUEUE, 1, -1, words + 1));
    CALL(syscall(SYS_futex, words, FUTEX_REQUEUE, 1, 1, (char *)words + 5));
    CALL(syscall(SYS_futex, words, FUTEX_CMP_REQUEUE, 1, 1, words + 1, 1));
    CALL(syscall(SYS_sched_getaffinity, 0, sizeof words - 1, words));
}

int main(void)
{
    clocks();
    sleeps();
    bad_arguments();
    return 0;
}
