/* The books of SHMEM's symmetric heap, against a map with an owner for each grain. */
#include "tests/unit/unit.h"

#include <stdlib.h>

#include "portals/shmem/arena.h"
#include "portals/shmem/library.h"

#define GRAINS 512
#define BYTES  ((size_t)GRAINS * ARENA_GRAIN)
#define STEPS  20000

static struct arena arena;
static struct span *owners[GRAINS];
static unsigned short seed[3] = {1, 2, 3};

void *sma_allocate(const char *routine __attribute__((unused)), size_t count, size_t size)
{
    return calloc(count, size);
}

void sma_fail(const char *routine, const char *format, ...)
{
    print_error("%s: %s\n", routine, format);
    abort();
}

static size_t below(size_t limit)
{
    return (size_t)nrand48(seed) % limit;
}

static size_t free_grains_from(size_t first)
{
    size_t end = first;

    while (end < GRAINS && !owners[end])
        end++;
    return end - first;
}

static void set_owner(const struct span *block, struct span *owner)
{
    for (size_t offset = block->start; offset < block->end; offset += ARENA_GRAIN)
        owners[offset / ARENA_GRAIN] = owner;
}

static void take(size_t bytes, size_t alignment)
{
    size_t start = 0;

    while (start < BYTES && free_grains_from(start / ARENA_GRAIN) * ARENA_GRAIN < bytes)
        start += alignment;
    struct span *block = sma_arena_take(&arena, bytes, alignment);

    assert_int_equal(block != NULL, start < BYTES);
    if (!block)
        return;
    assert_int_equal(block->start, start);
    assert_in_range(block->end - start, bytes, bytes + ARENA_GRAIN - 1);
    set_owner(block, block);
}

static void resize(struct span *block, size_t bytes)
{
    set_owner(block, NULL);
    bool fits = free_grains_from(block->start / ARENA_GRAIN) * ARENA_GRAIN >= bytes;
    size_t end = fits ? block->start + roundup(bytes, ARENA_GRAIN) : block->end;

    assert_int_equal(sma_arena_resize(&arena, block, bytes), fits);
    assert_int_equal(block->end, end);
    set_owner(block, block);
}

static size_t largest_gap(void)
{
    size_t largest = 0;

    for (size_t grain = 0, run = 0; grain < GRAINS; grain++) {
        run = owners[grain] ? 0 : run + ARENA_GRAIN;
        largest = MAX(largest, run);
    }
    return largest;
}

TEST(random_requests_get_the_first_place_that_fits)
{
    sma_arena_open(&arena, BYTES);
    for (int step = 0; step < STEPS; step++) {
        size_t offset = below(BYTES), bytes = 1 + below(BYTES / 16);
        struct span *block = sma_arena_find(&arena, offset);

        assert_ptr_equal(block, owners[offset / ARENA_GRAIN]);
        if (!block || below(3) == 0) {
            take(bytes, (size_t)ARENA_GRAIN << below(5));
        } else if (below(3) == 0) {
            resize(block, bytes);
        } else {
            set_owner(block, NULL);
            sma_arena_give_back(&arena, block);
        }
        assert_int_equal(sma_arena_largest_gap(&arena), largest_gap());
    }
    sma_arena_close(&arena);
}

TEST(a_size_that_would_wrap_around_does_not_fit)
{
    sma_arena_open(&arena, BYTES);
    assert_null(sma_arena_take(&arena, SIZE_MAX, ARENA_GRAIN));
    assert_false(sma_arena_resize(&arena, sma_arena_take(&arena, BYTES, ARENA_GRAIN), SIZE_MAX));
    sma_arena_close(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_requests_get_the_first_place_that_fits),
        cmocka_unit_test(a_size_that_would_wrap_around_does_not_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
