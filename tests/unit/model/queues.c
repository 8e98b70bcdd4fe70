/* The model's event queues. */
#include <assert.h>
#include <stdlib.h>

#include "tests/unit/model/model.h"

struct model_queue *model_queue(ptl_handle_eq_t handle)
{
    for (unsigned i = 0; i < model.queue_count; i++)
        if (model.queues[i]->is_live && model.queues[i]->handle == handle)
            return model.queues[i];
    return NULL;
}

void model_make_queue(ptl_handle_eq_t handle, ptl_size_t count)
{
    struct model_queue *queue = malloc(sizeof *queue);

    assert(queue && model.queue_count < MODEL_OBJECTS);
    queue->handle = handle;
    queue->is_live = true;
    queue->logged = queue->read = queue->owed = 0;
    for (queue->size = 2; queue->size < count;)
        queue->size *= 2;
    model.queues[model.queue_count++] = queue;
    model_count(PTL_SR_EQS_ALLOC, 1);
}

model_results model_free_queue(ptl_handle_eq_t handle, bool is_cray)
{
    struct model_queue *queue = model_queue(handle);

    if (!queue)
        return RESULT(PTL_EQ_INVALID);
    if (is_cray && queue->owed)
        return RESULT(PTL_EQ_IN_USE);
    queue->is_live = false;
    model_count(PTL_SR_EQS_ALLOC, -1);
    return 0;
}

model_results model_condition_faults(ptl_handle_eq_t handle)
{
    const struct model_queue *queue = model_queue(handle);

    if (!queue)
        return FAULT_IF(handle != PTL_EQ_NONE, PTL_EQ_INVALID);
    if (queue->read == queue->logged && queue->owed)
        REACHED(REFUSED_FOR_OWED_EVENT);
    return FAULT_IF(queue->read != queue->logged || queue->owed, PTL_MD_NO_UPDATE);
}

void model_log(struct model_queue *queue, ptl_event_t event, ptl_event_kind_t kind)
{
    if (!queue)
        return;
    assert(queue->logged < MODEL_EVENTS);
    event.type = kind;
    queue->events[queue->logged++] = event;
}

int model_read(ptl_handle_eq_t handle, ptl_event_t *event, bool takes)
{
    struct model_queue *queue = model_queue(handle);

    if (!queue)
        return PTL_EQ_INVALID;
    if (queue->read == queue->logged)
        return PTL_EQ_EMPTY;

    bool has_overflowed = queue->logged - queue->read > queue->size;
    unsigned oldest = has_overflowed ? queue->logged - queue->size : queue->read;

    *event = queue->events[oldest];
    if (takes)
        queue->read = oldest + 1;
    return has_overflowed ? PTL_EQ_DROPPED : PTL_OK;
}
