#include "os/qk/clock.h"
#include "os/qk/apic.h"
#include "os/qk/x86.h"

#define ACPI_TIMER_HZ     3579545
#define ACPI_TIMER_MASK   0xffffff
#define CALIBRATION_TICKS (ACPI_TIMER_HZ / 50)
#define READINGS          16
#define NS_PER_MS         1000000UL
#define LONGEST_WAIT_NS   (1UL << 58) /* nine years, and no overflow */

static uint64_t cycles_per_ns, timer_counts_per_cycle;

struct reading {
    uint64_t cycles;
    uint32_t ticks, timer;
};

/* Reads all three at once. A host may interrupt that, so the quickest of several tries counts. */
static struct reading read_clocks(uint16_t port)
{
    struct reading best = {0};
    uint64_t quickest = UINT64_MAX;

    for (int i = 0; i < READINGS; i++) {
        uint64_t before = read_cycles();
        uint32_t ticks = port_read32(port);
        uint32_t timer = apic_read_timer();
        uint64_t took = read_cycles() - before;

        if (took < quickest) {
            quickest = took;
            best = (struct reading){before + took / 2, ticks, timer};
        }
    }
    return best;
}

static uint32_t ticks_since(struct reading start, uint32_t ticks)
{
    return (ticks - start.ticks) & ACPI_TIMER_MASK;
}

uint64_t clock_calibrate(uint16_t acpi_timer_port, struct qk_clock *clock)
{
    apic_set_timer(UINT32_MAX);
    struct reading start = read_clocks(acpi_timer_port);

    /* Where time is counted in instructions, cheap ones pass it much faster than port reads do. */
    while (ticks_since(start, port_read32(acpi_timer_port)) < CALIBRATION_TICKS)
        for (int i = 0; i < 10000; i++)
            __asm__ volatile("");
    struct reading end = read_clocks(acpi_timer_port);
    apic_set_timer(0);

    uint64_t cycles = end.cycles - start.cycles;
    uint64_t cycles_per_ms = cycles * ACPI_TIMER_HZ / ticks_since(start, end.ticks) / 1000;
    timer_counts_per_cycle = ((uint64_t)(start.timer - end.timer) << 32) / cycles;
    cycles_per_ns = (cycles_per_ms << 32) / NS_PER_MS;
    *clock = (struct qk_clock){(NS_PER_MS << 32) / cycles_per_ms, cycles_per_ns};
    return cycles_per_ms;
}

uint64_t clock_cycles(uint64_t nanoseconds)
{
    return qk_scale(nanoseconds < LONGEST_WAIT_NS ? nanoseconds : LONGEST_WAIT_NS, cycles_per_ns);
}

uint64_t clock_after(uint64_t nanoseconds)
{
    return nanoseconds < LONGEST_WAIT_NS ? read_cycles() + clock_cycles(nanoseconds) : NEVER;
}

void clock_set_alarm(uint64_t deadline)
{
    if (deadline == NEVER) {
        apic_set_timer(0);
        return;
    }
    uint64_t now = read_cycles();
    uint64_t count = (deadline > now ? qk_scale(deadline - now, timer_counts_per_cycle) : 0) + 1;

    apic_set_timer(count < UINT32_MAX ? count : UINT32_MAX);
}
