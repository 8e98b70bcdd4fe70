/* What CNW adds to OpenSHMEM. */
#ifndef SHMEMX_H
#define SHMEMX_H

#include <shmem.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The bytes of each PE's symmetric heap, or 0 if SHMEM is not running. */
size_t shmemx_heap_size(void);

#ifdef __cplusplus
}
#endif

#endif
