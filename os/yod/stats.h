/* The table of -stats: what each rank cost its kernel. */
#ifndef YOD_STATS_H
#define YOD_STATS_H

#include <stdio.h>

#include "os/include/load.h"

/* `stats` is by rank. One whose end was never reported is all zeros, and is left out. */
void stats_print(FILE *stream, const struct load_rank_stats *stats, uint32_t ranks);

#endif
