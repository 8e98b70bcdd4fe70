/*
 * Address spaces and their page tables, walked as the processor would walk them. Physical memory is
 * a piece of the test's own: the direct map's arithmetic wraps round to reach it.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdlib.h>

#define QK_X86_H /* this stands in for the one privileged instruction that space.c uses */
static int tlb_flushes;

static void load_page_table(uint64_t physical __attribute__((unused)))
{
    tlb_flushes++;
}

#include "os/qk/space.c" /* NOLINT(bugprone-suspicious-include) */

#define LARGE         LARGE_PAGE_BYTES
#define PRIVATE_BYTES (4 * LARGE)
#define SHARED_BYTES  (2 * LARGE)
#define PAGES         (PRIVATE_BYTES / PAGE_BYTES)
#define FIRST_PAGE    (QK_RUNTIME_END / PAGE_BYTES)
#define READ_WRITE    (QK_READ | QK_WRITE)
#define LEFT_OVER     0xee /* the tables need not start as zeros */
#define ADDRESS_BITS  0x000ffffffffff000UL

uint64_t kernel_page_table[TABLE_ENTRIES];

static struct space space;
static uint8_t *private, *shared, *tables;

/* The first byte of each page of the image. */
static uint8_t image_byte(uint64_t offset)
{
    return offset / PAGE_BYTES % 100 + 1;
}

static int set_up(void **state __attribute__((unused)))
{
    size_t table_bytes = qk_kernel_bytes(PRIVATE_BYTES, SHARED_BYTES);

    private = memset(aligned_alloc(LARGE, PRIVATE_BYTES), 0, PRIVATE_BYTES);
    shared = aligned_alloc(LARGE, SHARED_BYTES);
    tables = memset(aligned_alloc(PAGE_BYTES, table_bytes), LEFT_OVER, table_bytes);
    for (uint64_t offset = 0; offset < SHARED_BYTES; offset += PAGE_BYTES)
        shared[offset] = image_byte(offset);
    struct qk_process_spec spec = {
        .private_extent = {physical_of(private), PRIVATE_BYTES},
        .shared_extent = {physical_of(shared), SHARED_BYTES},
    };
    space_create(&space, &spec, physical_of(tables), false);
    return 0;
}

static int tear_down(void **state __attribute__((unused)))
{
    free(private);
    free(shared);
    free(tables);
    return 0;
}

struct translation {
    uint8_t *memory;
    unsigned rights;
    bool is_large;
};

static struct translation walk(uint64_t address)
{
    const uint64_t *table = space.pages.root;

    for (int shift = 39;; shift -= 9) {
        uint64_t entry = table[(address >> shift) % TABLE_ENTRIES];

        if (!(entry & PAGE_PRESENT) || !(entry & PAGE_USER))
            return (struct translation){0};
        table = memory_at(entry & ADDRESS_BITS);
        if (shift == 12 || (entry & PAGE_LARGE))
            return (struct translation){(uint8_t *)table + address % (1UL << shift),
                                        QK_READ | (entry & PAGE_WRITABLE ? QK_WRITE : 0) |
                                            (entry >> 63 ? 0 : QK_EXECUTE),
                                        shift == 21};
    }
}

static void a_new_space_has_only_the_runtime_and_the_image(void **state __attribute__((unused)))
{
    assert_null(walk(0).memory);
    assert_null(walk(QK_RUNTIME_END).memory);
    assert_ptr_equal(walk(QK_RUNTIME_START).memory, private + QK_RUNTIME_START);
    assert_ptr_equal(walk(QK_SHARED_VIEW).memory, shared);
    assert_int_equal(walk(QK_SHARED_VIEW).rights, QK_READ);
    assert_null(walk(QK_SHARED_VIEW + SHARED_BYTES).memory);
    assert_null(space_reach(&space, QK_RUNTIME_END, 1, 1, QK_READ));
    assert_null(space_reach(&space, QK_SHARED_VIEW, 1, 1, QK_WRITE));
}

static void pages_split_where_rights_differ_and_join_again(void **state __attribute__((unused)))
{
    assert_int_equal(space_map(&space, LARGE, 3 * LARGE, READ_WRITE), 0);
    for (uint64_t address = LARGE; address < PRIVATE_BYTES; address += PAGE_BYTES) {
        assert_ptr_equal(walk(address).memory, private + address);
        assert_true(walk(address).is_large);
    }
    space_protect(&space, 2 * LARGE + PAGE_BYTES, PAGE_BYTES, QK_READ);
    assert_true(walk(LARGE).is_large && !walk(2 * LARGE).is_large && walk(3 * LARGE).is_large);
    space_protect(&space, 2 * LARGE + PAGE_BYTES, PAGE_BYTES, READ_WRITE);
    assert_true(walk(2 * LARGE).is_large);
}

static void small_pages_never_join(void **state __attribute__((unused)))
{
    space.pages.stays_small = true;
    assert_int_equal(space_map(&space, LARGE, 2 * LARGE, READ_WRITE), 0);
    space_protect(&space, LARGE, PAGE_BYTES, QK_READ);
    space_protect(&space, LARGE, PAGE_BYTES, READ_WRITE);
    for (uint64_t address = LARGE; address < 3 * LARGE; address += PAGE_BYTES) {
        assert_ptr_equal(walk(address).memory, private + address);
        assert_false(walk(address).is_large);
    }
}

static void bad_ranges_are_refused(void **state __attribute__((unused)))
{
    assert_int_equal(space_map(&space, 0, PAGE_BYTES, QK_READ), -EINVAL);
    assert_int_equal(space_map(&space, LARGE + 1, PAGE_BYTES, QK_READ), -EINVAL);
    assert_int_equal(space_map(&space, LARGE, PRIVATE_BYTES, QK_READ), -EINVAL);
    assert_int_equal(space_protect(&space, LARGE, -PAGE_BYTES, QK_READ), -EINVAL);
    assert_int_equal(space_overlay(&space, LARGE, PAGE_BYTES, READ_WRITE, 0), -EINVAL);
    assert_int_equal(space_overlay(&space, LARGE, PAGE_BYTES, QK_READ, SHARED_BYTES), -EINVAL);
}

static void a_full_table_of_overlays_refuses_and_keeps_them(void **state __attribute__((unused)))
{
    const uint64_t length = 3 * PAGE_BYTES;

    for (int i = 0; i < PTL_MAX_OVERLAYS; i++)
        assert_int_equal(space_overlay(&space, LARGE + i * length, length, QK_READ, 0), 0);
    assert_int_equal(space_overlay(&space, 3 * LARGE, length, QK_READ, 0), -ENOMEM);
    assert_int_equal(space_map(&space, LARGE + PAGE_BYTES, PAGE_BYTES, READ_WRITE), -ENOMEM);
    assert_ptr_equal(walk(LARGE + PAGE_BYTES).memory, shared + PAGE_BYTES);
}

/* The model: for each page, what lies behind it, its rights and its first byte. */
static struct translation model[PAGES];
static uint8_t first_bytes[PAGES];

static void change_at_random(void)
{
    static const unsigned choices[] = {0, QK_READ, QK_READ | QK_EXECUTE, READ_WRITE, READ_WRITE};
    uint64_t unit = random() % 4 ? PAGE_BYTES : LARGE;
    uint64_t start = round_down(LARGE + random() % (PRIVATE_BYTES - LARGE), unit);
    uint64_t length = lesser(round_up(1 + random() % LARGE, unit), PRIVATE_BYTES - start);
    uint64_t offset = round_down(random() % LARGE, unit);
    unsigned rights = choices[random() % 5];
    enum {
        MAP,
        PROTECT,
        OVERLAY
    } call = random() % (rights & QK_WRITE ? 2 : 3);
    int flushes = tlb_flushes;

    assert_int_equal(call == MAP       ? space_map(&space, start, length, rights | QK_CLEAR)
                     : call == PROTECT ? space_protect(&space, start, length, rights)
                                       : space_overlay(&space, start, length, rights, offset),
                     0);
    assert_true(tlb_flushes > flushes);
    for (uint64_t done = 0; done < length; done += PAGE_BYTES) {
        uint64_t page = (start + done) / PAGE_BYTES;

        model[page].rights = rights;
        if (call == OVERLAY)
            model[page].memory = shared + offset + done;
        else if (call == MAP || (rights & QK_WRITE))
            model[page].memory = private + start + done;
        if (call != PROTECT)
            first_bytes[page] = call == MAP ? 0 : image_byte(offset + done);
    }
}

static bool could_be_large(const struct translation *pages)
{
    for (int i = 0; i < TABLE_ENTRIES; i++)
        if (pages[i].rights != pages->rights || pages[i].memory != pages->memory + i * PAGE_BYTES)
            return false;
    return pages->rights && (uint64_t)pages->memory % LARGE == 0;
}

/* Writes to each page that allows it, for the next comparison to find. */
static void compare_with_model(void)
{
    for (uint64_t page = FIRST_PAGE; page < PAGES; page++) {
        struct translation found = walk(page * PAGE_BYTES);

        assert_int_equal(found.rights, model[page].rights);
        if (page % TABLE_ENTRIES == 0)
            assert_int_equal(found.is_large, could_be_large(&model[page]));
        if (!found.rights)
            continue;
        assert_ptr_equal(found.memory, model[page].memory);
        assert_ptr_equal(space_reach(&space, page * PAGE_BYTES, 1, 1, found.rights), found.memory);
        assert_int_equal(*found.memory, first_bytes[page]);
        if (found.rights & QK_WRITE)
            *found.memory = first_bytes[page] = random();
    }
}

/* The PCT will not clear that part. */
static void assert_untouched_is_zero(void)
{
    uint64_t first = space.map->low_end / PAGE_BYTES;

    for (uint64_t page = first; page < first + space_untouched(&space).count; page++) {
        assert_int_equal(private[page * PAGE_BYTES], 0);
        assert_ptr_not_equal(walk(page * PAGE_BYTES).memory, private + page * PAGE_BYTES);
    }
}

static void random_changes_agree_with_the_model(void **state)
{
    for (unsigned seed = 1; seed <= 10; seed++) {
        srandom(seed);
        tear_down(state);
        set_up(state);
        memset(first_bytes, 0, sizeof first_bytes);
        for (uint64_t page = FIRST_PAGE; page < PAGES; page++)
            model[page] = (struct translation){.memory = private + page * PAGE_BYTES};
        for (int step = 0; step < 100; step++) {
            change_at_random();
            compare_with_model();
            assert_untouched_is_zero();
        }
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_new_space_has_only_the_runtime_and_the_image),
        TEST(pages_split_where_rights_differ_and_join_again),
        TEST(small_pages_never_join),
        TEST(bad_ranges_are_refused),
        TEST(a_full_table_of_overlays_refuses_and_keeps_them),
        TEST(random_changes_agree_with_the_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
