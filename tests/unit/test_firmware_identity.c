/* Who a process is: well-known pids, the stamp on what it sends, and the bounds of its job. */
#include "tests/unit/rig_pair.h"

#define WELL_KNOWN 77

static int open_with_pid(uint32_t mailbox, ptl_pid_t pid)
{
    return rank_open_as((struct identity){{1, pid}, .jid = RIG_JID}, mailbox, target_mode);
}

static struct rank *open_server(struct identity who, uint32_t mailbox, enum mode mode)
{
    assert_int_equal(rank_open_as(who, mailbox, mode), PTL_OK);
    struct rank *rank = &rig.nodes[who.id.nid]->ranks[mailbox];

    md = rank_describe(rank, RIG_BYTES, SERVE_ALL);
    return rank;
}

/* Whether an acknowledged put to this id comes to this rank. Each must see the other's identity. */
static bool reaches(ptl_process_id_t id, struct rank *rank, uint32_t length)
{
    const struct ptl_ni_config *own = &initiator->client.ni.config,
                               *other = &rank->client.ni.config;

    rank_submit(initiator, put_of(md, &(struct rank){.id = id}, 0, length, true));
    rig_settle();
    rank_expect(initiator, PTL_EVENT_SEND_END, PTL_NI_OK);
    const ptl_event_t *end = rank_poll(rank), *ack = rank_poll(initiator);

    assert_int_equal(!end, !ack);
    if (!end || !ack)
        return false;
    assert_true(end->initiator.pid == own->id.pid && end->uid == own->uid && end->jid == own->jid);
    assert_true(ack->initiator.pid == id.pid && ack->uid == other->uid && ack->jid == other->jid);
    return true;
}

TEST(a_well_known_pid_takes_the_place_of_the_usual_one)
{
    for (uint32_t nid = 0; nid < 2; nid++) {
        rig_reset(NULL);
        initiator = open_server((struct identity){{0, 0}, 1000, RIG_JID}, MAILBOX, initiator_mode);
        target = open_server((struct identity){{nid, PTL_MAX_PID}, 1001, RIG_JID}, MAILBOX + 1,
                             target_mode);
        assert_true(reaches(target->id, target, SHORT));
        assert_true(reaches(target->id, target, SHORT + 1));
        assert_false(reaches((ptl_process_id_t){nid, nic_usual_pid(MAILBOX + 1)}, target, SHORT));
    }
}

TEST(a_well_known_pid_has_one_owner_at_a_time)
{
    struct identity who = {{1, WELL_KNOWN}, .jid = RIG_JID};

    initiator =
        open_server((struct identity){{0, WELL_KNOWN}, .jid = RIG_JID}, MAILBOX, initiator_mode);
    target = open_server(who, MAILBOX, target_mode);
    assert_int_equal(open_with_pid(MAILBOX + 1, WELL_KNOWN), PTL_PID_INVALID);
    assert_true(reaches(who.id, target, SHORT));
    rank_close(target);
    assert_false(reaches(who.id, target, SHORT));
    assert_true(reaches(who.id, open_server(who, MAILBOX + 1, target_mode), SHORT));
}

TEST(the_systems_pids_cannot_be_asked_for)
{
    const ptl_pid_t pids[] = {NIC_KERNEL_PID, NIC_SYSTEM_PID,  nic_usual_pid(MAILBOX + 1),
                              NIC_LAST_PID,   PTL_MAX_PID + 1, 0x10000 + WELL_KNOWN};

    for (size_t i = 0; i < COUNT_OF(pids); i++)
        assert_int_equal(open_with_pid(MAILBOX, pids[i]), PTL_PID_INVALID);
    assert_int_equal(open_with_pid(MAILBOX, nic_usual_pid(MAILBOX)), PTL_OK);
}

TEST(only_the_systems_messages_cross_between_jobs)
{
    static const struct {
        ptl_jid_t from, to;
        bool crosses;
    } cases[] = {{RIG_JID, RIG_JID + 1, false},
                 {RIG_JID, NIC_SYSTEM_JID, true},
                 {NIC_SYSTEM_JID, RIG_JID, true}};

    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        initiator = open_server((struct identity){{0, PTL_PID_ANY}, .jid = cases[i / 2].from},
                                MAILBOX, initiator_mode);
        target = open_server((struct identity){{i % 2, PTL_PID_ANY}, .jid = cases[i / 2].to},
                             MAILBOX + 1, target_mode);
        assert_int_equal(reaches(target->id, target, SHORT), cases[i / 2].crosses);
        assert_int_equal(reaches(target->id, target, SHORT + 1), cases[i / 2].crosses);
        assert_int_equal(rank_shared(target)->status[PTL_SR_DROP_COUNT], 0);
        rank_close(initiator);
        rank_close(target);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_well_known_pid_takes_the_place_of_the_usual_one),
        RIG_TEST(a_well_known_pid_has_one_owner_at_a_time),
        RIG_TEST(the_systems_pids_cannot_be_asked_for),
        RIG_TEST(only_the_systems_messages_cross_between_jobs),
    };

    return rig_run_tests(tests, COUNT_OF(tests));
}
