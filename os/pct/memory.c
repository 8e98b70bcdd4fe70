/* The node's free memory. One job has the node at a time, so all of it comes back at once. */
#include "os/pct/pct.h"

#include <string.h>

static struct qk_region free_regions[QK_MAX_REGIONS];

void memory_free_all(void)
{
    memcpy(free_regions, this_node.regions, sizeof free_regions);
}

uint64_t memory_free_bytes(void)
{
    uint64_t bytes = 0;

    for (int i = 0; i < QK_MAX_REGIONS; i++)
        bytes += free_regions[i].bytes;
    return bytes;
}

static uint64_t shares_that_fit(uint64_t share)
{
    uint64_t count = 0;

    for (int i = 0; i < QK_MAX_REGIONS; i++)
        count += free_regions[i].bytes / share;
    return count;
}

/* The best share divides some region evenly, so only those need trying. */
uint64_t memory_largest_share(uint32_t ways)
{
    uint64_t best = 0;

    for (int i = 0; i < QK_MAX_REGIONS; i++) {
        for (uint32_t parts = 1; parts <= ways; parts++) {
            uint64_t share = round_down(free_regions[i].bytes / parts, LARGE_PAGE_BYTES);

            if (share > best && shares_that_fit(share) >= ways)
                best = share;
        }
    }
    return best;
}

struct qk_region memory_take(uint64_t bytes)
{
    bytes = round_up(bytes, LARGE_PAGE_BYTES);
    for (struct qk_region *region = free_regions; region < free_regions + QK_MAX_REGIONS;
         region++) {
        if (region->bytes >= bytes) {
            region->start += bytes;
            region->bytes -= bytes;
            return (struct qk_region){region->start - bytes, bytes};
        }
    }
    return (struct qk_region){0};
}

void *memory_view(uint64_t physical)
{
    return (void *)(QK_SHARED_VIEW + (physical - this_node.regions[0].start));
}
