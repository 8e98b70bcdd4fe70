/* Which descriptor takes a request, where, and how much of it. */
#include "tests/unit/lone_objects.h"

#include <p3/system.h>

static ptl_handle_md_t fill_entry(ptl_handle_me_t me, int threshold)
{
    ptl_handle_md_t md;

    assert_ok(PtlMDAttach(me, room(PTL_MD_OP_PUT, threshold), PTL_RETAIN, &md));
    return md;
}

static void assert_lands(uint32_t length, ptl_handle_md_t md, uint64_t offset, uint64_t kept)
{
    assert_true(put_arrives(length));
    ptl_event_t event = lone_event(PTL_EVENT_PUT_END);
    assert_int_equal(event.md_handle, md);
    assert_int_equal(event.offset, offset);
    assert_int_equal(event.rlength, length);
    assert_int_equal(event.mlength, kept);
}

TEST(bits_and_sources_must_agree_unless_ignored)
{
    const struct {
        ptl_process_id_t source;
        ptl_match_bits_t bits, ignore;
        bool matches;
    } cases[] = {
        {PEER, 0xa5, 0, true},
        {PEER, 0xa4, 0, false},
        {PEER, 0xa5 | 1ULL << 63, 0, false},
        {PEER, 0xaa, 0x0f, true},
        {PEER, 0xba, 0x0f, false},
        {{PTL_NID_ANY, PEER_PID}, 0xa5, 0, true},
        {{PEER_NID, PTL_PID_ANY}, 0xa5, 0, true},
        {{PTL_NID_ANY, PEER_PID + 1}, 0xa5, 0, false},
        {{PEER_NID + 1, PTL_PID_ANY}, 0xa5, 0, false},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t drops = lone_drops();
        ptl_handle_me_t me;

        assert_ok(PtlMEAttach(lone.ni, 0, cases[i].source, cases[i].bits, cases[i].ignore,
                              PTL_RETAIN, PTL_INS_AFTER, &me));
        fill_entry(me, 1);
        assert_int_equal(lone_arrive(lone_request(PTL_MESSAGE_PUT, 0xa5, 1), NULL),
                         cases[i].matches);
        assert_int_equal(lone_drops() - drops, !cases[i].matches);
        assert_ok(PtlMEUnlink(me));
    }
}

TEST(the_list_is_walked_in_order)
{
    ptl_handle_me_t me[6];
    ptl_handle_md_t md[6];

    assert_ok(PtlMEAttach(lone.ni, 0, ANYONE, 0, 0, PTL_RETAIN, PTL_INS_AFTER, &me[2]));
    assert_ok(PtlMEAttach(lone.ni, 0, ANYONE, 0, 0, PTL_RETAIN, PTL_INS_BEFORE, &me[0]));
    assert_ok(PtlMEInsert(me[2], ANYONE, 0, 0, PTL_RETAIN, PTL_INS_AFTER, &me[4]));
    assert_ok(PtlMEInsert(me[2], ANYONE, 0, 0, PTL_RETAIN, PTL_INS_BEFORE, &me[1]));
    assert_ok(PtlMEInsert(me[2], ANYONE, 0, 0, PTL_RETAIN, PTL_INS_AFTER, &me[3]));
    assert_ok(PtlMEAttach(lone.ni, 0, ANYONE, 0, 0, PTL_RETAIN, PTL_INS_AFTER, &me[5]));
    for (int i = 0; i < 6; i++)
        md[i] = fill_entry(me[i], 1);
    assert_ok(PtlMEUnlink(me[0]));
    assert_ok(PtlMEUnlink(me[3]));
    assert_ok(PtlMEUnlink(me[5]));
    ptl_handle_md_t last = post_for_good(PTL_MD_OP_PUT);

    assert_lands(1, md[1], 0, 1);
    assert_lands(1, md[2], 0, 1);
    assert_lands(1, md[4], 0, 1);
    assert_lands(1, last, 0, 1);
}

TEST(unsuitable_entries_are_passed_over_unchanged)
{
    ptl_handle_me_t bare;

    assert_ok(PtlMEAttach(lone.ni, 0, ANYONE, 0, 0, PTL_UNLINK, PTL_INS_AFTER, &bare));
    post(room(PTL_MD_OP_PUT, 0), PTL_UNLINK, PTL_UNLINK);
    ptl_handle_md_t for_gets = post_for_good(PTL_MD_OP_GET);
    ptl_handle_md_t strict = post(room(PTL_MD_OP_PUT, 1), PTL_RETAIN, PTL_RETAIN).md;
    ptl_handle_md_t lenient = post_for_good(PTL_MD_OP_PUT | PTL_MD_TRUNCATE);

    assert_lands(ROOM + 1, lenient, 0, ROOM);
    assert_lands(ROOM, strict, 0, ROOM);
    assert_true(lone_arrive(lone_request(PTL_MESSAGE_GET, 0, 1), NULL));
    assert_int_equal(lone_event(PTL_EVENT_GET_END).md_handle, for_gets);
}

TEST(puts_and_gets_share_the_local_offset_down_to_no_room)
{
    ptl_handle_md_t md = post_for_good(PTL_MD_OP_PUT | PTL_MD_OP_GET | PTL_MD_TRUNCATE);
    struct ptl_header get = lone_request(PTL_MESSAGE_GET, 0, 20);

    assert_lands(30, md, 0, 30);
    get.offset = 5;
    assert_true(lone_arrive(get, NULL));
    assert_int_equal(lone_event(PTL_EVENT_GET_END).offset, 30);
    assert_lands(ROOM, md, 50, ROOM - 50);
    assert_lands(8, md, ROOM, 0);
}

TEST(a_remote_offset_past_the_end_never_fits)
{
    struct ptl_header put = lone_request(PTL_MESSAGE_PUT, 0, 10);

    post_for_good(PTL_MD_OP_PUT | PTL_MD_MANAGE_REMOTE | PTL_MD_TRUNCATE);
    for (put.offset = ROOM - 10; put.offset <= ROOM; put.offset++) {
        assert_true(lone_arrive(put, NULL));
        ptl_event_t event = lone_event(PTL_EVENT_PUT_END);
        assert_int_equal(event.offset, put.offset);
        assert_int_equal(event.mlength, ROOM - put.offset);
    }
    assert_false(lone_arrive(put, NULL));
    put.offset = UINT64_MAX - 4;
    assert_false(lone_arrive(put, NULL));
    assert_int_equal(lone_drops(), 2);
}

TEST(max_size_is_a_low_water_mark)
{
    ptl_md_t slab = room(PTL_MD_OP_PUT | PTL_MD_MAX_SIZE, PTL_MD_THRESH_INF);

    slab.max_size = 30;
    ptl_handle_md_t md = post(slab, PTL_UNLINK, PTL_UNLINK).md;
    assert_lands(ROOM - 30, md, 0, ROOM - 30);
    assert_lands(1, md, ROOM - 30, 1);
    lone_event(PTL_EVENT_UNLINK);
    assert_false(put_arrives(1));
}

TEST(other_portals_and_access_entries_drop)
{
    struct ptl_header put = lone_request(PTL_MESSAGE_PUT, 0, 1);

    post_for_good(PTL_MD_OP_PUT);
    put.portal = 1;
    assert_false(lone_arrive(put, NULL));
    put.portal = PTL_PORTALS;
    assert_false(lone_arrive(put, NULL));
    put.portal = 0;
    put.access = PTL_ACCESS_ENTRIES;
    assert_false(lone_arrive(put, NULL));
    assert_int_equal(lone_drops(), 3);
    lone_assert_no_event();
}

TEST(only_the_system_crosses_between_jobs)
{
    struct ptl_header put = lone_request(PTL_MESSAGE_PUT, 0, 1);

    post_for_good(PTL_MD_OP_PUT);
    put.jid = NIC_SYSTEM_JID;
    assert_true(lone_arrive(put, NULL));
    assert_int_equal(lone_event(PTL_EVENT_PUT_END).jid, NIC_SYSTEM_JID);
    put.jid = LONE_JID + 1;
    assert_false(lone_arrive(put, NULL));
    assert_int_equal(lone_drops(), 0);

    assert_ok(PtlGet(bound(room(0, 1), PTL_RETAIN), PEER, 0, 0, 0, 0));
    struct ptl_transfer get = lone_take_sent();
    get.header.jid = LONE_JID + 1;
    assert_false(lone_arrive(lone_response(&get.header, 1), NULL));

    lone.core.config.jid = NIC_SYSTEM_JID;
    assert_true(lone_arrive(put, NULL));
    assert_int_equal(lone_event(PTL_EVENT_PUT_END).jid, LONE_JID + 1);
}

TEST(an_ack_is_owed_if_asked_for_and_allowed)
{
    struct ptl_header put = lone_request(PTL_MESSAGE_PUT, 0, 1);
    struct ptl_transfer transfer;

    post(room(PTL_MD_OP_PUT, 2), PTL_RETAIN, PTL_RETAIN);
    post_for_good(PTL_MD_OP_PUT | PTL_MD_ACK_DISABLE);
    assert_false(put_begins(1).owes_ack);
    put.wants_ack = true;
    assert_true(ptl_accept(&lone.core, &put, &transfer) && transfer.owes_ack);
    assert_true(ptl_accept(&lone.core, &put, &transfer) && !transfer.owes_ack);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LONE_TEST(bits_and_sources_must_agree_unless_ignored),
        LONE_TEST(the_list_is_walked_in_order),
        LONE_TEST(unsuitable_entries_are_passed_over_unchanged),
        LONE_TEST(puts_and_gets_share_the_local_offset_down_to_no_room),
        LONE_TEST(a_remote_offset_past_the_end_never_fits),
        LONE_TEST(max_size_is_a_low_water_mark),
        LONE_TEST(other_portals_and_access_entries_drop),
        LONE_TEST(only_the_system_crosses_between_jobs),
        LONE_TEST(an_ack_is_owed_if_asked_for_and_allowed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
