/* Prints, as key=value words, what a rank on Linux can measure of its node's configuration. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define HEAP_BYTES   (16 << 20)
#define BUSY_SECONDS 0.4
#define LONGEST_GAP  0.001

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

/* The number in a column of the line that has `label`. */
static long number_in(const char *path, const char *label, int column)
{
    FILE *file = fopen(path, "r");
    char line[4096];
    long number = -1;

    while (file && fgets(line, sizeof line, file)) {
        char *rest = strstr(line, label);

        if (!rest)
            continue;
        rest += strlen(label);
        for (int i = 0; i <= column; i++)
            number = strtol(rest, &rest, 10);
    }
    if (file)
        fclose(file);
    return number;
}

static long huge_kilobytes(void)
{
    volatile char *heap = malloc(HEAP_BYTES);
    long kilobytes;

    for (size_t at = 0; at < HEAP_BYTES; at += getpagesize())
        heap[at] = 1;
    kilobytes = number_in("/proc/self/smaps_rollup", "AnonHugePages:", 0);
    free((char *)heap);
    return kilobytes;
}

static double system_seconds(void)
{
    struct rusage usage;

    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_stime.tv_sec + usage.ru_stime.tv_usec * 1e-6;
}

/* Computes for BUSY_SECONDS, not counting the host's long absences. Returns how long that took. */
static double compute(void)
{
    double start = now(), last = start;

    for (double busy = 0; busy < BUSY_SECONDS;) {
        double gap = now() - last;

        last += gap;
        busy += gap < LONGEST_GAP ? gap : 0;
    }
    return last - start;
}

int main(void)
{
    int core = sched_getcpu();
    long huge = huge_kilobytes();
    long ticks = -number_in("/proc/interrupts", "LOC:", core);
    double in_kernel = -system_seconds();
    double seconds = compute();
    cpu_set_t allowed;

    in_kernel += system_seconds();
    ticks += number_in("/proc/interrupts", "LOC:", core);
    sched_getaffinity(0, sizeof allowed, &allowed);
    printf("rank=%s core=%d allowed=%d huge_kb=%ld ticks=%ld seconds=%f in_kernel=%f\n",
           getenv("PMI_RANK"), core, CPU_COUNT(&allowed), huge, ticks, seconds, in_kernel);
    return 0;
}
