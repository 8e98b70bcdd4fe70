/*
 * Event queues. Each is a ring in the process's memory, which the process reads with no help.
 * Event n, counting from 1, has the sequence number n; a full ring loses its oldest events.
 */
#include "portals/core/tables.h"

int ptl_make_queue(struct ptl_ni *ni, const struct ptl_queue_spec *spec,
                   const struct ptl_region *region)
{
    struct ptl_queue *queue = &ni->queues[ptl_slot(spec->handle) % PTL_QUEUES];

    if (ptl_kind(spec->handle) != PTL_KIND_EQ || queue->handle)
        return PTL_NO_SPACE;
    if (spec->count < 2 || spec->count > PTL_MAX_EVENTS || (spec->count & (spec->count - 1)))
        return PTL_NO_SPACE;
    if (!region->valid || !region->writable || !region->pointer || spec->start % sizeof(uint64_t))
        return PTL_SEGV;
    *queue = (struct ptl_queue){
        .events = region->pointer,
        .hold = region->hold,
        .handle = spec->handle,
        .count = spec->count,
    };
    ptl_count_made(ni, PTL_SR_EQS_ALLOC);
    return PTL_OK;
}

int ptl_free_queue(struct ptl_ni *ni, ptl_handle_eq_t handle, bool must_be_idle)
{
    struct ptl_queue *queue = ptl_find_queue(ni, handle);

    if (!queue)
        return PTL_EQ_INVALID;
    if (must_be_idle && queue->owed)
        return PTL_EQ_IN_USE;
    ptl_count_gone(ni, PTL_SR_EQS_ALLOC);
    ptl_release(ni, queue->hold);
    queue->handle = 0;
    return PTL_OK;
}

int ptl_check_condition(struct ptl_ni *ni, struct ptl_condition condition)
{
    const struct ptl_queue *queue;

    if (condition.eq == PTL_EQ_NONE)
        return PTL_OK;
    queue = ptl_find_queue(ni, condition.eq);
    if (!queue)
        return PTL_EQ_INVALID;
    return queue->logged == condition.consumed && !queue->owed ? PTL_OK : PTL_MD_NO_UPDATE;
}

/* Does nothing if there is no queue. */
void ptl_log(struct ptl_ni *ni, struct ptl_queue *queue, const struct ptl_descriptor *md,
             ptl_event_kind_t kind, const struct ptl_transfer *transfer, unsigned outcome)
{
    const struct ptl_header *header = &transfer->header;
    ptl_event_t *event;

    if (!queue)
        return;
    event = &queue->events[queue->logged & (queue->count - 1)];

    /* A number that this slot never rightly has warns off a reader that is being overtaken. */
    __atomic_store_n(&event->sequence, queue->logged, __ATOMIC_RELAXED);
    __atomic_thread_fence(__ATOMIC_RELEASE);
    event->type = kind;
    event->initiator = (ptl_process_id_t){header->source_nid, header->source_pid};
    event->uid = header->uid;
    event->jid = header->jid;
    event->pt_index = header->portal;
    event->match_bits = header->match_bits;
    event->rlength = header->requested;
    event->mlength = transfer->length;
    event->offset = transfer->offset;
    event->md_handle = md->spec.handle;
    ptl_describe(md, transfer->threshold, &event->md);
    event->hdr_data = transfer->has_header_data ? header->data : 0;
    event->link = transfer->link;
    event->ni_fail_type = outcome & PTL_LOG_FAILED ? PTL_NI_FAIL : PTL_NI_OK;
    event->unlinked = (outcome & PTL_LOG_UNLINKED) != 0;
    __atomic_store_n(&event->sequence, ++queue->logged, __ATOMIC_RELEASE);
    ptl_note_activity(ni);
}
