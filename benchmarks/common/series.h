/* A series of values that every rank takes at once, in peace, and that rank 0 prints afterwards. */
#ifndef BENCHMARKS_SERIES_H
#define BENCHMARKS_SERIES_H

#include <stdint.h>

#include "options.h"

#define SERIES_MAX (16 * MEBI)

/* Fills `values`. It is given the cycle counter's rate, and is rehearsed with a short series. */
typedef void series_taker(uint64_t *values, long count, double ticks_per_ns);

/* Takes the series, and prints the header and "series rank=R core=C KEY=A,B,C". Collective. */
void series_run(series_taker *take, long count, const char *key);

#endif
