#include "os/qk/memory.h"
#include "os/qk/console.h"
#include "os/qk/panic.h"

#include <string.h>

#define DIRECT_MAP_BYTES (TABLE_ENTRIES * GIGABYTE)

extern const char kernel_end[];
extern uint64_t direct_map_table[TABLE_ENTRIES];

/* The RAM above the kernel, in rising order. The kernel takes from the front of the first. */
static struct qk_region regions[QK_MAX_REGIONS];
static uint32_t region_count;

void memory_add(uint64_t start, uint64_t bytes)
{
    uint64_t end = start + bytes;

    if (start < physical_of(kernel_end))
        start = physical_of(kernel_end);
    if (end <= start)
        return;
    if (region_count == QK_MAX_REGIONS || end > DIRECT_MAP_BYTES) {
        print("leaving out the memory from 0x%lx to 0x%lx", start, end);
        return;
    }
    uint32_t place = region_count++;
    for (; place > 0 && regions[place - 1].start > start; place--)
        regions[place] = regions[place - 1];
    regions[place] = (struct qk_region){start, end - start};
}

uint64_t memory_take(uint64_t bytes, uint64_t alignment)
{
    uint64_t end = regions[0].start + regions[0].bytes;
    uint64_t start = round_up(regions[0].start, alignment);

    if (start + bytes > end)
        panic("too little memory to boot in");
    regions[0] = (struct qk_region){start + bytes, end - start - bytes};
    return start;
}

void *memory_reach(uint64_t physical, uint64_t bytes)
{
    if (physical + bytes > DIRECT_MAP_BYTES)
        panic("0x%lx is beyond the direct map", physical);
    for (uint64_t index = physical / GIGABYTE; index * GIGABYTE < physical + bytes; index++) {
        if (direct_map_table[index])
            continue;
        uint64_t *pages = memory_at(memory_take(PAGE_BYTES, PAGE_BYTES));

        for (uint64_t i = 0; i < TABLE_ENTRIES; i++)
            pages[i] = (index * GIGABYTE + i * LARGE_PAGE_BYTES) | PAGE_LARGE | PAGE_WRITABLE |
                       PAGE_PRESENT;
        direct_map_table[index] = physical_of(pages) | PAGE_WRITABLE | PAGE_PRESENT;
    }
    return memory_at(physical);
}

uint64_t memory_end(void)
{
    return region_count ? regions[region_count - 1].start + regions[region_count - 1].bytes : 0;
}

void memory_hand_over(struct qk_node *node)
{
    for (uint32_t i = 0; i < region_count; i++)
        memory_reach(regions[i].start, regions[i].bytes);
    for (uint32_t i = 0; i < region_count; i++) {
        uint64_t start = round_up(regions[i].start, LARGE_PAGE_BYTES);
        uint64_t end = round_down(regions[i].start + regions[i].bytes, LARGE_PAGE_BYTES);

        if (start < end)
            node->regions[node->region_count++] = (struct qk_region){start, end - start};
    }
    if (node->region_count == 0)
        panic("no memory is left for jobs");
    memset(regions, 0, sizeof regions);
}
