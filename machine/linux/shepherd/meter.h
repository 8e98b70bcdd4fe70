/* Counting what happens on a rank's cores while it runs, for yod -stats. */
#ifndef MACHINE_LINUX_SHEPHERD_METER_H
#define MACHINE_LINUX_SHEPHERD_METER_H

#include "os/include/load.h"

#include <sys/resource.h>

/* Has the kernel count system calls, which slows each. Without this, the others do nothing. */
void meters_start(void);

/* These take stats that name the rank's cores, just before its start and just after its end. */
void meter_begin(struct load_rank_stats *stats);
void meter_end(struct load_rank_stats *stats, const struct rusage *usage);

#endif
