/* A bad wire and empty pools cost time, never a message. */
#include "tests/unit/rig_pair.h"

#define RING  7
#define FLOOD 1500 /* more than the pendings, and than the ring of events */

/* Reads all of a rank's events. Those of one kind must cover the bytes from 0 up, in order. */
static void assert_in_order(struct rank *rank, ptl_event_kind_t kind, uint64_t bytes)
{
    uint64_t next = 0;

    rank->consumed = 0;
    for (const ptl_event_t *event; (event = rank_poll(rank));) {
        assert_int_equal(event->ni_fail_type, PTL_NI_OK);
        if (event->type != kind)
            continue;
        assert_int_equal(event->offset, next);
        next += event->mlength;
    }
    assert_int_equal(next, bytes);
}

static void send_in_pieces(bool as_gets)
{
    for (uint64_t offset = 0, length; offset < RIG_BYTES; offset += length) {
        length = 1 + rig_random() % (rig_random() % 4 ? 2 * SHORT : 5 * WIRE_PAYLOAD_BYTES);
        if (length > RIG_BYTES - offset)
            length = RIG_BYTES - offset;
        rank_submit(initiator, as_gets ? get_of(md, target, offset, length)
                                       : put_of(md, target, offset, length, true));
    }
    rig_settle();
}

TEST(a_bad_wire_delivers_everything_once_and_in_order)
{
    for (unsigned percent = 1; percent <= 16; percent *= 4) {
        rig_reset(NULL);
        open_pair(RIG_BYTES);
        rig.fault_percent = percent;
        send_in_pieces(false);
        rank_fill(initiator, 0, RIG_BYTES, 0);
        send_in_pieces(true);

        assert_true(rig.faults > 0);
        assert_true(rank_holds(initiator, 0, RIG_BYTES, SEED));
        assert_in_order(target, PTL_EVENT_PUT_END, RIG_BYTES);
        assert_in_order(initiator, PTL_EVENT_ACK, RIG_BYTES);
        assert_in_order(initiator, PTL_EVENT_REPLY_END, RIG_BYTES);
    }
}

/* Sends pieces from the `first` on, for as long as that needs no time-out. Returns the next. */
static int flood(int first, uint32_t length)
{
    int next = first;

    while (next < FLOOD) {
        if (rank_try(initiator, put_of(md, target, next * length, length, false)))
            next++;
        else if (!rig_step())
            break;
    }
    return next;
}

static void assert_flood_outlasts_deaf_kernels(uint32_t length)
{
    open_pair(RIG_BYTES);
    initiator->node->masked = target->node->masked = true;
    int sent = flood(0, length);
    if (target_mode != ACCELERATED) {
        assert_true(sent < FLOOD);
        assert_false(pending_available_to(&initiator->node->firmware, MAILBOX));
    }
    if (sent < FLOOD && (length == SHORT || target_mode == ACCELERATED))
        assert_true(initiator->node->nic_memory.status.events_wanted ||
                    target->node->nic_memory.status.events_wanted);
    initiator->node->masked = target->node->masked = false;
    assert_int_equal(flood(sent, length), FLOOD);
    rig_settle();
    assert_int_equal(rig.timeouts, 0);
    assert_true(rank_holds(target, 0, FLOOD * length, SEED));
    assert_in_order(target, PTL_EVENT_PUT_END, FLOOD * length);
    assert_in_order(initiator, PTL_EVENT_SEND_END, FLOOD * length);
}

TEST(short_puts_wait_for_a_full_ring_of_events)
{
    assert_flood_outlasts_deaf_kernels(SHORT);
}

TEST(long_puts_wait_for_pendings)
{
    assert_flood_outlasts_deaf_kernels(SHORT + 1);
}

TEST(many_senders_outrun_the_held_packets)
{
    target = rank_open(0, MAILBOX, target_mode);
    rank_describe(target, RIG_BYTES, SERVE_ALL);
    target->node->masked = true;
    for (uint32_t nid = 1; nid < RIG_NODES; nid++) {
        struct rank *sender = rank_open(nid, MAILBOX, initiator_mode);

        rank_fill(sender, 0, TWO_WINDOWS, SEED);
        md = rank_describe(sender, TWO_WINDOWS, 0);
        rank_submit(sender, put_of(md, target, 0, TWO_WINDOWS, false));
    }
    rig_run();
    assert_int_equal(packet_available(&target->node->firmware), target_mode == ACCELERATED);
    target->node->masked = false;
    rig_settle();
    for (uint32_t nid = 1; nid < RIG_NODES; nid++)
        rank_expect(target, PTL_EVENT_PUT_END, PTL_NI_OK);
    assert_null(rank_poll(target));
    assert_true(rank_holds(target, 0, TWO_WINDOWS, SEED));
    assert_int_equal(rig.timeouts, 0);
}

/* Every NIC's pendings fill with requests that only another's responses can end. */
TEST(gets_around_a_ring_do_not_deadlock)
{
    const int each = 3 * NIC_PENDINGS;
    const uint32_t length = WIRE_PAYLOAD_BYTES;
    struct rank *ranks[RING];
    int sent[RING] = {0};
    bool ran_short = false;

    for (uint32_t nid = 0; nid < RING; nid++) {
        ranks[nid] = rank_open(nid, MAILBOX, nid % 2 ? initiator_mode : target_mode);
        md = rank_describe(ranks[nid], length, SERVE_ALL);
    }
    for (int total = 0; total < RING * each; rig_advance()) {
        for (int nid = 0; nid < RING; nid++) {
            while (sent[nid] < each &&
                   rank_try(ranks[nid], get_of(md, ranks[(nid + 1) % RING], 0, length)))
                sent[nid]++, total++;
            ran_short |= !pending_available_to(&rig.nodes[nid]->firmware, MAILBOX);
        }
    }
    rig_settle();
    assert_true(ran_short);
    for (int nid = 0; nid < RING; nid++) {
        int replies = 0;

        for (const ptl_event_t *event; (event = rank_poll(ranks[nid]));)
            replies += event->type == PTL_EVENT_REPLY_END && event->mlength == length;
        assert_int_equal(replies, each);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_bad_wire_delivers_everything_once_and_in_order),
        RIG_TEST(short_puts_wait_for_a_full_ring_of_events),
        RIG_TEST(long_puts_wait_for_pendings),
        RIG_TEST(many_senders_outrun_the_held_packets),
        RIG_TEST(gets_around_a_ring_do_not_deadlock),
    };

    return rig_run_tests(tests, COUNT_OF(tests));
}
