/* Puts, gets and acks between the modes, on a sound wire, and the interrupts that they cost. */
#include "tests/unit/rig_pair.h"

#define OFFSET (PTL_PAGE_BYTES - 7) /* even a short payload crosses a page */
#define MARGIN 64

static const uint32_t lengths[] = {
    0, 1, SHORT, SHORT + 1, WIRE_PAYLOAD_BYTES, WIRE_PAYLOAD_BYTES + 1, TWO_WINDOWS,
};

static void assert_only(const struct rank *rank, uint64_t length, unsigned seed, unsigned around)
{
    assert_true(rank_holds(rank, OFFSET, length, seed));
    assert_true(rank_holds(rank, OFFSET - MARGIN, MARGIN, around));
    assert_true(rank_holds(rank, OFFSET + length, MARGIN, around));
}

static void assert_put_lands(uint32_t length, uint32_t kept)
{
    rank_submit(initiator, put_of(md, target, OFFSET, length, true));
    rig_settle();
    const ptl_event_t *end = rank_expect(target, PTL_EVENT_PUT_END, PTL_NI_OK);
    assert_true(end->rlength == length && end->mlength == kept && end->hdr_data == OFFSET);
    assert_true(end->initiator.nid == initiator->id.nid && end->initiator.pid == initiator->id.pid);
    assert_only(target, kept, SEED, 0);
    rank_expect(initiator, PTL_EVENT_SEND_END, PTL_NI_OK);
    assert_int_equal(rank_expect(initiator, PTL_EVENT_ACK, PTL_NI_OK)->mlength, kept);
    assert_int_equal(rig.timeouts, 0);
}

static void assert_get_lands(uint32_t length, uint32_t kept)
{
    rank_fill(target, OFFSET, length, SEED + 1);
    rank_submit(initiator, get_of(md, target, OFFSET, length));
    rig_settle();
    assert_int_equal(rank_expect(target, PTL_EVENT_GET_END, PTL_NI_OK)->mlength, kept);
    assert_int_equal(rank_expect(initiator, PTL_EVENT_REPLY_END, PTL_NI_OK)->mlength, kept);
    assert_only(initiator, kept, SEED + 1, SEED);
    assert_int_equal(rig.timeouts, 0);
}

TEST(puts_of_each_length)
{
    open_pair(RIG_BYTES);
    for (size_t i = 0; i < COUNT_OF(lengths); i++)
        assert_put_lands(lengths[i], lengths[i]);
}

TEST(gets_of_each_length)
{
    open_pair(RIG_BYTES);
    for (size_t i = 0; i < COUNT_OF(lengths); i++)
        assert_get_lands(lengths[i], lengths[i]);
}

TEST(truncation_to_each_length)
{
    open_pair(0);
    for (size_t i = 0; i + 1 < COUNT_OF(lengths); i++) {
        rank_describe(target, OFFSET + lengths[i], SERVE_ALL);
        rank_fill(initiator, OFFSET, lengths[i], SEED);
        assert_put_lands(lengths[i + 1], lengths[i]);
        assert_get_lands(lengths[i + 1], lengths[i]);
        rank_fill(target, OFFSET, lengths[i + 1], 0);
    }
}

TEST(a_neighbour_on_the_same_node)
{
    open_pair(0);
    target = rank_open(0, MAILBOX - 1, target_mode);
    rank_describe(target, RIG_BYTES, SERVE_ALL);
    assert_put_lands(SHORT, SHORT);
    assert_put_lands(TWO_WINDOWS, TWO_WINDOWS);
    assert_get_lands(TWO_WINDOWS, TWO_WINDOWS);
}

TEST(what_nobody_takes_does_not_block_the_stream)
{
    const struct rank closed = {.id = {1, nic_usual_pid(MAILBOX - 1)}},
                      impossible = {.id = {1, PTL_MAX_PID}};

    open_pair(RIG_BYTES);
    struct ptl_command unmatched = put_of(md, target, 0, TWO_WINDOWS, true);
    unmatched.request.bits = 1;
    rank_submit(initiator, unmatched);
    rank_submit(initiator, put_of(md, &closed, 0, TWO_WINDOWS, true));
    rank_submit(initiator, put_of(md, &impossible, 0, TWO_WINDOWS, true));
    rig_settle();
    for (int i = 0; i < 3; i++)
        rank_expect(initiator, PTL_EVENT_SEND_END, PTL_NI_OK);
    assert_int_equal(rank_shared(target)->status[PTL_SR_DROP_COUNT], 1);
    assert_put_lands(SHORT, SHORT);
}

static void assert_interrupts(uint32_t length, uint32_t at_initiator, uint32_t at_target)
{
    initiator->node->interrupts = target->node->interrupts = 0;
    rank_submit(initiator, put_of(md, target, 0, length, false));
    rig_settle();
    rank_expect(target, PTL_EVENT_PUT_END, PTL_NI_OK);
    assert_int_equal(initiator->node->interrupts, initiator_mode == ACCELERATED ? 0 : at_initiator);
    assert_int_equal(target->node->interrupts, target_mode == ACCELERATED ? 0 : at_target);
}

TEST(gp_takes_one_interrupt_or_two_and_ap_none)
{
    open_pair(RIG_BYTES);
    assert_interrupts(SHORT, 0, 1);
    assert_interrupts(SHORT + 1, 1, 2);
    assert_interrupts(TWO_WINDOWS, 1, 2);
}

TEST(a_sleeper_is_woken_once)
{
    open_pair(RIG_BYTES);
    target->client.mailbox->sleeping = true;
    rank_submit(initiator, put_of(md, target, 0, TWO_WINDOWS, false));
    rig_settle();
    assert_int_equal(target->wakes, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(puts_of_each_length),
        RIG_TEST(gets_of_each_length),
        RIG_TEST(truncation_to_each_length),
        RIG_TEST(a_neighbour_on_the_same_node),
        RIG_TEST(what_nobody_takes_does_not_block_the_stream),
        RIG_TEST(gp_takes_one_interrupt_or_two_and_ap_none),
        RIG_TEST(a_sleeper_is_woken_once),
    };

    return rig_run_tests(tests, COUNT_OF(tests));
}
