/* How the PCT shares out a node's memory. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdlib.h>

#define OS_CLEAR_H /* this stands in for it, and counts the bytes */
static uint64_t cleared_bytes, last_cleared;

static void clear_pages(void *start, uint64_t bytes)
{
    cleared_bytes += bytes;
    last_cleared = bytes ? (uint64_t)start : last_cleared;
}

#include "os/pct/memory.c" /* NOLINT(bugprone-suspicious-include) */

#define LARGE LARGE_PAGE_BYTES

struct qk_node this_node;

/* A node with two regions of so many large pages, and a hole between them. */
static void boot_with(uint64_t low_pages, uint64_t high_pages)
{
    this_node = (struct qk_node){
        .region_count = 2,
        .regions = {{2 * LARGE, low_pages * LARGE}, {2048 * LARGE, high_pages * LARGE}},
    };
    memory_free_all();
}

static void pieces_are_whole_large_pages_of_one_region(void **state __attribute__((unused)))
{
    boot_with(3, 5);
    struct qk_region first = memory_take(1);
    struct qk_region second = memory_take(2 * LARGE + 1);

    assert_int_equal(first.start, 2 * LARGE);
    assert_int_equal(first.bytes, LARGE);
    assert_int_equal(second.start, 2048 * LARGE);
    assert_int_equal(second.bytes, 3 * LARGE);
    assert_ptr_equal(memory_view(first.start), QK_SHARED_VIEW);
    assert_int_equal(memory_take(3 * LARGE).bytes, 0);
    assert_int_equal(memory_take(UINT64_MAX).bytes, 0);
    assert_int_equal(memory_node_bytes(), 8 * LARGE);
}

static void what_a_job_could_have_written_is_cleared_once(void **state __attribute__((unused)))
{
    boot_with(3, 5);
    uint64_t low = memory_take(2 * LARGE).start, high = memory_take(4 * LARGE).start;

    memory_note_untouched((struct qk_pages){high / PAGE_BYTES + 1, 7});
    memory_note_untouched((struct qk_pages){high / PAGE_BYTES + 100, 0});
    memory_note_untouched((struct qk_pages){low / PAGE_BYTES, 3});
    cleared_bytes = 0;
    memory_free_all();
    memory_free_all();
    assert_int_equal(cleared_bytes, 6 * LARGE - 10 * PAGE_BYTES);
    assert_ptr_equal(last_cleared, memory_view(high + 8 * PAGE_BYTES));
}

static uint32_t times_taken(uint64_t bytes)
{
    uint32_t times = 0;

    memory_free_all();
    while (memory_take(bytes).bytes)
        times++;
    return times;
}

static void the_largest_share_fits_and_no_larger_does(void **state __attribute__((unused)))
{
    srandom(1);
    for (int round = 0; round < 2000; round++) {
        uint32_t ways = 1 + random() % QK_MAX_CORES;

        boot_with(random() % 100, random() % 100);
        uint64_t share = memory_largest_share(ways);
        assert_int_equal(share % LARGE, 0);
        assert_true(share == 0 || times_taken(share) >= ways);
        assert_true(times_taken(share + LARGE) < ways);
    }
}

static void near_shares_are_those_of_the_most_crowded_domain(void **state __attribute__((unused)))
{
    boot_with(10, 9);
    this_node.region_domains[1] = this_node.core_domains[1] = this_node.core_domains[3] = 7;
    assert_int_equal(memory_largest_near_share(1, 3, 1), 4 * LARGE);
    assert_int_equal(memory_largest_near_share(0, 2, 2), 5 * LARGE);
    assert_int_equal(memory_take_near(3, LARGE).start, 2048 * LARGE);
    assert_int_equal(memory_take_near(3, 9 * LARGE).bytes, 0);
    this_node.core_domains[2] = 8; /* which has no memory */
    assert_int_equal(memory_largest_near_share(1, 3, 1), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_are_whole_large_pages_of_one_region),
        cmocka_unit_test(what_a_job_could_have_written_is_cleared_once),
        cmocka_unit_test(the_largest_share_fits_and_no_larger_does),
        cmocka_unit_test(near_shares_are_those_of_the_most_crowded_domain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
