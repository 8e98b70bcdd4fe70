#include "os/qk/page_table.h"

#include <string.h>

#define PAGE_NO_EXECUTE (1UL << 63)
#define PAGE_ADDRESS    0x000ffffffffff000UL
#define OPEN_TABLE      (PAGE_PRESENT | PAGE_WRITABLE | PAGE_USER) /* only leaves restrict */

/* Which bits of an address index each level. */
enum level {
    ROOT = 39,
    GIGABYTES = 30,
    LARGE_PAGES = 21,
    SMALL_PAGES = 12
};

static uint64_t *entry_in(uint64_t *entries, enum level level, uint64_t address)
{
    return &entries[(address >> level) % TABLE_ENTRIES];
}

static uint64_t *take_page(struct page_table *table)
{
    uint64_t *page = memory_at(table->spare);

    table->spare += PAGE_BYTES;
    return memset(page, 0, PAGE_BYTES);
}

void page_table_create(struct page_table *table, uint64_t memory, uint64_t private_bytes)
{
    table->small_tables = memory;
    table->spare = memory + private_bytes / LARGE_PAGE_BYTES * PAGE_BYTES;
    table->root = memcpy(take_page(table), kernel_page_table, PAGE_BYTES);
}

static uint64_t *table_below(struct page_table *table, uint64_t *entry)
{
    if (!*entry)
        *entry = physical_of(take_page(table)) | OPEN_TABLE;
    return memory_at(*entry & PAGE_ADDRESS);
}

static uint64_t *large_entry(struct page_table *table, uint64_t address)
{
    uint64_t *gigabytes = table_below(table, entry_in(table->root, ROOT, address));
    uint64_t *large_pages = table_below(table, entry_in(gigabytes, GIGABYTES, address));

    return entry_in(large_pages, LARGE_PAGES, address);
}

/* Marked accessed and dirty from the start, so the processor never changes an entry. */
static uint64_t leaf(uint64_t physical, unsigned rights)
{
    if (!rights)
        return 0;
    return physical | PAGE_PRESENT | PAGE_USER | PAGE_ACCESSED | PAGE_DIRTY |
           (rights & QK_WRITE ? PAGE_WRITABLE : 0) | (rights & QK_EXECUTE ? 0 : PAGE_NO_EXECUTE);
}

/* The entry for the nth page of a run that begins with the entry `first`. */
static uint64_t following(uint64_t first, uint64_t n)
{
    return first ? first + n * PAGE_BYTES : 0;
}

/* Returns the small pages under a large entry, first making them say what it said. */
static uint64_t *split(struct page_table *table, uint64_t *large, uint64_t address)
{
    if (address >= QK_DEVICE_VIEW || (*large && !(*large & PAGE_LARGE)))
        return table_below(table, large);
    uint64_t *small = memory_at(table->small_tables + address / LARGE_PAGE_BYTES * PAGE_BYTES);

    for (int i = 0; i < TABLE_ENTRIES; i++)
        small[i] = following(*large & ~PAGE_LARGE, i);
    *large = physical_of(small) | OPEN_TABLE;
    return small;
}

static void join_if_alike(uint64_t *large, const uint64_t *small)
{
    if (!small[0] || (small[0] & PAGE_ADDRESS) % LARGE_PAGE_BYTES != 0)
        return;
    for (int i = TABLE_ENTRIES - 1; i > 0; i--)
        if (small[i] != following(small[0], i))
            return;
    *large = small[0] | PAGE_LARGE;
}

/* Sets a range that lies within one large page. */
static void set_within(struct page_table *table, uint64_t start, uint64_t end, uint64_t physical,
                       unsigned rights)
{
    uint64_t *large = large_entry(table, start);
    uint64_t first = leaf(physical, rights);
    bool may_be_large = !table->stays_small || start >= QK_DEVICE_VIEW;

    if (end - start == LARGE_PAGE_BYTES && physical % LARGE_PAGE_BYTES == 0 &&
        (may_be_large || !first)) {
        *large = first ? first | PAGE_LARGE : 0;
        return;
    }
    uint64_t *small = split(table, large, start);
    uint64_t *entries = entry_in(small, SMALL_PAGES, start);

    for (uint64_t i = 0; i < (end - start) / PAGE_BYTES; i++)
        entries[i] = following(first, i);
    if (may_be_large)
        join_if_alike(large, small);
}

void page_table_set(struct page_table *table, uint64_t start, uint64_t end, uint64_t physical,
                    unsigned rights)
{
    while (start < end) {
        uint64_t boundary = round_down(start, LARGE_PAGE_BYTES) + LARGE_PAGE_BYTES;
        uint64_t stop = boundary < end ? boundary : end;

        set_within(table, start, stop, physical, rights);
        physical += stop - start;
        start = stop;
    }
}
