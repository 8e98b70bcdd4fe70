/* The node model, on made-up patterns of access. */
#include "machine/emulator/stalls.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

#define NS        1000L
#define KB        1024L
#define MB        (KB * KB)
#define LINE      64L
#define CORES     4
#define LINE_PS   (5 * NS) /* on the bus */
#define WALK_PS   (7 * NS)
#define SHARED_PS (20 * NS)
#define MEMORY_PS (60 * NS)
#define KERNEL    0xffff800000000000UL
#define SMALL     STALLS_SMALL_PAGE_SHIFT
#define LARGE     STALLS_LARGE_PAGE_SHIFT
#define GIANT     30
#define LOAD      false
#define STORE     true

static const struct stall_parameters usual = {
    .small_tlb_entries = 512,
    .large_tlb_entries = 8,
    .private_cache_kb = 64,
    .shared_cache_kb = 256,
    .shared_cache_ns = SHARED_PS / NS,
    .memory_ns = MEMORY_PS / NS,
    .bus_mb_per_s = 12800,
};

static struct stalls node;
static int64_t times[CORES];

static void remake(struct stall_parameters parameters)
{
    stalls_free(&node);
    assert_true(stalls_make(&node, &parameters, CORES, 100 * NS));
    for (int core = 0; core < CORES; core++)
        times[core] = 0;
}

static int set_up(void **state __attribute__((unused)))
{
    remake(usual);
    return 0;
}

static int64_t live_through(int core, struct access access)
{
    const int64_t stall = stalls_access(&node, core, &access, times[core]);
    times[core] += stall;
    return stall;
}

static int64_t touch(int core, uint64_t address, bool is_store)
{
    return live_through(core, (struct access){address, address, GIANT, is_store});
}

/* These return the mean stall. */
static int64_t sweep(int core, long bytes, long stride, bool is_store)
{
    int64_t total = 0;
    for (long at = 0; at < bytes; at += stride)
        total += touch(core, at, is_store);
    return total / (bytes / stride);
}

/* The pages all lie on one line of memory, so that only the TLB can miss. */
static int64_t visit(uint64_t base, long pages, int step_shift, int page_shift)
{
    int64_t total = 0;
    for (long page = 0; page < pages; page++)
        total += live_through(0, (struct access){base + (page << step_shift), 0, page_shift, LOAD});
    return total / pages;
}

static void remake_with_walks(void)
{
    struct stall_parameters parameters = usual;
    parameters.tlb_miss_ns = WALK_PS / NS;
    remake(parameters);
    touch(0, 0, LOAD);
}

TEST(each_tlb_holds_its_own_number_of_pages)
{
    const struct {
        long entries;
        int shift;
    } sizes[] = {{512, SMALL}, {8, LARGE}, {8, GIANT}};

    for (size_t each = 0; each < COUNT_OF(sizes); each++) {
        const int shift = sizes[each].shift;
        remake_with_walks();
        visit(0, sizes[each].entries, shift, shift);
        assert_int_equal(visit(0, sizes[each].entries, shift, shift), 0);
        visit(0, 2 * sizes[each].entries, shift, shift);
        assert_int_equal(visit(0, 2 * sizes[each].entries, shift, shift), WALK_PS);
    }
}

TEST(the_better_page_size_depends_on_the_pattern)
{
    remake_with_walks();
    for (int round = 0; round < 2; round++) {
        const int64_t dense[] = {visit(0, 2048, SMALL, SMALL), visit(0, 2048, SMALL, LARGE)};
        assert_true(dense[0] == WALK_PS && dense[1] < WALK_PS / 100);
    }
    visit(0, 16, LARGE, LARGE);
    assert_int_equal(visit(0, 16, LARGE, LARGE), WALK_PS);
    visit(0, 8, LARGE, SMALL);
    assert_int_equal(visit(0, 8, LARGE, SMALL), 0);
}

TEST(new_page_tables_empty_the_lower_half_of_one_cores_tlbs)
{
    remake_with_walks();
    for (int shift = SMALL; shift <= LARGE; shift += LARGE - SMALL) {
        visit(0, 4, shift, shift);
        visit(KERNEL, 4, shift, shift);
        stalls_switch_space(&node, 1);
        assert_int_equal(visit(0, 4, shift, shift), 0);
        stalls_switch_space(&node, 0);
        assert_int_equal(visit(KERNEL, 4, shift, shift), 0);
        assert_int_equal(visit(0, 4, shift, shift), WALK_PS);
    }
}

/* Every third line: none has a neighbour, and all sets are used. */
static int64_t scattered_again(long kilobytes)
{
    sweep(0, 3 * kilobytes * KB, 3 * LINE, LOAD);
    return sweep(0, 3 * kilobytes * KB, 3 * LINE, LOAD);
}

TEST(a_working_set_costs_what_the_level_that_holds_it_does)
{
    assert_int_equal(scattered_again(64), 0);
    remake(usual);
    assert_int_equal(scattered_again(64 + 256), SHARED_PS);
    remake(usual);
    assert_int_equal(scattered_again(400), MEMORY_PS + LINE_PS);
}

TEST(a_node_may_have_no_shared_cache_or_one_of_any_size)
{
    struct stall_parameters parameters = usual;
    parameters.shared_cache_kb = 0;
    remake(parameters);
    assert_int_equal(scattered_again(128), MEMORY_PS + LINE_PS);
    parameters.shared_cache_kb = 384;
    remake(parameters);
    assert_int_equal(scattered_again(400), SHARED_PS);
}

TEST(cores_push_each_other_out_of_the_shared_cache_alone)
{
    assert_int_equal(scattered_again(256), SHARED_PS);
    for (long at = 0; at < MB; at += LINE)
        touch(1, 16 * MB + at, LOAD);
    times[0] = times[1] + 10000 * NS;
    assert_int_equal(touch(0, 3 * (256 * KB - LINE), LOAD), 0);
    assert_int_equal(touch(0, 0, LOAD), MEMORY_PS + LINE_PS);
}

TEST(a_stream_costs_the_bus_alone_and_a_written_one_twice)
{
    assert_in_range(sweep(0, 4 * MB, LINE, LOAD), LINE_PS, LINE_PS + 1);
    sweep(0, 4 * MB, LINE, STORE);
    assert_in_range(sweep(0, 4 * MB, LINE, STORE), 2 * LINE_PS, 2 * LINE_PS + 1);
}

TEST(a_store_takes_a_line_from_the_other_cores)
{
    touch(0, 0, LOAD);
    assert_int_equal(touch(0, 0, STORE), 0);
    for (int round = 0; round < 2; round++) {
        assert_int_equal(touch(1, 0, LOAD), SHARED_PS);
        assert_int_equal(touch(0, 0, LOAD) + touch(1, 0, LOAD), 0);
        assert_int_equal(touch(0, 0, STORE), SHARED_PS);
        assert_int_equal(touch(0, 0, STORE), 0);
    }
}

/* The cores stream through 2 MB each, in turns of ten lines. Returns core 0's time for a line. */
static int64_t stream_together(int cores, int64_t work)
{
    const long lines = 2 * MB / LINE;
    long done[CORES] = {0};
    while (done[0] < lines) {
        int core = 0;
        for (int other = 1; other < cores; other++)
            core = times[other] < times[core] ? other : core;
        for (int line = 0; line < 10; line++) {
            times[core] += work;
            touch(core, 16 * MB * core + LINE * done[core]++, LOAD);
        }
    }
    return times[0] / done[0];
}

TEST(busy_cores_share_the_bus_equally_and_fill_it)
{
    for (int cores = 1; cores <= CORES; cores++) {
        remake(usual);
        assert_in_range(stream_together(cores, 0), cores * LINE_PS * 97 / 100,
                        cores * LINE_PS * 101 / 100);
    }
}

TEST(a_very_slow_bus_is_shared_too)
{
    struct stall_parameters parameters = usual;
    parameters.bus_mb_per_s /= 1280;
    remake(parameters);
    assert_in_range(stream_together(CORES, 0) / (1280 * LINE_PS / 10), 9 * CORES, 10 * CORES);
}

TEST(cores_that_mostly_compute_hardly_slow_each_other)
{
    const int64_t alone = stream_together(1, 100 * NS);
    remake(usual);
    assert_in_range(stream_together(CORES, 100 * NS), alone + 1, alone * 101 / 100);
}

TEST(work_hides_its_share_of_a_stream_but_never_beats_the_bus)
{
    struct stall_parameters parameters = usual;
    parameters.overlap_percent = 50;
    const int64_t cases[][2] = {{0, LINE_PS}, {4 * NS, 7 * NS}, {20 * NS, 20 * NS}};
    for (size_t each = 0; each < COUNT_OF(cases); each++) {
        remake(parameters);
        assert_in_range(stream_together(1, cases[each][0]), cases[each][1], cases[each][1] + 3);
    }
    times[0] += 1000000 * NS;
    assert_int_equal(touch(0, 64 * MB, LOAD), MEMORY_PS + LINE_PS);
}

static int64_t random_accesses(bool skips, long *skipped)
{
    unsigned seed = 1;
    remake_with_walks();
    for (int count = 0; count < 100000; count++) {
        const int core = rand_r(&seed) % 2;
        const uint64_t address = rand_r(&seed) % (count % 8 ? 2 * KB : 8 * MB);
        const struct access access = {address, address, SMALL, rand_r(&seed) % 4 == 0};
        if (skips && stalls_can_skip(&node.cores[core], &access))
            ++*skipped;
        else
            live_through(core, access);
    }
    return times[0] + times[1];
}

TEST(skipping_what_may_be_skipped_changes_nothing)
{
    long skipped = 0;
    assert_int_equal(random_accesses(true, &skipped), random_accesses(false, NULL));
    assert_true(skipped > 10000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(each_tlb_holds_its_own_number_of_pages, set_up),
        cmocka_unit_test_setup(the_better_page_size_depends_on_the_pattern, set_up),
        cmocka_unit_test_setup(new_page_tables_empty_the_lower_half_of_one_cores_tlbs, set_up),
        cmocka_unit_test_setup(a_working_set_costs_what_the_level_that_holds_it_does, set_up),
        cmocka_unit_test_setup(a_node_may_have_no_shared_cache_or_one_of_any_size, set_up),
        cmocka_unit_test_setup(cores_push_each_other_out_of_the_shared_cache_alone, set_up),
        cmocka_unit_test_setup(a_stream_costs_the_bus_alone_and_a_written_one_twice, set_up),
        cmocka_unit_test_setup(a_store_takes_a_line_from_the_other_cores, set_up),
        cmocka_unit_test_setup(busy_cores_share_the_bus_equally_and_fill_it, set_up),
        cmocka_unit_test_setup(a_very_slow_bus_is_shared_too, set_up),
        cmocka_unit_test_setup(cores_that_mostly_compute_hardly_slow_each_other, set_up),
        cmocka_unit_test_setup(work_hides_its_share_of_a_stream_but_never_beats_the_bus, set_up),
        cmocka_unit_test_setup(skipping_what_may_be_skipped_changes_nothing, set_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
