#include "os/qk/memory.h"
#include "os/include/clear.h"
#include "os/qk/console.h"
#include "os/qk/panic.h"

#include <string.h>

#define MOST_RANGES      128                        /* UEFI leaves its memory in many pieces */
#define RAM_END          (TABLE_ENTRIES * GIGABYTE) /* and the PCT's view of it fits one table */
#define DIRECT_MAP_SLOT  (TABLE_ENTRIES / 2)
#define DIRECT_MAP_BYTES ((TABLE_ENTRIES - 1 - DIRECT_MAP_SLOT) * RAM_END)
#define REAL_MODE_START  0x8000
#define REAL_MODE_END    0xa0000
#define FIRMWARES_EDGE   (2 * LARGE_PAGE_BYTES) /* of a range: where a BIOS and a loader work */
#define TABLE            (PAGE_WRITABLE | PAGE_PRESENT)

extern const char kernel_end[];

/* The RAM above the kernel, in rising order. */
static struct range {
    uint64_t start, end;
    uint32_t domain;
} ranges[MOST_RANGES], *ranges_end = ranges;

static uint64_t low_page;

static void insert(struct range range)
{
    struct range *place = ranges_end;

    if (ranges_end == ranges + MOST_RANGES) {
        print("leaving out the memory from 0x%lx to 0x%lx", range.start, range.end);
        return;
    }
    for (ranges_end++; place > ranges && place[-1].start > range.start; place--)
        place[0] = place[-1];
    *place = range;
}

static void take_out(struct range *range)
{
    for (ranges_end--; range < ranges_end; range++)
        range[0] = range[1];
}

static void note_low_page(uint64_t start, uint64_t end)
{
    uint64_t page = start < REAL_MODE_START ? REAL_MODE_START : round_up(start, PAGE_BYTES);

    if (!low_page && page + PAGE_BYTES <= end && page < REAL_MODE_END)
        low_page = page;
}

void memory_add(uint64_t start, uint64_t bytes)
{
    struct range new = {start, start + bytes, 0};

    note_low_page(new.start, new.end);
    if (new.end > RAM_END) {
        print("leaving out the memory from 0x%lx to 0x%lx, which is beyond 512 GB",
              new.start > RAM_END ? new.start : RAM_END, new.end);
        new.end = RAM_END;
    }
    if (new.start < physical_of(kernel_end))
        new.start = physical_of(kernel_end);
    if (new.end <= new.start)
        return;
    for (struct range *old = ranges_end; old-- > ranges;) {
        if (old->start > new.end || old->end < new.start)
            continue;
        new.start = old->start < new.start ? old->start : new.start;
        new.end = old->end > new.end ? old->end : new.end;
        take_out(old);
    }
    insert(new);
}

static void cut_at(uint64_t address)
{
    for (struct range *range = ranges; range < ranges_end; range++) {
        if (range->start < address && address < range->end) {
            struct range upper = {address, range->end, range->domain};

            range->end = address;
            insert(upper);
        }
    }
}

/* A domain may be described in several pieces, which must not leave its memory in as many. */
void memory_place(uint64_t start, uint64_t bytes, uint32_t domain)
{
    cut_at(start);
    cut_at(start + bytes);
    for (struct range *range = ranges; range < ranges_end; range++)
        if (range->start >= start && range->end <= start + bytes)
            range->domain = domain;
    for (struct range *range = ranges_end - 1; range > ranges; range--) {
        if (range[-1].end == range->start && range[-1].domain == range->domain) {
            range[-1].end = range->end;
            take_out(range);
        }
    }
}

uint64_t memory_low_page(void)
{
    if (!low_page)
        panic("the firmware leaves no page below 640 KB for the other cores to start in");
    return low_page;
}

uint64_t memory_take(uint64_t bytes, uint64_t alignment)
{
    for (struct range *range = ranges; range < ranges_end; range++) {
        uint64_t start = round_up(range->start, alignment);

        if (start + bytes <= range->end && start + bytes <= BOOT_MAPPED_GB * GIGABYTE) {
            range->start = start + bytes;
            return start;
        }
    }
    panic("too little memory below 4 GB to boot in");
}

void *memory_take_zeroed(uint64_t bytes)
{
    return memset(memory_at(memory_take(bytes, PAGE_BYTES)), 0, bytes);
}

static void map_gigabyte(uint64_t start)
{
    uint64_t *upper = &kernel_page_table[DIRECT_MAP_SLOT + start / RAM_END];

    if (!*upper)
        *upper = physical_of(memory_take_zeroed(PAGE_BYTES)) | TABLE;
    uint64_t *entry =
        (uint64_t *)memory_at(round_down(*upper, PAGE_BYTES)) + start / GIGABYTE % TABLE_ENTRIES;

    if (*entry)
        return;
    uint64_t *pages = memory_take_zeroed(PAGE_BYTES);

    for (uint64_t i = 0; i < TABLE_ENTRIES; i++)
        pages[i] = (start + i * LARGE_PAGE_BYTES) | PAGE_LARGE | TABLE;
    *entry = physical_of(pages) | TABLE;
}

void *memory_reach(uint64_t physical, uint64_t bytes)
{
    if (physical + bytes > DIRECT_MAP_BYTES)
        panic("0x%lx is beyond the direct map", physical);
    for (uint64_t at = round_down(physical, GIGABYTE); at < physical + bytes; at += GIGABYTE)
        map_gigabyte(at);
    return memory_at(physical);
}

uint64_t memory_end(void)
{
    return ranges_end > ranges ? ranges_end[-1].end : 0;
}

static struct qk_region large_pages_of(const struct range *range)
{
    uint64_t start = round_up(range->start, LARGE_PAGE_BYTES);
    uint64_t end = round_down(range->end, LARGE_PAGE_BYTES);

    return (struct qk_region){start, start < end ? end - start : 0};
}

static void keep_the_largest(void)
{
    while (ranges_end > ranges) {
        struct range *smallest = ranges;

        for (struct range *range = ranges; range < ranges_end; range++)
            if (large_pages_of(range).bytes < large_pages_of(smallest).bytes)
                smallest = range;
        if (large_pages_of(smallest).bytes && ranges_end - ranges <= QK_MAX_REGIONS)
            return;
        if (large_pages_of(smallest).bytes)
            print("leaving out the memory from 0x%lx to 0x%lx", smallest->start, smallest->end);
        take_out(smallest);
    }
    panic("no memory is left for jobs");
}

void memory_clear(bool was_zero)
{
    for (const struct range *range = ranges; range < ranges_end; range++)
        memory_reach(range->start, range->end - range->start);
    for (const struct range *range = ranges; range < ranges_end; range++) {
        struct qk_region all = large_pages_of(range);

        if (was_zero && all.bytes > 2 * FIRMWARES_EDGE) {
            clear_pages(memory_at(all.start + all.bytes - FIRMWARES_EDGE), FIRMWARES_EDGE);
            all.bytes = FIRMWARES_EDGE;
        }
        clear_pages(memory_at(all.start), all.bytes);
    }
}

void memory_hand_over(struct qk_node *node)
{
    keep_the_largest();
    for (const struct range *range = ranges; range < ranges_end; range++) {
        node->region_domains[node->region_count] = range->domain;
        node->regions[node->region_count++] = large_pages_of(range);
    }
    ranges_end = ranges;
}
