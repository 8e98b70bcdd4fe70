/* Order, progress and volume. */
#include "suite.h"

#include <time.h>

#define RECEIVES 10000
#define BATCH    100 /* of them, which one queue can hold with their UNLINK events */
#define MESSAGES 30  /* from each rank to one */

/* Each way of sending is followed by a quicker one, which must not overtake it. */
static const ptl_size_t mixed_lengths[] = {
    LONGEST_COPY + 1, 0, LONGEST_COPY, 32, LONGEST_COPY + 1, 33, 4 * KIB, 32, LONGEST_COPY, 33, 0,
};

/* That the ENDs are in order too is more than the specification asks, but this library says so. */
static void check_order(ptl_process_id_t target, const char *bytes)
{
    ptl_seq_t links[COUNT_OF(mixed_lengths)];
    size_t started = 0, ended = 0;
    ptl_size_t offset = 0;
    ptl_event_t event;

    expose(0, inbox(BUFFER_BYTES, PTL_MD_OP_PUT), PTL_RETAIN);
    ptl_handle_md_t md = bind_md(region(ours, BUFFER_BYTES, ENDS_ONLY, sent), PTL_RETAIN);
    meet();
    for (size_t i = 0; i < COUNT_OF(mixed_lengths); i++)
        OK(PtlPutRegion(md, i, mixed_lengths[i], PTL_NO_ACK_REQ, target, PORTAL, 0, 0, 0, i));
    while (ended < COUNT_OF(mixed_lengths)) {
        OK(PtlEQWait(served, &event));
        if (event.type == PTL_EVENT_PUT_START) {
            EQUAL(event.hdr_data, started);
            for (size_t i = ended; i < started; i++)
                CHECK(links[i] != event.link);
            links[started++] = event.link;
            continue;
        }
        CHECK(event.type == PTL_EVENT_PUT_END && ended < started && event.link == links[ended]);
        CHECK(event.offset == offset && event.mlength == mixed_lengths[ended]);
        CHECK(take_bytes(incoming + offset, bytes + ended, event.mlength));
        offset += mixed_lengths[ended++];
    }
    EQUAL(incoming[offset], 0);
    for (size_t i = 0; i < COUNT_OF(mixed_lengths); i++)
        AWAIT(sent, SEND_END);
}

static void puts_keep_their_order(void)
{
    check_order(partner, theirs);
}

static void puts_to_oneself_keep_their_order(void)
{
    check_order(self, ours);
}

/* The target's own offset shows the order in which they matched. */
static void gets_keep_their_order(void)
{
    ptl_handle_md_t md = bind_md(region(incoming, BUFFER_BYTES, ENDS_ONLY, sent), PTL_RETAIN);
    ptl_size_t total = 0;
    ptl_event_t event;

    expose(0, region(ours, BUFFER_BYTES, GETS, served), PTL_RETAIN);
    meet();
    for (size_t i = 0; i < COUNT_OF(mixed_lengths); total += mixed_lengths[i++])
        OK(PtlGetRegion(md, total, mixed_lengths[i], partner, PORTAL, 0, 0, 0));
    for (size_t replies = 0; replies < COUNT_OF(mixed_lengths);) {
        OK(PtlEQWait(sent, &event));
        CHECK(event.type == PTL_EVENT_REPLY_END || (IS_CRAY && event.type == PTL_EVENT_SEND_END));
        replies += event.type == PTL_EVENT_REPLY_END;
    }
    HOLDS(0, 0, total);
    for (size_t i = 0; i < COUNT_OF(mixed_lengths); i++)
        AWAIT(served, GET_END);
}

static void gets_and_swaps_with_oneself(void)
{
    static char cell[8];
    ptl_handle_md_t md = bind_md(region(incoming, 5000, ENDS_ONLY, sent), PTL_RETAIN);

    expose(0, region(ours, 5000, GETS, served), PTL_RETAIN);
    expose(0, region(cell, sizeof cell, ANYTHING, served), PTL_RETAIN);
    OK(PtlMDMDCopy(md, self, PORTAL, 0, 0, 0));
    if (IS_CRAY)
        AWAIT(sent, SEND_END);
    CHECK(is_same_process(AWAIT(sent, REPLY_END).initiator, self));
    CHECK(is_same_process(AWAIT(served, GET_END).initiator, self));
    memcpy(cell, theirs, sizeof cell);
    CHECK(take_bytes(incoming, ours, 5000));
    OK(PtlGetPutRegion(md, 1, source, 2, sizeof cell, self, PORTAL, 0, 0, 0, 0));
    AWAIT(sent, REPLY_END);
    AWAIT(served, GETPUT_END);
    HOLDS(1, 0, sizeof cell);
    CHECK(take_bytes(cell, ours + 2, sizeof cell));
}

static void a_buffer_is_free_at_send_end(void)
{
    const ptl_size_t lengths[] = {32, 33, LONGEST_COPY + 1};
    char *scratch = incoming + 2 * LONGEST_COPY;
    ptl_handle_md_t md = bind_md(region(scratch, LONGEST_COPY + 1, ENDS_ONLY, sent), PTL_RETAIN);

    expose(0, inbox(LONGEST_COPY + 1, PUTS | PTL_MD_MANAGE_REMOTE), PTL_RETAIN);
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        memcpy(scratch, ours, lengths[i]);
        meet();
        OK(PtlPutRegion(md, 0, lengths[i], PTL_NO_ACK_REQ, partner, PORTAL, 0, 0, 0, 0));
        AWAIT(sent, SEND_END);
        memset(scratch, 0, lengths[i]);
        AWAIT(served, PUT_END);
        HOLDS(0, 0, lengths[i]);
    }
}

/* One of the pair only watches its memory, while the other gets from it and then puts to it. */
static void delivery_needs_no_call(void)
{
    const ptl_size_t length = 100 * KIB;
    const volatile char *flag = incoming + length;

    expose(0, region(incoming, length + 1, PTL_MD_OP_PUT, PTL_EQ_NONE), PTL_RETAIN);
    expose(0, region(ours, length, PTL_MD_OP_GET, PTL_EQ_NONE), PTL_RETAIN);
    meet();
    if (rank < partner_rank) {
        nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL); /* until it has left meet() */
        fetch(0, length, 0);
        put(0, length, 0);
        put(0, 1, 0);
    } else {
        while (!*flag)
            continue;
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        HOLDS(length, 0, 1);
    }
    HOLDS(0, 0, length);
}

/* The first to be sent is the last in the list. */
static void ten_thousand_receives(void)
{
    ptl_sr_value_t before = status(PTL_SR_MES_CUR);

    for (int i = 0; i < RECEIVES; i++) {
        ptl_handle_me_t me;

        OK(PtlMEAttach(ni, PORTAL, partner, i, 0, PTL_UNLINK, PTL_INS_AFTER, &me));
        attach(me, limited(region(incoming + i, 1, PUTS, served), 1), PTL_UNLINK);
    }
    EQUAL(status(PTL_SR_MES_CUR), before + RECEIVES);
    for (int first = 0; first < RECEIVES; first += BATCH) {
        meet();
        for (int i = first; i < first + BATCH; i++) {
            int number = (i + RECEIVES - 1) % RECEIVES;

            OK(PtlPutRegion(source, number, 1, PTL_NO_ACK_REQ, partner, PORTAL, 0, number, 0, 0));
        }
        for (int i = first; i < first + BATCH; i++) {
            CHECK(AWAIT(served, PUT_END).md.start == incoming + (i + RECEIVES - 1) % RECEIVES);
            if (!IS_CRAY)
                AWAIT(served, UNLINK);
        }
    }
    HOLDS(0, 0, RECEIVES);
}

static ptl_size_t length_of(ptl_hdr_data_t number)
{
    return (const ptl_size_t[]){0, 32, 33, 1, 200}[number % 5];
}

/* They share one descriptor and its offset. A sender's match bits are its rank. */
static void many_senders_to_one(void)
{
    ptl_process_id_t target = id_of(0);
    ptl_hdr_data_t next[ranks];
    ptl_handle_eq_t eq;

    memset(next, 0, sizeof next);
    OK(PtlEQAlloc(ni, ranks * MESSAGES, PTL_EQ_HANDLER_NONE, &eq));
    ptl_handle_me_t me = add_entry(anyone, 0, ALL_BITS, PTL_RETAIN);
    attach(me, region(incoming, BUFFER_BYTES, PUTS, eq), PTL_RETAIN);
    meet_everyone();
    for (int i = 0; i < MESSAGES; i++)
        OK(PtlPutRegion(source, i, length_of(i), PTL_NO_ACK_REQ, target, PORTAL, 0, rank, 0, i));
    for (int i = 0; rank == 0 && i < ranks * MESSAGES; i++) {
        ptl_event_t end = AWAIT(eq, PUT_END);
        int sender = (int)end.match_bits;

        CHECK(is_same_process(end.initiator, id_of(sender)));
        EQUAL(end.hdr_data, next[sender]++);
        EQUAL(end.mlength, length_of(end.hdr_data));
        CHECK(take_bytes(incoming + end.offset, bytes_of(sender) + end.hdr_data, end.mlength));
    }
    meet_everyone();
    IS_EMPTY(eq);
    OK(PtlMEUnlink(me));
    OK(PtlEQFree(eq));
}

const struct test_case traffic_cases[] = {
    CASE(puts_keep_their_order),
    CASE(puts_to_oneself_keep_their_order),
    CASE(gets_keep_their_order),
    CASE(gets_and_swaps_with_oneself),
    CASE(a_buffer_is_free_at_send_end),
    CASE(delivery_needs_no_call),
    CASE(ten_thousand_receives),
    CASE(many_senders_to_one),
    {0},
};
