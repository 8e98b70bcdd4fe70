/* Time is the cycle counter. There is no tick: a core's timer is set only for a deadline. */
#ifndef QK_CLOCK_H
#define QK_CLOCK_H

#include "os/include/qk.h"

#define NEVER UINT64_MAX

/* Measures the cycle counter and the APIC's timer against ACPI's. Returns cycles a millisecond. */
uint64_t clock_calibrate(uint16_t acpi_timer_port, struct qk_clock *clock);

uint64_t clock_cycles(uint64_t nanoseconds);

/* What the cycle counter will read that long from now. */
uint64_t clock_after(uint64_t nanoseconds);

/* Has this core interrupted at about a deadline, or not at all for NEVER. */
void clock_set_alarm(uint64_t deadline);

#endif
