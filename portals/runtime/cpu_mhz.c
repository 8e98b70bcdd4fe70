/*
 * The rate of the cycle counter, which neither kernel tells a program. A variable has to be right
 * before main, so this lies in an archive, where only a program that names it pays for it.
 */
#include <catamount/dclock.h>
#include <errno.h>
#include <stdint.h>
#include <time.h>

#define SPAN_NS 10000000
#define TRIES   8

unsigned __cpu_mhz;

struct moment {
    uint64_t cycles;
    double microseconds;
};

/* Reads both clocks, several times, and keeps the pair that was least disturbed. */
static struct moment read_clocks(void)
{
    struct moment best = {0};
    uint64_t shortest = UINT64_MAX;

    for (int i = 0; i < TRIES; i++) {
        struct timespec now;
        uint64_t before = __builtin_ia32_rdtsc();

        clock_gettime(CLOCK_MONOTONIC, &now);
        uint64_t taken = __builtin_ia32_rdtsc() - before;
        if (taken < shortest) {
            shortest = taken;
            best = (struct moment){before + taken / 2, now.tv_sec * 1e6 + now.tv_nsec / 1e3};
        }
    }
    return best;
}

/* The priority puts this before the program's own constructors. */
static __attribute__((constructor(101))) void measure(void)
{
    struct timespec left = {.tv_nsec = SPAN_NS};
    struct moment start = read_clocks();

    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
    struct moment end = read_clocks();
    double rate = (double)(end.cycles - start.cycles) / (end.microseconds - start.microseconds);
    __cpu_mhz = (unsigned)(rate + 0.5); // NOLINT(bugprone-incorrect-roundings): it is positive
}
