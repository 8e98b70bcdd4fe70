/* Swaps and short gets, which whoever matches deals with in one step. */
#include "tests/unit/rig_pair.h"

#define OFFSET    (PTL_PAGE_BYTES - 7) /* even a short payload crosses a page */
#define OLD_PLACE (3 * PTL_PAGE_BYTES - 5)
#define SWAPS     40

static struct ptl_command swap_of(ptl_handle_md_t own, uint64_t from, uint64_t to, uint64_t length)
{
    struct ptl_command command = put_of(own, target, OFFSET, length, false);

    command.operation = PTL_OP_SWAP;
    command.request.local_offset = from;
    command.request.swap_md = own;
    command.request.swap_offset = to;
    return command;
}

static void assert_swap(uint32_t length, uint32_t kept)
{
    uint8_t old[SHORT + 1];

    rank_fill(target, OFFSET, sizeof old, SEED + 1);
    rank_fill(initiator, OLD_PLACE, sizeof old, 0);
    for (uint32_t i = 0; i < sizeof old; i++)
        old[i] = i < kept ? *rank_byte(target, OFFSET + i) : 0;
    rank_submit(initiator, swap_of(md, OFFSET, OLD_PLACE, length));
    rig_settle();

    assert_int_equal(rank_expect(target, PTL_EVENT_GETPUT_END, PTL_NI_OK)->mlength, kept);
    assert_true(rank_holds(target, OFFSET, kept, SEED));
    assert_true(rank_holds(target, OFFSET + kept, sizeof old - kept, SEED + 1));
    rank_expect(initiator, PTL_EVENT_SEND_END, PTL_NI_OK);
    const ptl_event_t *reply = rank_expect(initiator, PTL_EVENT_REPLY_END, PTL_NI_OK);
    assert_true(reply->offset == OLD_PLACE && reply->rlength == length && reply->mlength == kept);
    for (uint32_t i = 0; i < sizeof old; i++)
        assert_int_equal(*rank_byte(initiator, OLD_PLACE + i), old[i]);
}

TEST(swaps_of_each_length)
{
    open_pair(RIG_BYTES);
    for (uint32_t length = 0; length <= SHORT; length++)
        assert_swap(length, length);
    assert_int_equal(rank_call(initiator, swap_of(md, 0, 0, SHORT + 1)), PTL_MD_ILLEGAL);
}

TEST(a_truncated_swap_exchanges_only_what_fits)
{
    open_pair(OFFSET + 9);
    assert_swap(SHORT, 9);
}

/* Each swap leaves a number of its own, so every number must come back to exactly one of them. */
TEST(rival_swaps_on_a_bad_wire_lose_and_repeat_nothing)
{
    unsigned seen[2 * SWAPS + 1] = {0};

    open_pair(RIG_BYTES);
    struct rank *ranks[] = {initiator, rank_open(2, MAILBOX, initiator_mode)};
    ptl_handle_md_t mds[] = {md, rank_describe(ranks[1], RIG_BYTES, 0)};

    rig.fault_percent = 10;
    for (unsigned i = 0; i < 2 * SWAPS; i++) {
        *rank_byte(ranks[i % 2], i) = i + 1;
        rank_submit(ranks[i % 2], swap_of(mds[i % 2], i, i, 1));
        rig_step();
    }
    rig_settle();
    seen[*rank_byte(target, OFFSET)]++;
    for (unsigned i = 0; i < 2 * SWAPS; i++) {
        assert_int_not_equal(*rank_byte(ranks[i % 2], i), i + 1);
        seen[*rank_byte(ranks[i % 2], i)]++;
    }
    for (unsigned i = 0; i < COUNT_OF(seen); i++)
        assert_int_equal(seen[i], 1);
    assert_true(rig.faults > 0);
}

static void assert_interrupts(struct ptl_command command, uint32_t at_each_end)
{
    initiator->node->interrupts = target->node->interrupts = 0;
    rank_submit(initiator, command);
    rig_settle();
    if (command.operation == PTL_OP_SWAP)
        rank_expect(initiator, PTL_EVENT_SEND_END, PTL_NI_OK);
    rank_expect(initiator, PTL_EVENT_REPLY_END, PTL_NI_OK);
    assert_int_equal(initiator->node->interrupts, initiator_mode == ACCELERATED ? 0 : at_each_end);
    assert_int_equal(target->node->interrupts, target_mode == ACCELERATED ? 0 : at_each_end);
}

TEST(gp_takes_one_interrupt_for_a_short_reply_and_two_for_a_long_one)
{
    open_pair(RIG_BYTES);
    assert_interrupts(swap_of(md, 0, 0, SHORT), 1);
    assert_interrupts(get_of(md, target, 0, SHORT), 1);
    assert_interrupts(get_of(md, target, 0, SHORT + 1), 2);
    assert_interrupts(get_of(md, target, RIG_BYTES - SHORT, SHORT), 1);
}

TEST(a_long_get_that_is_cut_short_counts_as_short)
{
    open_pair(SHORT);
    assert_interrupts(get_of(md, target, 0, TWO_WINDOWS), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(swaps_of_each_length),
        RIG_TEST(a_truncated_swap_exchanges_only_what_fits),
        RIG_TEST(rival_swaps_on_a_bad_wire_lose_and_repeat_nothing),
        RIG_TEST(gp_takes_one_interrupt_for_a_short_reply_and_two_for_a_long_one),
        RIG_TEST(a_long_get_that_is_cut_short_counts_as_short),
    };

    return rig_run_tests(tests, COUNT_OF(tests));
}
