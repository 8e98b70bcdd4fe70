/* The halo's protocols in SHMEM. A build without WITH_SHMEM has none. */
#ifndef BENCHMARKS_ONE_SIDED_H
#define BENCHMARKS_ONE_SIDED_H

#include <stddef.h>

#include "common/protocols.h"

#ifdef WITH_SHMEM
#define ONE_SIDED_NAMES "shmem-put and shmem-get"
#else
#define ONE_SIDED_NAMES "none in this build"
#endif

/* Ended by a protocol with no name. */
extern const struct protocol one_sided_protocols[];

/* Starts SHMEM, and returns symmetric memory for the trades' buffers. Both are collective. */
void *one_sided_start(size_t bytes);
void one_sided_finish(void);

#endif
