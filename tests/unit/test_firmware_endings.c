/* Processes that close, and peers that vanish, in the middle of things. */
#include "tests/unit/rig_pair.h"

#define STEPS_TO_FINISH 12 /* more than any transfer here takes */

static void begin_and_step(bool as_get, int steps)
{
    rig_reset(NULL);
    open_pair(TWO_WINDOWS);
    rank_fill(target, 0, TWO_WINDOWS, SEED);
    rank_submit(initiator, as_get ? get_of(md, target, 0, TWO_WINDOWS)
                                  : put_of(md, target, 0, TWO_WINDOWS, true));
    while (steps-- > 0)
        rig_step();
}

/* The pid's next owner has the same memory and the same handles, and must notice nothing. */
static void replace(struct rank *rank, struct rank *peer)
{
    rank_close(rank);
    rank_open(rank->id.nid, MAILBOX, rank->mode);
    rank_fill(rank, 0, TWO_WINDOWS, SEED + 1);
    rig_settle();
    assert_true(rank_holds(rank, 0, TWO_WINDOWS, SEED + 1));
    assert_null(rank_poll(rank));

    const ptl_event_t *event = rank_poll(peer);
    if (event && event->ni_fail_type == PTL_NI_OK)
        assert_true(rank_holds(peer, 0, TWO_WINDOWS, SEED));
    else /* what could not be read comes as zeros, not as the newcomer's bytes */
        assert_false(rank_holds(peer, TWO_WINDOWS - 8, 8, SEED + 1));
}

TEST(closing_at_any_moment_frees_the_memory)
{
    for (int steps = 0; steps < STEPS_TO_FINISH; steps += 1 + steps / 4) {
        for (int as_get = 0; as_get < 2; as_get++) {
            begin_and_step(as_get, steps);
            replace(initiator, target);
            begin_and_step(as_get, steps);
            replace(target, initiator);
        }
    }
}

TEST(short_puts_just_before_closing_still_go)
{
    open_pair(TWO_WINDOWS);
    rank_submit(initiator, put_of(md, target, 0, SHORT, false));
    rank_close(initiator);
    rank_fill(initiator, 0, SHORT, 0);
    rig_settle();
    rank_expect(target, PTL_EVENT_PUT_END, PTL_NI_OK);
    assert_true(rank_holds(target, 0, SHORT, SEED));
}

static struct rank *open_system_process(uint32_t nid)
{
    struct rank *system = rank_open(nid, NIC_SYSTEM_MAILBOX, GENERIC);

    rank_describe(system, 0, PTL_MD_OP_PUT);
    return system;
}

TEST(a_lost_target_fails_the_send_and_is_announced)
{
    begin_and_step(false, 1);
    target->node->unplugged = true;
    struct rank *system = open_system_process(0);
    rig_lose(initiator->node, 1, NIC_LOST_PANIC);
    rig_settle();
    rank_expect(initiator, PTL_EVENT_SEND_END, PTL_NI_FAIL);
    const ptl_event_t *obituary = rank_expect(system, PTL_EVENT_PUT_END, PTL_NI_OK);
    assert_true(obituary->initiator.nid == 1 && obituary->hdr_data == NIC_LOST_PANIC);
}

TEST(a_quiet_loss_only_fails_the_send)
{
    begin_and_step(false, 1);
    target->node->unplugged = true;
    struct rank *system = open_system_process(0);
    rig_lose(initiator->node, 1, WIRE_LOST_QUIETLY);
    rig_settle();
    rank_expect(initiator, PTL_EVENT_SEND_END, PTL_NI_FAIL);
    assert_null(rank_poll(system));
}

TEST(a_lost_initiator_fails_what_it_began)
{
    for (int steps = 1; steps < 3; steps++) {
        for (int as_get = 0; as_get < 2; as_get++) {
            begin_and_step(as_get, steps);
            rig_lose(target->node, 0, NIC_LOST_GONE);
            rig_run();
            rig_lose(target->node, 0, NIC_LOST_GONE); /* the network's answer to a late reply */
            rig_settle();
            rank_expect(target, as_get ? PTL_EVENT_GET_END : PTL_EVENT_PUT_END, PTL_NI_FAIL);
            assert_null(rank_poll(target));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(closing_at_any_moment_frees_the_memory),
        RIG_TEST(short_puts_just_before_closing_still_go),
        RIG_TEST(a_lost_target_fails_the_send_and_is_announced),
        RIG_TEST(a_quiet_loss_only_fails_the_send),
        RIG_TEST(a_lost_initiator_fails_what_it_began),
    };

    return rig_run_tests(tests, COUNT_OF(tests));
}
