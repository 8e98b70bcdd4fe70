/* The lives of entries and descriptors: thresholds, unlinking, handles and updates. */
#include "tests/unit/lone_objects.h"

static int post_if_empty(ptl_handle_me_t base, struct posted *posted)
{
    return PtlMEMDPost(lone.ni, base, ANYONE, 0, 0, PTL_UNLINK, PTL_INS_BEFORE,
                       room(PTL_MD_OP_PUT, 1), PTL_UNLINK, &posted->me, &posted->md, lone.eq);
}

TEST(unlinking_waits_for_the_last_transfer)
{
    struct posted posted = post(room(PTL_MD_OP_PUT, 2), PTL_UNLINK, PTL_UNLINK);
    struct ptl_transfer first = put_begins(1), second = put_begins(1);

    assert_false(put_arrives(1));
    assert_int_equal(PtlMDUnlink(posted.md), PTL_MD_IN_USE);
    assert_int_equal(PtlMEUnlink(posted.me), PTL_ME_IN_USE);
    lone_finish(&second);
    assert_int_equal(lone_event(PTL_EVENT_PUT_END).md.threshold, 0);
    lone_assert_no_event();
    lone_finish(&first);
    ptl_seq_t link = lone_event(PTL_EVENT_PUT_END).link;
    assert_int_equal(lone_event(PTL_EVENT_UNLINK).link, link);
    assert_int_equal(PtlMDUnlink(posted.md), PTL_MD_INVALID);
    assert_int_equal(PtlMEUnlink(posted.me), PTL_ME_INVALID);
}

TEST(a_retained_entry_takes_another_descriptor)
{
    struct posted posted = post(room(PTL_MD_OP_PUT, 1), PTL_RETAIN, PTL_UNLINK);
    ptl_md_t next = room(PTL_MD_OP_PUT, 1);

    assert_int_equal(PtlMDAttach(posted.me, next, PTL_RETAIN, NULL), PTL_ME_IN_USE);
    assert_true(put_arrives(1));
    assert_ok(PtlMDAttach(posted.me, next, PTL_RETAIN, &posted.md));
    assert_true(put_arrives(1));
    assert_ok(PtlMEUnlink(posted.me));
    assert_int_equal(PtlMDUnlink(posted.md), PTL_MD_INVALID);
}

TEST(an_update_revives_a_descriptor_and_resets_its_offset)
{
    struct posted posted = post(room(PTL_MD_OP_PUT, 1), PTL_UNLINK, PTL_RETAIN);
    ptl_md_t old, next = room(PTL_MD_OP_PUT, 5);

    assert_true(put_arrives(10));
    lone_event(PTL_EVENT_PUT_END);
    assert_false(put_arrives(10));
    assert_ok(PtlMDUpdate(posted.md, &old, &next, lone.eq));
    assert_int_equal(old.threshold, 0);
    assert_true(put_arrives(10));
    assert_int_equal(lone_event(PTL_EVENT_PUT_END).offset, 0);
    assert_ok(PtlMDUpdate(posted.md, &old, NULL, PTL_EQ_NONE));
    assert_int_equal(old.threshold, 4);

    assert_ok(PtlMDUnlink(posted.md));
    assert_int_equal(PtlMEUnlink(posted.me), PTL_ME_INVALID);
    lone_assert_no_event();
}

TEST(conditions_fail_while_an_event_is_owed_or_unread)
{
    struct posted slab = post(room(PTL_MD_OP_PUT, PTL_MD_THRESH_INF), PTL_RETAIN, PTL_RETAIN);
    ptl_handle_md_t other = bound(room(0, 0), PTL_RETAIN);
    ptl_md_t next = room(0, 1);
    struct ptl_transfer transfer = put_begins(1);
    struct posted receive;

    for (int i = 0; i < 2 * LONE_CAPACITY; i++) /* a refusal leaves no handle behind */
        assert_int_equal(post_if_empty(slab.me, &receive), PTL_MD_NO_UPDATE);
    assert_int_equal(PtlMDUpdate(other, NULL, &next, lone.eq), PTL_MD_NO_UPDATE);
    lone_finish(&transfer);
    assert_int_equal(post_if_empty(slab.me, &receive), PTL_MD_NO_UPDATE);
    assert_int_equal(PtlMDUpdate(other, NULL, &next, lone.eq), PTL_MD_NO_UPDATE);
    lone_event(PTL_EVENT_PUT_END);
    assert_ok(PtlMDUpdate(other, NULL, &next, lone.eq));
    assert_ok(post_if_empty(slab.me, &receive));
    assert_true(put_arrives(1));
    assert_int_equal(lone_event(PTL_EVENT_PUT_END).md_handle, receive.md);
}

TEST(an_acknowledged_put_counts_twice)
{
    ptl_handle_md_t md = bound(room(0, 2), PTL_UNLINK);

    assert_ok(PtlPutRegion(md, 10, 20, PTL_ACK_REQ, PEER, 5, 0, 77, 30, 88));
    struct ptl_transfer put = lone_take_sent();
    lone_finish(&put);
    ptl_event_t end = lone_event(PTL_EVENT_SEND_END);
    assert_true(end.initiator.nid == LONE_NID && end.hdr_data == 88 && end.md.threshold == 1);

    lone_arrive(lone_response(&put.header, 15), NULL);
    ptl_event_t ack = lone_event(PTL_EVENT_ACK);
    assert_true(ack.initiator.nid == PEER_NID && ack.link == end.link && ack.match_bits == 77);
    assert_true(ack.rlength == 20 && ack.mlength == 15 && ack.offset == 30 && ack.pt_index == 5);
    lone_event(PTL_EVENT_UNLINK);
}

TEST(a_get_counts_once_and_its_reply_is_cut_to_fit)
{
    ptl_handle_md_t md = bound(room(0, 1), PTL_RETAIN);

    assert_ok(PtlGetRegion(md, ROOM - 10, 10, PEER, 0, 0, 0, 0));
    struct ptl_transfer get = lone_take_sent();
    lone_finish(&get);
    lone_assert_no_event();
    assert_true(lone_arrive(lone_response(&get.header, 50), NULL));
    ptl_event_t end = lone_event(PTL_EVENT_REPLY_END);
    assert_true(end.offset == ROOM - 10 && end.mlength == 10);
    assert_int_equal(PtlGet(md, PEER, 0, 0, 0, 0), PTL_MD_INVALID);
}

TEST(a_reused_slot_takes_neither_old_handles_nor_old_replies)
{
    ptl_handle_md_t old = bound(room(0, 1), PTL_RETAIN);

    assert_ok(PtlGet(old, PEER, 0, 0, 0, 0));
    struct ptl_transfer get = lone_take_sent();
    assert_ok(PtlMDUnlink(old));
    ptl_handle_md_t successor = bound(room(0, 1), PTL_RETAIN);
    assert_int_equal(ptl_slot(successor), ptl_slot(old));
    assert_false(lone_arrive(lone_response(&get.header, 1), NULL));
    assert_int_equal(PtlMDUnlink(old), PTL_MD_INVALID);
    assert_int_equal(PtlMEUnlink(successor), PTL_ME_INVALID);
    assert_ok(PtlMDUnlink(successor));
}

TEST(handles_stay_stale_when_the_interface_is_opened_again)
{
    ptl_handle_md_t old = bound(room(0, 1), PTL_RETAIN);

    assert_ok(PtlGet(old, PEER, 0, 0, 0, 0));
    struct ptl_transfer get = lone_take_sent();
    assert_ok(lone_close(NULL));
    assert_ok(lone_open(NULL));
    bound(room(0, 1), PTL_RETAIN);
    assert_false(lone_arrive(lone_response(&get.header, 1), NULL));
    assert_int_equal(PtlMDUnlink(old), PTL_MD_INVALID);
}

TEST(the_tables_fill_and_empty_again)
{
    for (int round = 0; round < 5; round++) {
        ptl_md_t once = room(PTL_MD_OP_PUT | PTL_MD_EVENT_END_DISABLE, 1);
        struct ptl_header put = lone_request(PTL_MESSAGE_PUT, 0, 1);
        ptl_handle_any_t handle;

        for (int i = 0; i < LONE_CAPACITY; i++)
            assert_ok(PtlMEMDAttach(lone.ni, i % 2, ANYONE, 0, 0, PTL_UNLINK, PTL_INS_AFTER, once,
                                    PTL_UNLINK, NULL, NULL));
        assert_int_equal(PtlMDBind(lone.ni, room(0, 1), PTL_RETAIN, &handle), PTL_NO_SPACE);
        assert_int_equal(PtlMEAttach(lone.ni, 0, ANYONE, 0, 0, PTL_RETAIN, PTL_INS_AFTER, &handle),
                         PTL_NO_SPACE);
        for (int i = 0; i < LONE_CAPACITY; i++) {
            put.portal = i % 2;
            assert_true(lone_arrive(put, NULL));
        }
    }
    lone_assert_no_event();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LONE_TEST(unlinking_waits_for_the_last_transfer),
        LONE_TEST(a_retained_entry_takes_another_descriptor),
        LONE_TEST(an_update_revives_a_descriptor_and_resets_its_offset),
        LONE_TEST(conditions_fail_while_an_event_is_owed_or_unread),
        LONE_TEST(an_acknowledged_put_counts_twice),
        LONE_TEST(a_get_counts_once_and_its_reply_is_cut_to_fit),
        LONE_TEST(a_reused_slot_takes_neither_old_handles_nor_old_replies),
        LONE_TEST(handles_stay_stale_when_the_interface_is_opened_again),
        LONE_TEST(the_tables_fill_and_empty_again),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
