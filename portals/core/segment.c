/*
 * Segment arrays. A process gives the segments one command at a time, so that each is checked like
 * any other buffer, and the core keeps its own copy as a chain that a NIC can follow.
 */
#include "portals/core/tables.h"

static struct ptl_segment *segment_at(const struct ptl_ni *ni, uint16_t number)
{
    return number ? &ni->config.segments[number - 1] : NULL;
}

static uint16_t number_of(const struct ptl_ni *ni, const struct ptl_segment *segment)
{
    return segment ? segment - ni->config.segments + 1 : 0;
}

static struct ptl_segment *next_of(struct ptl_segment *segment)
{
    return segment->next ? segment + segment->next : NULL;
}

static void join(struct ptl_segment *segment, const struct ptl_segment *next)
{
    segment->next = next ? (int32_t)(next - segment) : 0;
}

static struct ptl_segment *take(struct ptl_ni *ni)
{
    struct ptl_segment *segment = ni->free_segments;

    if (segment)
        ni->free_segments = next_of(segment);
    else if (ni->segments_used * sizeof *segment < ptl_segment_bytes(ni->config.capacity))
        segment = &ni->config.segments[ni->segments_used++];
    return segment;
}

static void free_chain(struct ptl_ni *ni, struct ptl_segment *segment)
{
    for (struct ptl_segment *next; segment; segment = next) {
        next = next_of(segment);
        ptl_release(ni, segment->hold);
        join(segment, ni->free_segments);
        ni->free_segments = segment;
    }
}

void ptl_free_segments(struct ptl_ni *ni, uint16_t *chain)
{
    free_chain(ni, segment_at(ni, *chain));
    *chain = 0;
}

void ptl_clear_staging(struct ptl_ni *ni)
{
    free_chain(ni, ni->staging.first);
    ni->staging = (struct ptl_staging){0};
}

static int append(struct ptl_ni *ni, uint64_t length, const struct ptl_region *region)
{
    struct ptl_staging *staging = &ni->staging;

    if (!region->valid || length > PTL_MAX_TRANS_SZ)
        return PTL_MD_ILLEGAL;
    struct ptl_segment *segment = take(ni);
    if (!segment)
        return PTL_NO_SPACE;
    *segment = (struct ptl_segment){region->buffer, region->hold, length, 0};
    if (staging->last)
        join(staging->last, segment);
    else
        staging->first = segment;
    staging->last = segment;
    staging->bytes += length;
    staging->is_read_only |= !region->writable;
    return PTL_OK;
}

/* A bad segment is reported by the command that makes the descriptor, so none needs an answer. */
int ptl_stage_segment(struct ptl_ni *ni, const struct ptl_segment_spec *spec,
                      const struct ptl_region *region)
{
    struct ptl_staging *staging = &ni->staging;

    if (spec->position == 0)
        ptl_clear_staging(ni);
    if (staging->count < PTL_MAX_SEGMENTS)
        staging->count++;
    else
        staging->error = PTL_MD_ILLEGAL;
    if (!staging->error && spec->length)
        staging->error = append(ni, spec->length, region);
    if (staging->error)
        ptl_release(ni, region->hold);
    return PTL_OK;
}

void ptl_adopt_staging(struct ptl_ni *ni, struct ptl_descriptor *md)
{
    md->segments = number_of(ni, ni->staging.first);
    md->bytes = ni->staging.bytes;
    md->writable = !ni->staging.is_read_only;
    if (md->segments)
        md->buffer.pages = ni->config.segments_physical +
                           (md->segments - 1) * sizeof(struct ptl_segment) + PTL_SEGMENTED;
    ni->staging = (struct ptl_staging){0};
}

/* Keeps a busy descriptor's memory held until its transfers end. False if there is no room. */
bool ptl_retire_memory(struct ptl_ni *ni, struct ptl_descriptor *md)
{
    struct ptl_segment *first = segment_at(ni, md->segments);

    if (md->hold) {
        first = take(ni);
        if (!first)
            return false;
        *first = (struct ptl_segment){.hold = md->hold};
    }
    if (!first)
        return true;
    struct ptl_segment *last = first;

    while (last->next)
        last = next_of(last);
    join(last, segment_at(ni, md->retired));
    md->retired = number_of(ni, first);
    return true;
}
