/* Event queues, as the core writes them and the library reads them. */
#include "tests/unit/lone_objects.h"

static void put_numbered(uint64_t number)
{
    struct ptl_header put = lone_request(PTL_MESSAGE_PUT, 0, 0);

    put.data = number;
    assert_true(lone_arrive(put, NULL));
}

static void assert_next(int result, uint64_t number)
{
    ptl_event_t event;

    assert_int_equal(PtlEQGet(lone.eq, &event), result);
    assert_int_equal(event.hdr_data, number);
}

TEST(a_start_and_its_end_describe_the_request)
{
    ptl_md_t md = room(0, 3);
    struct ptl_header put = lone_request(PTL_MESSAGE_PUT, 0xf00d, 9);
    ptl_handle_me_t me;

    md.options = PTL_MD_OP_PUT;
    md.user_ptr = &md;
    assert_ok(PtlMEAttach(lone.ni, 63, ANYONE, 0, UINT64_MAX, PTL_RETAIN, PTL_INS_AFTER, &me));
    assert_ok(PtlMDAttach(me, md, PTL_RETAIN, NULL));
    put.portal = 63;
    put.uid = 1000;
    assert_true(lone_arrive(put, NULL) && lone_arrive(put, NULL));

    ptl_event_t start = lone_event(PTL_EVENT_PUT_START), end = lone_event(PTL_EVENT_PUT_END);
    assert_true(start.link == end.link && start.sequence + 1 == end.sequence);
    assert_true(end.initiator.nid == PEER_NID && end.initiator.pid == PEER_PID && end.uid == 1000);
    assert_true(end.pt_index == 63 && end.match_bits == 0xf00d && end.ni_fail_type == PTL_NI_OK);
    assert_true(end.md.start == md.start && end.md.user_ptr == &md && end.md.threshold == 2);
    assert_int_not_equal(lone_event(PTL_EVENT_PUT_START).link, end.link);
}

TEST(an_overflow_loses_the_oldest_and_says_so_once)
{
    assert_ok(PtlEQAlloc(lone.ni, 3, PTL_EQ_HANDLER_NONE, &lone.eq)); /* rounded up to 4 */
    post_for_good(PTL_MD_OP_PUT);
    for (int count = 1; count < 14; count++) {
        int oldest = count > 4 ? count - 4 : 0;

        for (int i = 0; i < count; i++)
            put_numbered(i);
        for (int i = oldest; i < count; i++)
            assert_next(i == oldest && oldest ? PTL_EQ_DROPPED : PTL_OK, i);
        lone_assert_no_event();
    }
}

TEST(sequence_numbers_wrap)
{
    struct ptl_reader *reader = ptl_find_reader(lone.eq);

    reader->consumed = lone.core.queues[ptl_slot(lone.eq)].logged = UINT32_MAX - 2;
    for (uint32_t i = 0; i < reader->count; i++)
        reader->events[(reader->consumed + i) % reader->count].sequence =
            reader->consumed + i + 1 - reader->count;
    post_for_good(PTL_MD_OP_PUT);
    for (int i = 0; i < 6; i++) {
        lone_assert_no_event();
        put_numbered(i);
        assert_next(PTL_OK, i);
    }
}

static void mark(ptl_event_t *event)
{
    event->hdr_data = lone_drops() + 1000; /* a handler may call the library */
}

TEST(polling_takes_queues_in_order_and_calls_handlers)
{
    ptl_handle_eq_t eqs[2] = {[1] = lone.eq};
    ptl_event_t event;
    int which;

    post(room(PTL_MD_OP_PUT, 1), PTL_RETAIN, PTL_RETAIN);
    assert_ok(PtlEQAlloc(lone.ni, 1, mark, &lone.eq));
    eqs[0] = lone.eq;
    post_for_good(PTL_MD_OP_PUT);
    put_numbered(1);
    put_numbered(2);
    assert_ok(PtlEQPoll(eqs, 2, PTL_TIME_FOREVER, &event, &which));
    assert_true(which == 0 && event.hdr_data == 1000);
    assert_ok(PtlEQPoll(eqs, 2, PTL_TIME_FOREVER, &event, &which));
    assert_true(which == 1 && event.hdr_data == 1);
    assert_int_equal(PtlEQPoll(eqs, 2, 0, &event, &which), PTL_EQ_EMPTY);
    assert_int_equal(PtlEQPoll(eqs, 0, PTL_TIME_FOREVER, &event, &which), PTL_EQ_INVALID);
}

TEST(a_freed_queue_is_never_written_and_its_heir_starts_empty)
{
    ptl_handle_eq_t freed = lone.eq;
    ptl_event_t event;

    post_for_good(PTL_MD_OP_PUT);
    struct ptl_transfer transfer = put_begins(1);
    assert_ok(PtlEQFree(freed));
    assert_ok(PtlEQAlloc(lone.ni, 8, PTL_EQ_HANDLER_NONE, &lone.eq));
    lone_finish(&transfer);
    lone_assert_no_event();
    assert_int_equal(PtlEQGet(freed, &event), PTL_EQ_INVALID);
    assert_int_equal(PtlEQFree(freed), PTL_EQ_INVALID);
}

TEST(queues_have_limits)
{
    ptl_handle_eq_t eq;

    assert_ok(PtlEQAlloc(lone.ni, 0, PTL_EQ_HANDLER_NONE, &eq));
    assert_int_equal(eq, PTL_EQ_NONE);
    assert_int_equal(PtlEQAlloc(lone.ni, PTL_MAX_EVENTS + 1, NULL, &eq), PTL_NO_SPACE);
    for (int i = 1; i < PTL_QUEUES; i++)
        assert_ok(PtlEQAlloc(lone.ni, 1, PTL_EQ_HANDLER_NONE, &eq));
    assert_int_equal(PtlEQAlloc(lone.ni, 1, PTL_EQ_HANDLER_NONE, &eq), PTL_NO_SPACE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LONE_TEST(a_start_and_its_end_describe_the_request),
        LONE_TEST(an_overflow_loses_the_oldest_and_says_so_once),
        LONE_TEST(sequence_numbers_wrap),
        LONE_TEST(polling_takes_queues_in_order_and_calls_handlers),
        LONE_TEST(a_freed_queue_is_never_written_and_its_heir_starts_empty),
        LONE_TEST(queues_have_limits),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
