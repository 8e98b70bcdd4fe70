#include "portals/shmem/arena.h"
#include "portals/shmem/library.h"

#include <search.h>
#include <stdlib.h>

#define OWNER "the symmetric heap"

static struct span *new_span(size_t start, size_t end, struct span *next)
{
    struct span *span = sma_allocate(OWNER, 1, sizeof *span);

    *span = (struct span){start, end, next};
    return span;
}

/* Spans that overlap are equal, so a byte finds its block. */
static int compare(const void *first, const void *second)
{
    const struct span *left = first, *right = second;

    return (left->start >= right->end) - (right->start >= left->end);
}

static void remove_gap(struct span **link)
{
    struct span *gap = *link;

    *link = gap->next;
    free(gap);
}

static void add_gap(struct arena *arena, size_t start, size_t end)
{
    struct span **link = &arena->gaps;

    if (start == end)
        return;
    while (*link && (*link)->end < start)
        link = &(*link)->next;
    while (*link && (*link)->start <= end) {
        start = MIN(start, (*link)->start);
        end = MAX(end, (*link)->end);
        remove_gap(link);
    }
    *link = new_span(start, end, *link);
}

static void cut_from_gap(struct span **link, size_t start, size_t end)
{
    struct span *gap = *link;

    if (end < gap->end)
        gap->next = new_span(end, gap->end, gap->next);
    gap->end = start;
    if (gap->start == start)
        remove_gap(link);
}

void sma_arena_open(struct arena *arena, size_t bytes)
{
    *arena = (struct arena){.bytes = bytes};
    add_gap(arena, 0, bytes);
}

void sma_arena_close(struct arena *arena)
{
    while (arena->gaps)
        remove_gap(&arena->gaps);
    tdestroy(arena->blocks, free);
    *arena = (struct arena){0};
}

struct span *sma_arena_take(struct arena *arena, size_t bytes, size_t alignment)
{
    if (bytes > arena->bytes)
        return NULL;
    for (struct span **link = &arena->gaps; *link; link = &(*link)->next) {
        size_t start = roundup((*link)->start, alignment);
        size_t end = start + roundup(bytes, ARENA_GRAIN);

        if (end > (*link)->end)
            continue;
        struct span *block = new_span(start, end, NULL);

        cut_from_gap(link, start, end);
        if (!tsearch(block, &arena->blocks, compare))
            sma_fail(OWNER, "out of private memory");
        return block;
    }
    return NULL;
}

struct span *sma_arena_find(const struct arena *arena, size_t offset)
{
    struct span byte = {offset, offset + 1, NULL};
    struct span *const *found = tfind(&byte, &arena->blocks, compare);

    return found ? *found : NULL;
}

bool sma_arena_resize(struct arena *arena, struct span *block, size_t bytes)
{
    if (bytes > arena->bytes)
        return false;
    size_t end = block->start + roundup(bytes, ARENA_GRAIN);
    struct span **link = &arena->gaps;

    if (end <= block->end) {
        add_gap(arena, end, block->end);
    } else {
        while (*link && (*link)->start < block->end)
            link = &(*link)->next;
        if (!*link || (*link)->start != block->end || (*link)->end < end)
            return false;
        cut_from_gap(link, block->end, end);
    }
    block->end = end;
    return true;
}

void sma_arena_give_back(struct arena *arena, struct span *block)
{
    tdelete(block, &arena->blocks, compare);
    add_gap(arena, block->start, block->end);
    free(block);
}

size_t sma_arena_largest_gap(const struct arena *arena)
{
    size_t largest = 0;

    for (const struct span *gap = arena->gaps; gap; gap = gap->next)
        largest = MAX(largest, gap->end - gap->start);
    return largest;
}
