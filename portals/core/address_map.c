/* Turns a CNW process's addresses into physical ones, with their rights. */
#include "portals/core/address_map.h"

static struct ptl_region contiguous(uint64_t physical, bool writable)
{
    return (struct ptl_region){.buffer.address = physical, .valid = true, .writable = writable};
}

static struct ptl_region in_shared(const volatile struct ptl_address_map *map, uint64_t offset,
                                   uint64_t length, bool writable)
{
    if (offset > map->shared_bytes || length > map->shared_bytes - offset)
        return (struct ptl_region){0};
    return contiguous(map->shared_base + offset, writable);
}

static struct ptl_region in_a_view(const volatile struct ptl_address_map *map, uint64_t start,
                                   uint64_t length)
{
    uint64_t offset = start - map->pool_view;

    if (offset < map->pool_bytes && length <= map->pool_bytes - offset)
        return contiguous(map->pool_base + offset, true);
    return in_shared(map, start - map->shared_view, length, map->shared_writable);
}

static bool is_within(const volatile struct ptl_range *range, uint64_t start, uint64_t end)
{
    return start >= range->start && end <= range->end;
}

struct ptl_region ptl_translate(const volatile struct ptl_address_map *map, uint64_t start,
                                uint64_t length)
{
    uint64_t end = start + length;
    if (end < start)
        return (struct ptl_region){0};
    if (map->shared_bytes != 0 && start >= map->shared_view)
        return in_a_view(map, start, length);

    bool is_plain = is_within(&map->plain[0], start, end) || is_within(&map->plain[1], start, end);

    for (uint32_t i = 0; !is_plain && i < map->overlays_used && i < PTL_MAX_OVERLAYS; i++) {
        uint64_t first = map->overlays[i].start;
        uint64_t last = map->overlays[i].end;
        if (end <= first || start >= last)
            continue;
        if (start < first || end > last)
            return (struct ptl_region){0};
        return in_shared(map, map->overlays[i].offset + (start - first), length, false);
    }
    if (!ptl_is_private(map, start, end))
        return (struct ptl_region){0};
    return contiguous(map->private_base + start, true);
}
