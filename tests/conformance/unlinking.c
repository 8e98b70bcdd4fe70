/* Thresholds, and the removal of descriptors and entries. */
#include "suite.h"

#define MOST_TRIES 200

static int threshold_of(ptl_handle_md_t handle)
{
    ptl_md_t md;

    OK(PtlMDUpdate(handle, &md, NULL, PTL_EQ_NONE));
    return md.threshold;
}

/* Only Sandia's dialect logs this unasked. */
static void await_removal(ptl_handle_eq_t eq, ptl_event_t last)
{
    EQUAL(last.unlinked, 1);
    if (!IS_CRAY) {
        ptl_event_t event = AWAIT(eq, UNLINK);

        CHECK(event.md_handle == last.md_handle && event.link == last.link);
    }
    GIVES(PtlMDUnlink(last.md_handle), PTL_MD_INVALID);
}

static void what_operations_cost(void)
{
    static char cell[8];
    ptl_md_t quiet = limited(region(cell, 8, ANYTHING | PTL_MD_MANAGE_REMOTE, PTL_EQ_NONE), 10);
    ptl_handle_md_t target = expose(0, quiet, PTL_UNLINK).md;
    ptl_handle_md_t endless = bind_md(limited(quiet, PTL_MD_THRESH_INF), PTL_UNLINK), md[5];

    for (size_t i = 0; i < COUNT_OF(md); i++)
        md[i] = bind_md(quiet, PTL_UNLINK);
    quiet.eq_handle = sent; /* an acknowledgement is due only to a descriptor with a queue */
    OK(PtlMDUpdate(md[1], NULL, &quiet, PTL_EQ_NONE));
    meet();
    OK(PtlPut(md[0], PTL_NO_ACK_REQ, partner, PORTAL, 0, 0, 0, 0));
    OK(PtlPut(md[1], PTL_ACK_REQ, partner, PORTAL, 0, 0, 0, 0));
    OK(PtlGet(md[2], partner, PORTAL, 0, 0, 0));
    OK(PtlGetPut(md[3], md[4], partner, PORTAL, 0, 0, 0, 0));
    OK(PtlPut(endless, PTL_NO_ACK_REQ, partner, PORTAL, 0, 0, 0, 0));
    AWAIT(sent, SEND_END);
    AWAIT(sent, ACK);
    meet();
    EQUAL(threshold_of(md[0]), 9);
    EQUAL(threshold_of(md[1]), 8);
    EQUAL(threshold_of(md[2]), IS_CRAY ? 8 : 9);
    EQUAL(threshold_of(md[3]), 9);
    EQUAL(threshold_of(md[4]), 9);
    EQUAL(threshold_of(endless), PTL_MD_THRESH_INF);
    EQUAL(threshold_of(target), 5);
}

static void targets_unlink_when_used_up(void)
{
    for (int choice = 0; choice < 4; choice++) {
        bool entry_goes = choice & 1, descriptor_goes = choice & 2;
        ptl_handle_me_t me = add_entry(anyone, choice, 0, entry_goes ? PTL_UNLINK : PTL_RETAIN);
        ptl_md_t twice = limited(inbox(0, PUTS), 2);
        ptl_handle_md_t md = attach(me, twice, descriptor_goes ? PTL_UNLINK : PTL_RETAIN);

        meet();
        for (int i = 0; i < 3; i++)
            put(choice, 0, 0);
        expected_drops++;
        meet();
        EQUAL(AWAIT(served, PUT_END).unlinked, 0);
        ptl_event_t last = AWAIT(served, PUT_END);
        EQUAL(last.md.threshold, IS_CRAY ? 1 : 0);
        if (descriptor_goes)
            await_removal(served, last);
        else
            CHECK(!last.unlinked && threshold_of(md) == 0);
        GIVES(PtlMDAttach(me, twice, PTL_RETAIN, &md), !descriptor_goes ? PTL_ME_IN_USE
                                                       : entry_goes     ? PTL_ME_INVALID
                                                                        : PTL_OK);
    }
}

static void initiators_unlink_when_used_up(void)
{
    ptl_md_t outbox = region(ours, 100, ENDS_ONLY, sent);
    ptl_md_t sink = limited(region(incoming, 100, ENDS_ONLY, sent), IS_CRAY ? 2 : 1);

    expose(0, region(NULL, 0, PUTS | PTL_MD_TRUNCATE, PTL_EQ_NONE), PTL_RETAIN);
    expose(0, region(ours, 100, GETS, served), PTL_RETAIN);
    meet();
    OK(PtlPut(bind_md(limited(outbox, 1), PTL_UNLINK), PTL_NO_ACK_REQ, partner, PORTAL, 0, 0, 0,
              0));
    await_removal(sent, AWAIT(sent, SEND_END));
    OK(PtlPut(bind_md(limited(outbox, 2), PTL_UNLINK), PTL_ACK_REQ, partner, PORTAL, 0, 0, 0, 0));
    EQUAL(AWAIT(sent, SEND_END).unlinked, 0);
    await_removal(sent, AWAIT(sent, ACK));
    OK(PtlGet(bind_md(sink, PTL_UNLINK), partner, PORTAL, 0, 0, 0));
    if (IS_CRAY)
        EQUAL(AWAIT(sent, SEND_END).unlinked, 0);
    await_removal(sent, AWAIT(sent, REPLY_END));
    HOLDS(0, 0, 100);
    AWAIT(served, GET_END);
}

/* A new descriptor, perhaps in the same place, must not get the old one's acknowledgement. */
static void late_acknowledgements_are_discarded(void)
{
    ptl_md_t once = limited(region(ours, 8, ENDS_ONLY, sent), 1);

    expose(0, region(NULL, 0, PUTS | PTL_MD_TRUNCATE, PTL_EQ_NONE), PTL_RETAIN);
    meet();
    OK(PtlPut(bind_md(once, PTL_RETAIN), PTL_ACK_REQ, partner, PORTAL, 0, 0, 0, 0));
    AWAIT(sent, SEND_END);
    OK(PtlPut(bind_md(once, PTL_UNLINK), PTL_ACK_REQ, partner, PORTAL, 0, 0, 0, 0));
    await_removal(sent, AWAIT(sent, SEND_END));
    ptl_handle_md_t successor = bind_md(once, PTL_UNLINK);
    meet();
    EQUAL(threshold_of(successor), 1);
}

static void explicit_unlinking(void)
{
    ptl_handle_me_t kept = add_entry(anyone, 0, 0, PTL_RETAIN);
    struct exposure both = expose(0, inbox(0, PUTS), PTL_UNLINK);
    struct exposure retained = expose(0, inbox(0, PUTS), PTL_RETAIN);

    OK(PtlMDUnlink(attach(kept, inbox(0, PUTS), PTL_RETAIN)));
    OK(PtlMDUnlink(both.md));
    GIVES(PtlMEUnlink(both.me), PTL_ME_INVALID);
    OK(PtlMEUnlink(retained.me));
    GIVES(PtlMDUnlink(retained.md), PTL_MD_INVALID);
    ptl_handle_md_t second = attach(kept, limited(inbox(0, PUTS), 1), PTL_RETAIN);
    meet();
    put(0, 0, 0);
    put(0, 0, 0);
    expected_drops++;
    EQUAL(AWAIT(served, PUT_END).md_handle, second);
}

static void awaiting_a_reply_is_not_use(void)
{
    ptl_handle_md_t md = bind_md(region(incoming, 8, ENDS_ONLY, sent), PTL_RETAIN);

    OK(PtlGet(md, partner, PORTAL, 0, 0, 0));
    expected_drops++;
    if (IS_CRAY)
        AWAIT(sent, SEND_END);
    OK(PtlMDUnlink(md));
}

/* An attempt may come too late, but then the END must be there already. */
static bool was_busy(int result, int if_busy, ptl_handle_eq_t eq)
{
    if (result == if_busy)
        return true;
    OK(result);
    OK(PtlEQPeek(eq, &(ptl_event_t){0}));
    return false;
}

static void moving_data_holds_its_descriptors(void)
{
    bool saw_source = false, saw_target = false;

    for (int tries = 0; !saw_source || !saw_target; tries++) {
        ptl_handle_md_t md;
        ptl_handle_me_t me;

        CHECK(tries < MOST_TRIES);
        OK(PtlMEMDAttach(ni, PORTAL, self, 0, 0, PTL_RETAIN, PTL_INS_AFTER,
                         inbox(BUFFER_BYTES, PTL_MD_OP_PUT), PTL_RETAIN, &me, &md));
        OK(PtlMDBind(ni, region(ours, BUFFER_BYTES, ENDS_ONLY, sent), PTL_RETAIN, &md));
        OK(PtlPut(md, PTL_NO_ACK_REQ, self, PORTAL, 0, 0, 0, 0));
        bool source_was_busy = was_busy(PtlMDUnlink(md), PTL_MD_IN_USE, sent);
        AWAIT(served, PUT_START);
        bool target_was_busy = was_busy(PtlMEUnlink(me), PTL_ME_IN_USE, served);
        AWAIT(served, PUT_END);
        AWAIT(sent, SEND_END);
        GIVES(PtlMDUnlink(md), source_was_busy ? PTL_OK : PTL_MD_INVALID);
        GIVES(PtlMEUnlink(me), target_was_busy ? PTL_OK : PTL_ME_INVALID);
        saw_source |= source_was_busy;
        saw_target |= target_was_busy;
    }
    CHECK(take_bytes(incoming, ours, BUFFER_BYTES));
}

const struct test_case unlinking_cases[] = {
    CASE(what_operations_cost),
    CASE(targets_unlink_when_used_up),
    CASE(initiators_unlink_when_used_up),
    CASE(late_acknowledgements_are_discarded),
    CASE(explicit_unlinking),
    CASE(awaiting_a_reply_is_not_use),
    CASE(moving_data_holds_its_descriptors),
    {0},
};
