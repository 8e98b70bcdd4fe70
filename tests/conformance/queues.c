/* Event queues: their sizes, overflow, the ways to read them, and handlers. */
#include "suite.h"

#include <catamount/dclock.h>
#include <pthread.h>

#define TIMEOUT_MS 20
#define THREADS    3
#define SHARED     90 /* events among the threads */

static ptl_handle_eq_t new_queue(ptl_size_t count, ptl_eq_handler_t handler)
{
    ptl_handle_eq_t eq;

    OK(PtlEQAlloc(ni, count, handler, &eq));
    return eq;
}

static void put_numbered(ptl_hdr_data_t count)
{
    for (ptl_hdr_data_t number = 0; number < count; number++)
        OK(PtlPutRegion(source, 0, 0, PTL_NO_ACK_REQ, partner, PORTAL, 0, 0, 0, number));
}

/* Returns with `count` events in the queue, numbered in their header data. */
static void fill(ptl_handle_eq_t eq, ptl_hdr_data_t count)
{
    ptl_handle_me_t me = expose(0, region(NULL, 0, PUTS, eq), PTL_RETAIN).me;

    meet();
    put_numbered(count);
    meet();
    OK(PtlMEUnlink(me));
}

static void queue_sizes(void)
{
    const ptl_size_t sizes[][2] = {{1, 2}, {3, 4}, {8, 8}};

    EQUAL(new_queue(0, PTL_EQ_HANDLER_NONE), PTL_EQ_NONE);
    GIVES(PtlEQAlloc(ni, 1UL << 40, PTL_EQ_HANDLER_NONE, &(ptl_handle_eq_t){0}), PTL_NO_SPACE);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        ptl_handle_eq_t eq = new_queue(sizes[i][0], PTL_EQ_HANDLER_NONE);

        fill(eq, sizes[i][1]);
        for (ptl_hdr_data_t number = 0; number < sizes[i][1]; number++)
            EQUAL(AWAIT(eq, PUT_END).hdr_data, number);
        IS_EMPTY(eq);
        OK(PtlEQFree(eq));
    }
}

/* The newest events stay, every way of reading reports the loss, and the queue works on. */
static void queue_overflow(void)
{
    ptl_handle_eq_t eq = new_queue(4, PTL_EQ_HANDLER_NONE);
    ptl_event_t event;
    int which;

    for (int way = 0; way < 3; way++) {
        ptl_hdr_data_t count = 5 + 5 * way;

        fill(eq, count);
        GIVES(way == 0   ? PtlEQGet(eq, &event)
              : way == 1 ? PtlEQWait(eq, &event)
                         : PtlEQPoll(&eq, 1, 0, &event, &which),
              PTL_EQ_DROPPED);
        CHECK(event.type == PTL_EVENT_PUT_END && event.hdr_data == count - 4);
        for (ptl_hdr_data_t number = count - 3; number < count; number++)
            EQUAL(AWAIT(eq, PUT_END).hdr_data, number);
        IS_EMPTY(eq);
    }
    OK(PtlEQFree(eq));
}

static void polling_several_queues(void)
{
    ptl_handle_eq_t empty = new_queue(2, PTL_EQ_HANDLER_NONE), eqs[] = {empty, sent, served};
    const ptl_time_t timeouts[] = {0, TIMEOUT_MS, PTL_TIME_FOREVER};
    ptl_event_t event;
    int which;

    fill(served, 1);
    fill(sent, 2);
    for (size_t i = 0; i < COUNT_OF(timeouts); i++) {
        OK(PtlEQPoll(eqs, 3, timeouts[i], &event, &which));
        EQUAL(which, i < 2 ? 1 : 2);
        EQUAL(event.md.eq_handle, eqs[which]);
    }
    OK(PtlEQFree(empty));
}

static void time_outs(void)
{
    ptl_event_t event;
    int which;

    GIVES(PtlEQPoll(&served, 1, 0, &event, &which), PTL_EQ_EMPTY);
    double start = dclock();
    GIVES(PtlEQPoll(&served, 1, TIMEOUT_MS, &event, &which), PTL_EQ_EMPTY);
    CHECK(dclock() - start >= TIMEOUT_MS / 1e3);
    OK(PtlProgress(ni, 0));
    OK(PtlProgress(served, 1));
    GIVES(PtlProgress(0, 0), PTL_HANDLE_INVALID);
}

/* The sender takes its time, so that each way of waiting has to wait. */
static void waiting(void)
{
    ptl_event_t event;
    int which;

    expose(0, inbox(0, PUTS), PTL_RETAIN);
    for (int way = 0; way < 3; way++) {
        meet();
        if (rank < partner_rank) {
            GIVES(PtlEQPoll(&sent, 1, TIMEOUT_MS / 4, &event, &which), PTL_EQ_EMPTY);
            put(0, 0, 0);
        } else if (way == 0) {
            OK(PtlEQWait(served, &event));
        } else if (way == 1) {
            OK(PtlEQPoll(&served, 1, PTL_TIME_FOREVER, &event, &which));
        } else {
            while (PtlEQGet(served, &event) == PTL_EQ_EMPTY)
                OK(PtlProgress(ni, TIMEOUT_MS));
        }
        CHECK(rank < partner_rank || event.type == PTL_EVENT_PUT_END);
    }
}

static void peeking(void)
{
    ptl_event_t event;

    GIVES(PtlEQPeek(served, &event), PTL_EQ_EMPTY);
    fill(served, 2);
    for (ptl_hdr_data_t number = 0; number < 2; number++) {
        OK(PtlEQPeek(served, &event));
        EQUAL(event.hdr_data, number);
        EQUAL(AWAIT(served, PUT_END).sequence, event.sequence);
    }
}

static int handled;
static ptl_hdr_data_t last_handled;

/* A handler may call Portals. */
static void handle(ptl_event_t *event)
{
    handled++;
    last_handled = event->hdr_data;
    OK(PtlNIHandle(event->md.eq_handle, &(ptl_handle_ni_t){0}));
}

static void handlers(void)
{
    ptl_handle_eq_t eq = new_queue(4, handle);
    ptl_event_t event;
    int which;

    fill(eq, 3);
    handled = 0;
    GIVES(PtlEQPoll(&served, 1, 0, &event, &which), PTL_EQ_EMPTY);
    EQUAL(handled, IS_CRAY ? 1 : 0); /* Cray's is called from any poll */
    handled = 0;
    OK(PtlEQGet(eq, &event));
    CHECK(handled == 1 && last_handled == 0 && event.hdr_data == 0);
    OK(PtlEQWait(eq, &event));
    CHECK(handled == 2 && last_handled == 1 && event.hdr_data == 1);
    OK(PtlEQPoll(&eq, 1, 0, &event, &which));
    CHECK(handled == 3 && last_handled == 2 && event.hdr_data == 2);
    IS_EMPTY(eq);
    GIVES(PtlEQPoll(&served, 1, 0, &event, &which), PTL_EQ_EMPTY);
    EQUAL(handled, 3);
    OK(PtlEQFree(eq));
}

static void *read_a_share(void *times_seen)
{
    for (int i = 0; i < SHARED / THREADS; i++)
        __atomic_add_fetch((int *)times_seen + AWAIT(served, PUT_END).hdr_data, 1,
                           __ATOMIC_RELAXED);
    return NULL;
}

static void threads_share_a_queue(void)
{
    pthread_t threads[THREADS];
    int times_seen[SHARED] = {0};

    expose(0, inbox(0, PUTS), PTL_RETAIN);
    meet();
    for (int i = 0; i < THREADS; i++)
        EQUAL(pthread_create(&threads[i], NULL, read_a_share, times_seen), 0);
    put_numbered(SHARED);
    for (int i = 0; i < THREADS; i++)
        EQUAL(pthread_join(threads[i], NULL), 0);
    for (int i = 0; i < SHARED; i++)
        EQUAL(times_seen[i], 1);
}

const struct test_case queue_cases[] = {
    CASE(queue_sizes),
    CASE(queue_overflow),
    CASE(polling_several_queues),
    CASE(time_outs),
    CASE(waiting),
    CASE(peeking),
    CASE(handlers),
    CASE(threads_share_a_queue),
    {0},
};
