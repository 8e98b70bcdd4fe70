/*
 * The requests that this PE has under way, and waiting. A request carries the number of its
 * operation in match bits that the target ignores, and that every event and response repeats.
 */
#include "portals/shmem/library.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

#define OPERATIONS           (sizeof(ticket_t) * CHAR_BIT)
#define EVERY_OPERATION      (~(ticket_t)0)
#define NUMBER_UNIT          (REGION_MASK + 1)
#define EVENTS_PER_OPERATION 3 /* two of its own, and the removal of the last one's descriptor */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* never held while waiting for a peer */
static struct operation operations[OPERATIONS];
static char *blocks;
static ticket_t busy;

void sma_lock(void)
{
    pthread_mutex_lock(&lock);
}

void sma_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

ptl_md_t sma_descriptor(const void *start, size_t bytes, ptl_handle_eq_t events)
{
    return (ptl_md_t){
        .start = (void *)start,
        .length = bytes,
        .threshold = PTL_MD_THRESH_INF,
        .options = PTL_MD_EVENT_START_DISABLE,
        .eq_handle = events,
    };
}

static ptl_handle_md_t bind_blocks(struct call call, ptl_handle_eq_t events)
{
    ptl_md_t md = sma_descriptor(blocks, OPERATIONS * BLOCK_BYTES, events);
    ptl_handle_md_t handle;

    sma_require(call.name, PtlMDBind(sma.ni, md, PTL_RETAIN, &handle), "bind its buffers");
    return handle;
}

void sma_open_operations(struct call call)
{
    int result =
        PtlEQAlloc(sma.ni, OPERATIONS * EVENTS_PER_OPERATION, PTL_EQ_HANDLER_NONE, &sma.events);

    sma_require(call.name, result, "allocate an event queue");
    blocks = sma_allocate(call.name, OPERATIONS, BLOCK_BYTES);
    sma.blocks_md = bind_blocks(call, sma.events);
    sma.silent_blocks_md = bind_blocks(call, PTL_EQ_NONE);
    for (size_t i = 0; i < OPERATIONS; i++)
        operations[i] = (struct operation){
            .block = blocks + i * BLOCK_BYTES,
            .block_offset = i * BLOCK_BYTES,
            .bits = i * NUMBER_UNIT,
        };
}

void sma_close_operations(struct call call)
{
    sma_require(call.name, PtlMDUnlink(sma.blocks_md), "release its buffers");
    sma_require(call.name, PtlMDUnlink(sma.silent_blocks_md), "release its buffers");
    sma_require(call.name, PtlEQFree(sma.events), "free its event queue");
    free(blocks);
}

/* Takes the lock and finds a free operation. The caller then launches that, or only unlocks. */
struct operation *sma_begin(ptl_event_kind_t last_event)
{
    for (sma_lock(); busy == EVERY_OPERATION; sma_lock()) {
        sma_unlock();
        sma_progress();
    }
    struct operation *operation = &operations[__builtin_ctzll(~busy)];

    operation->last_event = last_event;
    operation->delivery.count = 0;
    return operation;
}

/* Takes the result of the operation's request, and gives the lock back. */
ticket_t sma_launch(struct call call, struct operation *operation, int pe, int result)
{
    struct shmem_context *context = sma_context(call);
    ticket_t ticket = (ticket_t)1 << (operation - operations);

    sma_require(call.name, result, "send a request");
    operation->pe = pe;
    context->operations = (context->operations & busy) | ticket;
    __atomic_store_n(&busy, busy | ticket, __ATOMIC_RELAXED);
    sma_unlock();
    return ticket;
}

static void handle(const ptl_event_t *event)
{
    size_t number = event->match_bits / NUMBER_UNIT % OPERATIONS;
    const struct operation *operation = &operations[number];
    const struct delivery *delivery = &operation->delivery;

    if (event->ni_fail_type != PTL_NI_OK)
        sma_fail("the network", "a transfer to or from PE %d has failed", operation->pe);
    if (event->type != operation->last_event)
        return;
    for (ptrdiff_t i = 0; i < (ptrdiff_t)delivery->count; i++)
        memcpy(delivery->dest + i * delivery->dest_step,
               operation->block + i * delivery->block_step, delivery->size);
    __atomic_store_n(&busy, busy & ~((ticket_t)1 << number), __ATOMIC_RELEASE);
}

static bool handle_next_event(void)
{
    ptl_event_t event;

    sma_lock();
    int result = PtlEQGet(sma.events, &event);

    if (result == PTL_OK)
        handle(&event);
    else if (result != PTL_EQ_EMPTY)
        sma_require("the network", result, "read every event");
    sma_unlock();
    return result == PTL_OK;
}

/* One turn of any wait. */
void sma_progress(void)
{
    if (LOAD(sma.control->global_exit.notice.is_given))
        sma_obey_notice();
    if (!LOAD(busy) || !handle_next_event())
        PtlIdle(sma.ni);
}

/* An operation's number may have been used again, which only makes the wait a little longer. */
void sma_await(ticket_t ticket)
{
    while (ticket &= LOAD(busy))
        sma_progress();
}
