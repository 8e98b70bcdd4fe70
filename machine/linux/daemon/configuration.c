#include "machine/linux/daemon/configuration.h"

#include "machine/linux/shepherd/shepherd.h"
#include "machine/linux/support.h"

#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define CPUS         "/sys/devices/system/cpu/"
#define HUGE_PAGES   "/sys/kernel/mm/transparent_hugepage/"
#define CLOCK_SOURCE "/sys/devices/system/clocksource/clocksource0/current_clocksource"

#define TICK_NS        4000000L
#define PROBE_NS       (4 * TICK_NS)
#define PROBE_ATTEMPTS 200
#define SETTLE_STEP_US 20000
#define SETTLE_STEPS   1500

static bool tick_is_right;

static unsigned long timer_interrupts(unsigned core)
{
    char *counts = strstr(read_setting("/proc/interrupts"), "LOC:");
    unsigned long count = 0;

    if (!counts)
        errx(EXIT_FAILURE, "/proc/interrupts has no local timer");
    counts += strlen("LOC:");
    for (unsigned column = 0; column <= core; column++)
        count = strtoul(counts, &counts, 10);
    return count;
}

/*
 * The kernel can accept nohz_full and tick all the same, so this computes on a core and counts. One
 * quiet spell proves that the tick stops. A busy host can merge ticks, but leaves at least one.
 */
static bool probe_tick(unsigned core, bool should_tick)
{
    bool is_right = false;

    bind_to_cores(core, 1);
    for (int attempt = 0; attempt < PROBE_ATTEMPTS && !is_right; attempt++) {
        unsigned long before = timer_interrupts(core);

        for (uint64_t end = monotonic_ns() + PROBE_NS; monotonic_ns() < end;)
            continue;
        is_right = (timer_interrupts(core) != before) == should_tick;
    }
    bind_to_cores(HOUSEKEEPING_CORE, 1);
    return is_right;
}

/* A second into the boot, Linux stops every core to change clocks. No job should meet that. */
static void await_final_clock(void)
{
    for (int step = 0; step < SETTLE_STEPS; step++) {
        if (strcmp(read_setting(CLOCK_SOURCE), "tsc-early") != 0)
            return;
        usleep(SETTLE_STEP_US);
    }
}

static void start_late_cores(unsigned cores)
{
    char path[PATH_MAX];

    for (unsigned core = 1; core < cores; core++) {
        snprintf(path, sizeof path, CPUS "cpu%u/online", core);
        write_setting(path, "1");
    }
}

static bool isolates(const struct configuration *configuration)
{
    return configuration->is_tuned && configuration->cores > 1;
}

struct configuration configure(void)
{
    const char *name = getenv("cnw_os"), *cores = getenv("cnw_cores");
    struct configuration configuration;

    if (!name || !cores)
        errx(EXIT_FAILURE, "the kernel's command line lacks cnw_os or cnw_cores");
    configuration = (struct configuration){
        .is_tuned = strcmp(name, "cnl-tuned") == 0,
        .cores = strtoul(cores, NULL, 10),
    };
    if (getenv("cnw_late_cores"))
        start_late_cores(configuration.cores);
    write_setting("/proc/sys/kernel/core_pattern", CORE_FOLDER "/%p");
    write_setting("/proc/sys/debug/exception-trace", "0");
    if (configuration.is_tuned) {
        write_setting("/proc/sys/vm/stat_interval", "3600");
        write_setting("/proc/sys/vm/compaction_proactiveness", "0");
        write_setting(HUGE_PAGES "shmem_enabled", "within_size");
        /* Linux would do without them on a node of less than 512 MB. */
        write_setting(HUGE_PAGES "enabled", "always");
    }
    tick_is_right = probe_tick(sysconf(_SC_NPROCESSORS_CONF) - 1, !isolates(&configuration));
    await_final_clock();
    return configuration;
}

static bool expect(const char *path, const char *wanted)
{
    const char *found = read_setting(path);

    if (strcmp(found, "(null)") == 0) /* an unallocated set of cores */
        found = "";
    if (strcmp(found, wanted) == 0)
        return true;
    warnx("%s is \"%s\", and should be \"%s\"", path, found, wanted);
    return false;
}

/* In the kernel's notation. */
static bool expect_cores(const char *path, unsigned first, unsigned end)
{
    char list[LINE_MAX] = "";

    if (first < end)
        snprintf(list, sizeof list, first + 1 < end ? "%u-%u" : "%u", first, end - 1);
    return expect(path, list);
}

static bool has_right_tick(void)
{
    struct timespec period;

    clock_getres(CLOCK_MONOTONIC_COARSE, &period);
    if (period.tv_nsec != TICK_NS)
        warnx("the tick is %ld ns, and should be %ld", period.tv_nsec, TICK_NS);
    else if (!tick_is_right)
        warnx("the tick should stop on a busy core that is isolated, and only there");
    return period.tv_nsec == TICK_NS && tick_is_right;
}

static bool has_right_interrupts(const struct configuration *configuration)
{
    unsigned long cores = strtoul(read_setting("/proc/irq/default_smp_affinity"), NULL, 16);

    if (!configuration->is_tuned || cores == 1UL << HOUSEKEEPING_CORE)
        return true;
    warnx("interrupts are not kept to core %d", HOUSEKEEPING_CORE);
    return false;
}

bool is_in_force(const struct configuration *configuration)
{
    unsigned isolated_end = isolates(configuration) ? configuration->cores : 0;
    const char *huge_pages =
        configuration->is_tuned ? "[always] madvise never" : "always madvise [never]";

    return expect_cores(CPUS "online", 0, configuration->cores) &&
           expect_cores(CPUS "isolated", 1, isolated_end) &&
           expect_cores(CPUS "nohz_full", 1, isolated_end) &&
           expect(HUGE_PAGES "enabled", huge_pages) && expect(CLOCK_SOURCE, "tsc") &&
           has_right_tick() && has_right_interrupts(configuration);
}
