/* What the kernel says about the core that this process runs on. */
#ifndef BENCHMARKS_CORES_H
#define BENCHMARKS_CORES_H

#include <stdio.h>

#define CORES_UNKNOWN (-1)

/* The core's number, or CORES_UNKNOWN. */
int current_core(void);

/* The interrupts that `core` has taken since boot, or CORES_UNKNOWN. */
long core_interrupts(int core);

/* The same, from a table in the format of /proc/interrupts. */
long core_interrupts_in(FILE *table, int core);

#endif
