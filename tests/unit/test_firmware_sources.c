/* More peers than sources, and peers that are lost or start afresh in whatever state they are in.
 */
#include "tests/unit/rig_pair.h"

#define SENDERS    (RIG_NODES - 1)
#define MESSAGES   24 /* from each */
#define SLICE      (RIG_BYTES / RIG_NODES / MESSAGES)
#define TINY_POOL  1
#define LONG       ((WIRE_WINDOW + 2) * WIRE_PAYLOAD_BYTES)
#define MOST_STEPS 7 /* enough for any request here to end */

static struct rank *senders[RIG_NODES];

static void open_crowd(void)
{
    rig.limits.pool = TINY_POOL;
    target = rank_open(0, MAILBOX, target_mode);
    rank_describe(target, RIG_BYTES, SERVE_ALL);
    for (uint32_t nid = 1; nid <= SENDERS; nid++) {
        senders[nid] = rank_open(nid, MAILBOX, initiator_mode);
        md = rank_describe(senders[nid], RIG_BYTES, 0);
    }
}

static uint64_t place_of(uint32_t nid, unsigned message)
{
    return (nid * MESSAGES + message) * SLICE;
}

static void flood_and_check(void)
{
    unsigned arrived[RIG_NODES] = {0}, acknowledged = 0;

    for (unsigned message = 0; message < MESSAGES; message++) {
        for (uint32_t nid = 1; nid <= SENDERS; nid++) {
            uint64_t place = place_of(nid, message), length = rig_random() % 2 ? SHORT : SLICE;

            rank_fill(senders[nid], place, length, nid);
            rank_submit(senders[nid], put_of(md, target, place, length, message % 2));
        }
    }
    rig_settle();
    for (int i = 0; i < SENDERS * MESSAGES; i++) {
        const ptl_event_t *end = rank_expect(target, PTL_EVENT_PUT_END, PTL_NI_OK);
        uint32_t nid = end->initiator.nid;

        assert_int_equal(end->offset, place_of(nid, arrived[nid]++));
        assert_true(rank_holds(target, end->offset, end->mlength, nid));
    }
    assert_null(rank_poll(target));
    for (uint32_t nid = 1; nid <= SENDERS; nid++)
        for (const ptl_event_t *event; (event = rank_poll(senders[nid]));)
            acknowledged += event->type == PTL_EVENT_ACK;
    assert_int_equal(acknowledged, SENDERS * MESSAGES / 2);
}

TEST(evicted_sources_carry_on_where_they_stopped)
{
    open_crowd();
    const struct firmware_counters *counters = target->node->firmware.counters;

    flood_and_check();
    rank_fill(target, 0, RIG_BYTES, 0);
    rig.fault_percent = 5;
    flood_and_check();
    assert_true(counters->sources.size < SENDERS && counters->evictions > SENDERS);
    assert_int_equal(counters->sources.most, counters->sources.size);
    assert_int_equal(counters->messages_received, 2 * SENDERS * MESSAGES);
}

static void greet(struct rank *sender)
{
    rank_submit(sender, put_of(md, target, 0, SHORT + 1, true));
    rig_settle();
    assert_int_equal(rank_expect(target, PTL_EVENT_PUT_END, PTL_NI_OK)->initiator.nid,
                     sender->id.nid);
    rank_expect(sender, PTL_EVENT_SEND_END, PTL_NI_OK);
    rank_expect(sender, PTL_EVENT_ACK, PTL_NI_OK);
}

/* Some have a source and some only a record; of each, the network reports some and not others. */
TEST(peers_that_start_afresh_count_from_the_beginning)
{
    unsigned with_source = 0;

    open_crowd();
    for (uint32_t nid = 1; nid <= SENDERS; nid++)
        greet(senders[nid]);
    for (uint32_t nid = SENDERS; nid > 0; nid--) {
        with_source += source_find(&target->node->firmware, nid) != NULL;
        if (nid % 2)
            rig_lose(target->node, nid, NIC_LOST_GONE);
        rig_run();
        rig_restart(nid);
        senders[nid] = rank_open(nid, MAILBOX, initiator_mode);
        rank_describe(senders[nid], RIG_BYTES, 0);
        greet(senders[nid]);
    }
    assert_in_range(with_source, 2, SENDERS - 2);
    assert_int_equal(target->node->firmware.peers_made, SENDERS);
}

/* What ended well has its bytes, and nothing is left under way. Returns how much ended badly. */
static unsigned assert_survives(struct rank *rank, uint32_t length)
{
    unsigned failures = 0;

    for (const ptl_event_t *event; (event = rank_poll(rank));) {
        failures += event->ni_fail_type != PTL_NI_OK;
        if (event->ni_fail_type == PTL_NI_OK && event->type == PTL_EVENT_PUT_END)
            assert_true(rank_holds(rank, 0, length, SEED));
        if (event->ni_fail_type == PTL_NI_OK && event->type == PTL_EVENT_REPLY_END)
            assert_true(rank_holds(rank, LONG, length, SEED));
    }
    assert_int_equal(rank_shared(rank)->status[PTL_SR_MSGS_CUR], 0);
    return failures;
}

/* With the survivor's interrupts off, the loss finds headers unmatched and packets held. */
static unsigned lose_midway(bool loses_target, bool is_masked, uint32_t length, int steps)
{
    rig_reset(NULL);
    initiator = rank_open(0, MAILBOX, initiator_mode);
    target = rank_open(1, MAILBOX, target_mode);
    md = rank_describe(initiator, RIG_BYTES, 0);
    rank_describe(target, RIG_BYTES, SERVE_ALL);
    rank_fill(initiator, 0, length, SEED);
    rank_fill(target, LONG, length, SEED);
    struct rank *survivor = loses_target ? initiator : target;

    survivor->node->masked = is_masked;
    rank_submit(initiator, get_of(md, target, LONG, length));
    rank_submit(initiator, put_of(md, target, 0, length, true));
    while (steps-- > 0)
        rig_step();
    for (int i = 0; i < 3; i++) { /* the network answers each late packet in the same way */
        rig_lose(survivor->node, loses_target, NIC_LOST_GONE);
        rig_run();
        survivor->node->masked = false;
    }
    rig_settle();
    assert_int_equal(survivor->node->firmware.sources_used, 0);
    unsigned failures = assert_survives(survivor, length);

    rank_close(survivor);
    return failures;
}

TEST(a_peer_can_be_lost_at_any_moment)
{
    for (int loses_target = 0; loses_target < 2; loses_target++) {
        for (int is_masked = 0; is_masked < 2; is_masked++) {
            unsigned failures = 0;

            for (int steps = 0; steps < MOST_STEPS; steps++) {
                failures += lose_midway(loses_target, is_masked, LONG, steps);
                if (steps < 3)
                    assert_int_equal(lose_midway(loses_target, is_masked, SHORT, steps), 0);
            }
            assert_true(failures > 0);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(evicted_sources_carry_on_where_they_stopped),
        RIG_TEST(peers_that_start_afresh_count_from_the_beginning),
        RIG_TEST(a_peer_can_be_lost_at_any_moment),
    };

    return rig_run_tests(tests, COUNT_OF(tests));
}
