/*
 * The node's free memory. One job has the node at a time, so all of it comes back at once.
 * Free memory is zero: it is cleared between jobs, so that no job waits for that.
 */
#include "os/include/clear.h"
#include "os/pct/pct.h"

#include <string.h>

#define ANYWHERE UINT32_MAX

static struct qk_region free_regions[QK_MAX_REGIONS];
static struct qk_region untouched[QK_MAX_CORES + 2]; /* of what is taken: each rank's, and /tmp's */
static uint32_t untouched_count;

/* What a region has to offer to one who wants memory of a domain. */
static uint64_t bytes_in(uint32_t region, uint32_t domain)
{
    bool suits = domain == ANYWHERE || domain == this_node.region_domains[region];

    return suits ? free_regions[region].bytes : 0;
}

void memory_note_untouched(struct qk_pages pages)
{
    untouched[untouched_count++] =
        (struct qk_region){pages.first * PAGE_BYTES, pages.count * PAGE_BYTES};
}

/* The lowest untouched piece in a range, or else an empty one at the range's end. */
static struct qk_region first_untouched(uint64_t start, uint64_t end)
{
    struct qk_region first = {end, 0};

    for (uint32_t i = 0; i < untouched_count; i++)
        if (untouched[i].bytes && untouched[i].start >= start && untouched[i].start < first.start)
            first = untouched[i];
    return first;
}

static void clear_touched(uint64_t start, uint64_t end)
{
    while (start < end) {
        struct qk_region next = first_untouched(start, end);

        clear_pages(memory_view(start), next.start - start);
        start = next.start + next.bytes;
    }
}

/* Clearing also tells an emulator, which does not see DMA, to forget the code that was there. */
void memory_free_all(void)
{
    for (uint32_t i = 0; i < this_node.region_count; i++)
        clear_touched(this_node.regions[i].start, free_regions[i].start);
    untouched_count = 0;
    memcpy(free_regions, this_node.regions, sizeof free_regions);
}

uint64_t memory_node_bytes(void)
{
    uint64_t bytes = 0;

    for (uint32_t i = 0; i < this_node.region_count; i++)
        bytes += this_node.regions[i].bytes;
    return bytes;
}

static uint64_t shares_that_fit(uint32_t domain, uint64_t share)
{
    uint64_t count = 0;

    for (uint32_t i = 0; i < this_node.region_count; i++)
        count += bytes_in(i, domain) / share;
    return count;
}

/* The best share divides some region evenly, so only those need trying. */
static uint64_t largest_share(uint32_t domain, uint32_t ways)
{
    uint64_t best = 0;

    for (uint32_t i = 0; i < this_node.region_count; i++) {
        for (uint32_t parts = 1; parts <= ways; parts++) {
            uint64_t share = round_down(bytes_in(i, domain) / parts, LARGE_PAGE_BYTES);

            if (share > best && shares_that_fit(domain, share) >= ways)
                best = share;
        }
    }
    return best;
}

uint64_t memory_largest_share(uint32_t ways)
{
    return largest_share(ANYWHERE, ways);
}

uint64_t memory_largest_near_share(uint32_t first_core, uint32_t ranks, uint32_t depth)
{
    const uint32_t *domains = &this_node.core_domains[first_core];
    uint64_t least = UINT64_MAX;

    for (size_t rank = 0; rank < ranks; rank++) {
        uint32_t neighbours = 0;

        for (size_t other = 0; other < ranks; other++)
            neighbours += domains[other * depth] == domains[rank * depth];
        uint64_t share = largest_share(domains[rank * depth], neighbours);

        least = share < least ? share : least;
    }
    return least;
}

static struct qk_region take(uint32_t domain, uint64_t bytes)
{
    bytes = round_up(bytes, LARGE_PAGE_BYTES);
    for (uint32_t i = 0; i < this_node.region_count; i++) {
        struct qk_region *region = &free_regions[i];

        if (bytes_in(i, domain) >= bytes) {
            region->start += bytes;
            region->bytes -= bytes;
            return (struct qk_region){region->start - bytes, bytes};
        }
    }
    return (struct qk_region){0};
}

struct qk_region memory_take(uint64_t bytes)
{
    return take(ANYWHERE, bytes);
}

struct qk_region memory_take_near(uint32_t core, uint64_t bytes)
{
    return take(this_node.core_domains[core], bytes);
}

void *memory_view(uint64_t physical)
{
    return (void *)(QK_SHARED_VIEW + (physical - this_node.regions[0].start));
}

uint64_t memory_physical(const void *view)
{
    return (uint64_t)view - QK_SHARED_VIEW + this_node.regions[0].start;
}
