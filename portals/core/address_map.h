/*
 * A CNW process's memory in a few words, which is what lets a NIC check its buffers.
 *
 * Private memory is one physical extent, with virtual address 0 at its start. The process may use
 * what the kernel has exposed of it, from both ends towards the middle. Overlays replace parts of
 * it with read-only pieces of the node's one copy of the job image. The pool, if the job has
 * one, is memory that all the node's ranks may write.
 */
#ifndef PORTALS_CORE_ADDRESS_MAP_H
#define PORTALS_CORE_ADDRESS_MAP_H

#include "portals/core/core.h"

#define PTL_MAX_OVERLAYS 128

struct ptl_overlay {
    uint64_t start, end; /* virtual; both 0 in a free entry */
    uint64_t offset;     /* in the shared extent */
};

struct ptl_address_map {
    uint64_t private_base;              /* physical */
    uint64_t low_start, low_end;        /* virtual; low_end only rises */
    uint64_t high_start, high_end;      /* virtual; high_start only falls */
    uint64_t shared_base, shared_bytes; /* physical */
    uint64_t shared_view;               /* virtual: the whole shared extent is here too */
    uint64_t pool_base, pool_bytes;     /* physical */
    uint64_t pool_view;                 /* virtual, above the shared view */
    uint32_t shared_writable, overlays_used;
    struct ptl_range {
        uint64_t start, end;
    } plain[2]; /* these have no overlay, so a search is seldom needed: the heap's, and the stack's
                 */
    struct ptl_overlay overlays[PTL_MAX_OVERLAYS];
};

/* Whether a range is private memory that the process may use, be it under an overlay or not. */
static inline bool ptl_is_private(const volatile struct ptl_address_map *map, uint64_t start,
                                  uint64_t end)
{
    if (end < start || start < map->low_start || end > map->high_end)
        return false;
    return start >= map->high_start || end <= map->low_end || map->low_end >= map->high_start;
}

/*
 * Finds a range that lies wholly in one piece of the process's memory; otherwise the region is not
 * valid. The kernel may be changing the map: the answer is then still the process's own memory.
 */
struct ptl_region ptl_translate(const volatile struct ptl_address_map *map, uint64_t start,
                                uint64_t length);

#endif
