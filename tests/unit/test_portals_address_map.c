/* What a NIC makes of a process's addresses. */
#include "portals/core/address_map.h"
#include "tests/unit/unit.h"

#define PRIVATE 0x10000000
#define SHARED  0x20000000
#define VIEW    0x700000

static struct ptl_address_map map;

static int set_up(void **state __attribute__((unused)))
{
    map = (struct ptl_address_map){
        .private_base = PRIVATE,
        .low_start = 0x1000,
        .low_end = 0x9000,
        .high_start = 0xc000,
        .high_end = 0x10000,
        .shared_base = SHARED,
        .shared_bytes = 0x4000,
        .shared_view = VIEW,
        .overlays_used = 1,
        .overlays = {{0x2000, 0x4000, 0x1000}},
    };
    return 0;
}

static void assert_found(uint64_t start, uint64_t length, uint64_t physical, bool writable)
{
    struct ptl_region region = ptl_translate(&map, start, length);

    assert_true(region.valid);
    assert_int_equal(region.buffer.address, physical);
    assert_int_equal(region.writable, writable);
}

#define assert_refused(start, length) assert_false(ptl_translate(&map, start, length).valid)

TEST(only_cleared_private_memory_is_found)
{
    assert_found(0x4000, 0x5000, PRIVATE + 0x4000, true);
    assert_found(0xc000, 0x4000, PRIVATE + 0xc000, true);
    assert_refused(0xfff, 2);
    assert_refused(0x8fff, 2);
    assert_refused(0xbfff, 2);
    assert_refused(0xffff, 2);
    assert_refused(0x8000, 0x5000);
    map.low_end = map.high_start;
    assert_found(0x8000, 0x5000, PRIVATE + 0x8000, true);
}

TEST(an_overlay_is_read_only_and_cannot_be_straddled)
{
    assert_found(0x2000, 0x2000, SHARED + 0x1000, false);
    assert_found(0x3fff, 1, SHARED + 0x2fff, false);
    assert_found(0x1000, 0x1000, PRIVATE + 0x1000, true);
    assert_refused(0x1fff, 2);
    assert_refused(0x3fff, 2);
    assert_refused(0x1000, 0x4000);
    map.overlays[0].offset = map.shared_bytes - 1;
    assert_refused(0x2000, 2);
}

TEST(the_view_shows_the_shared_extent_and_no_more)
{
    assert_found(VIEW, 0x4000, SHARED, false);
    assert_refused(VIEW + 1, 0x4000);
    assert_refused(VIEW - 1, 2);
    map.shared_writable = true;
    assert_found(VIEW + 5, 1, SHARED + 5, true);
}

TEST(ranges_that_wrap_are_refused)
{
    assert_refused(0x5000, UINT64_MAX);
    assert_refused(0x5000, UINT64_MAX - 0x5000);
    assert_refused(VIEW + 8, UINT64_MAX - 4);
    assert_refused(UINT64_MAX, 0x5000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(only_cleared_private_memory_is_found, set_up),
        cmocka_unit_test_setup(an_overlay_is_read_only_and_cannot_be_straddled, set_up),
        cmocka_unit_test_setup(the_view_shows_the_shared_extent_and_no_more, set_up),
        cmocka_unit_test_setup(ranges_that_wrap_are_refused, set_up),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
