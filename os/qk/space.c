#include "os/qk/space.h"
#include "os/include/clear.h"
#include "os/qk/x86.h"

#include <errno.h>
#include <string.h>

#define RIGHTS (QK_READ | QK_WRITE | QK_EXECUTE)

_Static_assert(sizeof(struct ptl_address_map) <= PAGE_BYTES, "the map has one page");

static uint64_t lesser(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t greater(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static void clear(const struct ptl_address_map *map, uint64_t start, uint64_t end)
{
    if (start < end)
        clear_pages(memory_at(map->private_base + start), end - start);
}

/*
 * The middle of the extent is untouched, and so still zero. This lets the process and its NIC at
 * as much of it as a range needs, from the nearer side.
 */
static void expose(struct ptl_address_map *map, uint64_t start, uint64_t end)
{
    start = greater(start, map->low_end);
    end = lesser(end, map->high_start);
    if (start >= end)
        return;
    if (end - map->low_end < map->high_start - start)
        __atomic_store_n(&map->low_end, end, __ATOMIC_RELEASE);
    else
        __atomic_store_n(&map->high_start, start, __ATOMIC_RELEASE);
}

static struct ptl_overlay *free_overlay(struct ptl_address_map *map)
{
    for (uint32_t i = 0; i < map->overlays_used; i++)
        if (map->overlays[i].start == map->overlays[i].end)
            return &map->overlays[i];
    return map->overlays_used < PTL_MAX_OVERLAYS ? &map->overlays[map->overlays_used++] : NULL;
}

/* The part of an overlay that lies in a range; all zero if none does. */
static struct ptl_overlay part_of(struct ptl_overlay overlay, uint64_t start, uint64_t end)
{
    start = greater(start, overlay.start);
    end = lesser(end, overlay.end);
    if (start >= end)
        return (struct ptl_overlay){0};
    return (struct ptl_overlay){start, end, overlay.offset + (start - overlay.start)};
}

/* Returns false, having changed nothing, if that would cut one in two and the table is full. */
static bool remove_overlays(struct ptl_address_map *map, uint64_t start, uint64_t end)
{
    for (uint32_t i = 0; i < map->overlays_used; i++) {
        struct ptl_overlay *overlay = &map->overlays[i];
        struct ptl_overlay before = part_of(*overlay, 0, start);
        struct ptl_overlay after = part_of(*overlay, end, UINT64_MAX);

        if (before.end && after.end) {
            struct ptl_overlay *second = free_overlay(map);

            if (!second)
                return false;
            *second = after;
        }
        if (part_of(*overlay, start, end).end)
            *overlay = before.end ? before : after;
    }
    return true;
}

/* The first plain range keeps its larger part, and the second its upper one. */
static void cut_plain_ranges(struct ptl_address_map *map, uint64_t start, uint64_t end)
{
    struct ptl_range *middle = &map->plain[0], *top = &map->plain[1];

    top->start = greater(top->start, end);
    if (end <= middle->start || start >= middle->end)
        return;
    if (start + end > middle->start + middle->end)
        middle->end = start;
    else
        middle->start = end;
}

/* A loader maps a library piece by piece; joining the pieces keeps it to one entry. */
static bool add_overlay(struct ptl_address_map *map, struct ptl_overlay added)
{
    for (uint32_t i = 0; i < map->overlays_used; i++) {
        struct ptl_overlay *old = &map->overlays[i];

        if (old->start - old->offset != added.start - added.offset ||
            (old->end != added.start && old->start != added.end))
            continue;
        added = (struct ptl_overlay){lesser(old->start, added.start), greater(old->end, added.end),
                                     lesser(old->offset, added.offset)};
        *old = (struct ptl_overlay){0};
    }
    struct ptl_overlay *place = free_overlay(map);
    if (place)
        *place = added;
    return place;
}

/* The lowest part of an overlay that lies in a range, or else an empty one at the range's end. */
static struct ptl_overlay first_overlay(const struct ptl_address_map *map, uint64_t start,
                                        uint64_t end)
{
    struct ptl_overlay first = {end, end, 0};

    for (uint32_t i = 0; i < map->overlays_used; i++) {
        struct ptl_overlay part = part_of(map->overlays[i], start, end);

        if (part.end && part.start < first.start)
            first = part;
    }
    return first;
}

/* Makes the page tables of a range agree with the map. Other threads see no page in between. */
static long apply(struct space *space, uint64_t start, uint64_t end, unsigned rights)
{
    struct ptl_address_map *map = space->map;

    while (start < end) {
        struct ptl_overlay next = first_overlay(map, start, end);

        if (rights & RIGHTS)
            expose(map, start, next.start);
        page_table_set(&space->pages, start, next.start, map->private_base + start,
                       rights & RIGHTS);
        page_table_set(&space->pages, next.start, next.end, map->shared_base + next.offset,
                       rights & RIGHTS);
        start = next.end;
    }
    load_page_table(physical_of(space->pages.root));
    return 0;
}

static bool is_valid(const struct ptl_address_map *map, uint64_t start, uint64_t length)
{
    return (start | length) % PAGE_BYTES == 0 && length != 0 && start >= map->low_start &&
           start <= map->high_end && length <= map->high_end - start;
}

long space_map(struct space *space, uint64_t start, uint64_t length, unsigned rights)
{
    struct ptl_address_map *map = space->map;
    uint64_t end = start + length;

    if (!is_valid(map, start, length))
        return -EINVAL;
    if (!remove_overlays(map, start, end))
        return -ENOMEM;
    if (rights & QK_CLEAR) { /* what lies between these two is untouched */
        clear(map, start, lesser(end, map->low_end));
        clear(map, greater(start, map->high_start), end);
    }
    return apply(space, start, end, rights);
}

long space_overlay(struct space *space, uint64_t start, uint64_t length, unsigned rights,
                   uint64_t offset)
{
    struct ptl_address_map *map = space->map;
    uint64_t end = start + length;

    if (!is_valid(map, start, length) || (rights & QK_WRITE) || offset % PAGE_BYTES != 0 ||
        offset > map->shared_bytes || length > map->shared_bytes - offset)
        return -EINVAL;
    if (!remove_overlays(map, start, end))
        return -ENOMEM;
    cut_plain_ranges(map, start, end);
    if (add_overlay(map, (struct ptl_overlay){start, end, offset}))
        return apply(space, start, end, rights);
    apply(space, start, end, 0);
    return -ENOMEM;
}

long space_protect(struct space *space, uint64_t start, uint64_t length, unsigned rights)
{
    struct ptl_address_map *map = space->map;
    uint64_t end = start + length;

    if (!is_valid(map, start, length))
        return -EINVAL;
    if (rights & QK_WRITE) {
        expose(map, start, end);
        for (uint32_t i = 0; i < map->overlays_used; i++) {
            struct ptl_overlay part = part_of(map->overlays[i], start, end);

            memcpy(memory_at(map->private_base + part.start),
                   memory_at(map->shared_base + part.offset), part.end - part.start);
        }
        if (!remove_overlays(map, start, end))
            return -ENOMEM;
    }
    return apply(space, start, end, rights);
}

void space_create(struct space *space, const struct qk_process_spec *spec, uint64_t memory,
                  bool shared_is_writable)
{
    struct qk_region private = spec->private_extent;
    struct qk_region shared = spec->shared_extent;
    struct qk_region pool = spec->pool_extent;
    struct ptl_address_map *map = memset(memory_at(memory), 0, PAGE_BYTES);

    map->private_base = private.start;
    map->low_start = QK_RUNTIME_START;
    map->low_end = QK_RUNTIME_END;
    map->high_start = map->high_end = private.bytes;
    map->shared_base = shared.start;
    map->shared_bytes = shared.bytes;
    map->shared_view = QK_SHARED_VIEW;
    map->shared_writable = shared_is_writable;
    map->pool_base = pool.start;
    map->pool_bytes = pool.bytes;
    map->pool_view = QK_POOL_VIEW;
    map->plain[0] = map->plain[1] = (struct ptl_range){0, private.bytes};
    space->map = map;

    page_table_create(&space->pages, memory + PAGE_BYTES, private.bytes);
    space->pages.stays_small = spec->small_pages;
    page_table_set(&space->pages, QK_RUNTIME_START, QK_RUNTIME_END,
                   private.start + QK_RUNTIME_START, RIGHTS);
    page_table_set(&space->pages, QK_SHARED_VIEW, QK_SHARED_VIEW + shared.bytes, shared.start,
                   shared_is_writable ? QK_READ | QK_WRITE : QK_READ);
    page_table_set(&space->pages, QK_POOL_VIEW, QK_POOL_VIEW + pool.bytes, pool.start,
                   QK_READ | QK_WRITE);
}

struct qk_pages space_untouched(const struct space *space)
{
    const struct ptl_address_map *map = space->map;

    return (struct qk_pages){(map->private_base + map->low_end) / PAGE_BYTES,
                             (map->high_start - map->low_end) / PAGE_BYTES};
}

void *space_reach(const struct space *space, uint64_t address, uint64_t bytes, uint64_t alignment,
                  unsigned rights)
{
    struct ptl_region region = ptl_translate(space->map, address, bytes);

    if (!region.valid || address % alignment != 0 || ((rights & QK_WRITE) && !region.writable))
        return NULL;
    return memory_at(region.buffer.address);
}

/* A range that lies across the edge of an overlay goes a page at a time. */
long space_copy(const struct space *target, uint64_t to, const struct space *source, uint64_t from,
                uint64_t bytes)
{
    const uint64_t tries[] = {QK_MOST_COPIED,
                              PAGE_BYTES - greater(to % PAGE_BYTES, from % PAGE_BYTES)};

    for (size_t i = 0; i < sizeof tries / sizeof *tries; i++) {
        bytes = lesser(bytes, tries[i]);
        void *place = space_reach(target, to, bytes, 1, QK_WRITE);
        const void *original = space_reach(source, from, bytes, 1, QK_READ);

        if (place && original) {
            memcpy(place, original, bytes);
            return (long)bytes;
        }
    }
    return -EFAULT;
}
