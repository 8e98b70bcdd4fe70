#include "timer.h"

#include <time.h>

#define INSTANT_ATTEMPTS 8

uint64_t timer_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

/* A detour may fall between the two readings, so the tightest of several pairs is kept. */
struct instant timer_instant(void)
{
    struct instant best = {0};
    uint64_t tightest = UINT64_MAX;
    for (int attempt = 0; attempt < INSTANT_ATTEMPTS; attempt++) {
        uint64_t before = timer_ticks();
        uint64_t ns = timer_ns();
        uint64_t width = timer_ticks() - before;
        if (width < tightest) {
            tightest = width;
            best = (struct instant){.ticks = before + width / 2, .ns = ns};
        }
    }
    return best;
}

double timer_rate_since(struct instant start)
{
    struct instant end = timer_instant();
    return (double)(end.ticks - start.ticks) / (double)(end.ns - start.ns);
}

void timer_spin(uint64_t ns)
{
    uint64_t start = timer_ns();
    while (timer_ns() - start < ns)
        continue;
}

void timer_sleep_until(uint64_t ns)
{
    for (uint64_t now = timer_ns(); now < ns; now = timer_ns()) {
        long left = (long)(ns - now);
        nanosleep(&(struct timespec){left / NS_PER_SECOND, left % NS_PER_SECOND}, NULL);
    }
}
