/*
 * As a rank exits, says which kernel, cores and pages it had, by what it finds around it. yod
 * preloads this for -witness. It does nothing sooner, so that the program's timers miss it.
 */
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#define SMALL_PAGE_KB 4
#define LARGE_PAGE_KB 2048
#define LARGE_PAGE    ((size_t)LARGE_PAGE_KB * 1024)
#define LINE_BYTES    256
#define DECIMAL       10
#define ABSENT        (-1)

/* The number after `key`, on the first line of a file that has both. */
static long number_in(const char *path, const char *key)
{
    char line[LINE_BYTES];
    long number = ABSENT;
    FILE *file = fopen(path, "r");
    if (!file)
        return ABSENT;
    while (number == ABSENT && fgets(line, sizeof line, file)) {
        char *end = line + strlen(key);
        long found = strncmp(line, key, strlen(key)) == 0 ? strtol(end, &end, DECIMAL) : ABSENT;
        if (end > line + strlen(key))
            number = found;
    }
    fclose(file);
    return number;
}

/* Linux may or may not give a large page, so it is asked for one. CNW's are fixed at load. */
static bool heap_has_large_pages(void)
{
    volatile char *block = aligned_alloc(LARGE_PAGE, LARGE_PAGE);
    if (block)
        *block = 1;
    long large_kb = number_in("/proc/self/smaps_rollup", "AnonHugePages:");
    free((void *)block);
    return (large_kb == ABSENT ? number_in("/proc/self/status", "THP_enabled:") : large_kb) > 0;
}

static const char *kernel(void)
{
    struct utsname names;
    if (uname(&names) == 0 && strstr(names.version, "CNW"))
        return "cnw";
    bool isolates = number_in("/sys/devices/system/cpu/isolated", "") != ABSENT;
    return isolates ? "linux-isolated" : "linux";
}

static __attribute__((destructor)) void testify(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) < 0)
        CPU_ZERO(&allowed);
    char node[LINE_BYTES] = "";
    gethostname(node, sizeof node - 1);
    dprintf(STDERR_FILENO, "witness rank=%s kernel=%s node=%s core=%d cores=%d page_kb=%d\n",
            getenv("PMI_RANK") ?: "0", kernel(), node, sched_getcpu(), CPU_COUNT(&allowed),
            heap_has_large_pages() ? LARGE_PAGE_KB : SMALL_PAGE_KB);
}
