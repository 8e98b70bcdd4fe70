/*
 * The books of the symmetric heap, in offsets. They lie outside it, where no stray put can spoil
 * them, and the same requests get the same answers on every PE.
 */
#ifndef SHMEM_ARENA_H
#define SHMEM_ARENA_H

#include <stdbool.h>
#include <stddef.h>

#pragma GCC visibility push(hidden)

#define ARENA_GRAIN 16 /* every block's size and offset are multiples of this */

struct span {
    size_t start, end;
    struct span *next; /* among the gaps */
};

struct arena {
    size_t bytes;
    struct span *gaps; /* in order, and never touching */
    void *blocks;      /* a search tree */
};

void sma_arena_open(struct arena *arena, size_t bytes);
void sma_arena_close(struct arena *arena);

/* Takes the first place that fits, or returns NULL. The alignment is a power of two. */
struct span *sma_arena_take(struct arena *arena, size_t bytes, size_t alignment);

/* The block that holds this offset, or NULL. */
struct span *sma_arena_find(const struct arena *arena, size_t offset);

/* Returns false, having changed nothing, if a block cannot have this size where it is. */
bool sma_arena_resize(struct arena *arena, struct span *block, size_t bytes);

void sma_arena_give_back(struct arena *arena, struct span *block);
size_t sma_arena_largest_gap(const struct arena *arena);

#pragma GCC visibility pop

#endif
