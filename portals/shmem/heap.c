/* The symmetric heap. Every change to it is a barrier, in which the PEs compare their requests. */
#include "portals/shmem/arena.h"
#include "portals/shmem/library.h"

#include <stdio.h>
#include <sys/mman.h>

#define PAGE_BYTES 4096
#define FULL_TEMPLATE                                                                              \
    "no room for %zu bytes in the symmetric heap: its largest free block has %zu of its %zu; "     \
    "raise SHMEM_SYMMETRIC_SIZE"

static char *base;
static struct arena arena;

/* An aligned start gives an offset the same alignment on every PE, and allows large pages. */
static char *map_aligned(size_t bytes)
{
    char *mapping = mmap(NULL, bytes + HEAP_ALIGNMENT, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (mapping == MAP_FAILED)
        return NULL;
    size_t before = -(uintptr_t)mapping % HEAP_ALIGNMENT;

    if (before)
        munmap(mapping, before);
    munmap(mapping + before + bytes, HEAP_ALIGNMENT - before);
    return mapping + before;
}

void sma_open_heap(struct call call)
{
    size_t wanted = sma_wanted_heap_bytes(call.name);
    size_t bytes = roundup(MAX(wanted, 1), PAGE_BYTES);

    base = map_aligned(bytes);
    if (!base)
        sma_fail(call.name,
                 "no memory for a symmetric heap of %zu bytes: lower SHMEM_SYMMETRIC_SIZE", bytes);
    sma_arena_open(&arena, bytes);
    sma_expose(call, base, bytes, "the symmetric heap");
}

void sma_close_heap(bool keeps_memory)
{
    if (!keeps_memory)
        munmap(base, arena.bytes);
    sma_arena_close(&arena);
}

size_t shmemx_heap_size(void)
{
    return arena.bytes;
}

static void meet(struct call call, enum purpose purpose, size_t first, size_t second)
{
    sma_quiet(call);
    sma_meet(call, (struct intent){.purpose = purpose, .arguments = {first, second}});
}

static enum heap_result look_up(struct call call, const void *block, struct span **span)
{
    size_t offset = (uintptr_t)block - (uintptr_t)base;

    sma_check_running(call);
    if (offset >= arena.bytes)
        return HEAP_OUTSIDE;
    *span = sma_arena_find(&arena, offset);
    if (!*span)
        return HEAP_ALREADY_FREE;
    return (*span)->start == offset ? HEAP_OK : HEAP_NOT_A_START;
}

enum heap_result sma_heap_allocate(struct call call, size_t bytes, size_t alignment, void **block)
{
    meet(call, FOR_ALLOCATION, bytes, alignment);
    const struct span *span = sma_arena_take(&arena, bytes, alignment);

    if (!span)
        return HEAP_FULL;
    *block = base + span->start;
    return HEAP_OK;
}

enum heap_result sma_heap_resize(struct call call, size_t bytes, void **block)
{
    struct span *span;
    enum heap_result result = look_up(call, *block, &span);

    if (result != HEAP_OK)
        return result;
    meet(call, FOR_RESIZING, span->start, bytes);
    if (sma_arena_resize(&arena, span, bytes))
        return HEAP_OK;
    const struct span *moved = sma_arena_take(&arena, bytes, ARENA_GRAIN);

    if (!moved)
        return HEAP_FULL;
    *block = memcpy(base + moved->start, *block, span->end - span->start);
    sma_arena_give_back(&arena, span);
    meet(call, FOR_RESIZING, moved->start, bytes); /* or the copy might undo an early put */
    return HEAP_OK;
}

enum heap_result sma_heap_free(struct call call, void *block)
{
    struct span *span;
    enum heap_result result = look_up(call, block, &span);

    if (result != HEAP_OK)
        return result;
    meet(call, FOR_FREEING, span->start, 0);
    sma_arena_give_back(&arena, span);
    return HEAP_OK;
}

void sma_heap_fail(struct call call, enum heap_result result, const void *block, size_t bytes)
{
    if (result == HEAP_BAD_LENGTH)
        sma_fail(call.name, "the length must be above 0");
    if (result == HEAP_FULL)
        sma_fail(call.name, FULL_TEMPLATE, bytes, sma_arena_largest_gap(&arena), arena.bytes);
    if (result == HEAP_OUTSIDE)
        sma_fail(call.name, "%p is not in the symmetric heap", block);
    sma_fail(call.name, "%p is %s", block,
             result == HEAP_ALREADY_FREE ? "free already" : "not the start of a block");
}

/* C's routines answer a full heap with a null pointer, which programs seldom expect. */
static void *block_or_null(struct call call, enum heap_result result, void *block, size_t bytes)
{
    if (result == HEAP_OK)
        return block;
    if (result != HEAP_FULL)
        sma_heap_fail(call, result, block, bytes);
    if (sma.pe == 0)
        sma_say(call.name, FULL_TEMPLATE, bytes, sma_arena_largest_gap(&arena), arena.bytes);
    return NULL;
}

static void *allocate(struct call call, size_t bytes, size_t alignment)
{
    void *block = NULL;

    if (alignment == 0 || !powerof2(alignment) || alignment > HEAP_ALIGNMENT)
        sma_fail(call.name, "the alignment is %zu, not a power of two up to %lu", alignment,
                 HEAP_ALIGNMENT);
    if (bytes == 0)
        return NULL;
    enum heap_result result = sma_heap_allocate(call, bytes, alignment, &block);

    return block_or_null(call, result, block, bytes);
}

static void release(struct call call, void *block)
{
    if (block)
        block_or_null(call, sma_heap_free(call, block), block, 0);
}

static void *reallocate(struct call call, void *block, size_t bytes)
{
    if (!block)
        return allocate(call, bytes, ARENA_GRAIN);
    if (bytes == 0) {
        release(call, block);
        return NULL;
    }
    enum heap_result result = sma_heap_resize(call, bytes, &block);

    return block_or_null(call, result, block, bytes);
}

void *shmem_malloc(size_t size)
{
    return allocate(CALL, size, ARENA_GRAIN);
}

void *shmem_calloc(size_t count, size_t size)
{
    size_t bytes;

    if (__builtin_mul_overflow(count, size, &bytes))
        bytes = SIZE_MAX;
    void *block = allocate(CALL, bytes, ARENA_GRAIN);

    if (!block)
        return NULL;
    memset(block, 0, bytes);
    meet(CALL, FOR_ALLOCATION, bytes, 0); /* or the clearing might undo an early put */
    return block;
}

void *shmem_align(size_t alignment, size_t size)
{
    return allocate(CALL, size, alignment);
}

void *shmem_realloc(void *ptr, size_t size)
{
    return reallocate(CALL, ptr, size);
}

void shmem_free(void *ptr)
{
    release(CALL, ptr);
}

void *shmalloc(size_t size) ALIAS_OF(shmem_malloc);
void *shmemalign(size_t alignment, size_t size) ALIAS_OF(shmem_align);
void *shrealloc(void *ptr, size_t size) ALIAS_OF(shmem_realloc);
void shfree(void *ptr) ALIAS_OF(shmem_free);
