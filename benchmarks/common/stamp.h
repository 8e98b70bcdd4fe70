/* Data that tell where they belong: every word follows from a key and from its position. */
#ifndef BENCHMARKS_STAMP_H
#define BENCHMARKS_STAMP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A key for what `rank` sends in a benchmark's `round`. */
static inline uint64_t stamp_key(int rank, uint32_t round)
{
    return (uint64_t)round << 32 | (uint32_t)rank;
}

void stamp_fill(void *buffer, size_t bytes, uint64_t key);

bool stamp_holds(const void *buffer, size_t bytes, uint64_t key);

#endif
