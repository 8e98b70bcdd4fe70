/* The order of things: in the transmit FIFO, in a receive list, and among a request's events. */
#include "tests/unit/rig_pair.h"

#define LONG     (WIRE_PAYLOAD_BYTES + 1) /* a header and two packets */
#define REQUESTS 200

static uint32_t departures[4 * WIRE_WINDOW], departure_count;

/* Notes where each numbered packet from node 0 goes. */
static bool note_departure(const struct node *sender, const struct wire_packet *packet)
{
    if (sender == rig.nodes[0] && packet->header.kind <= WIRE_DATA) {
        assert_in_range(departure_count, 0, COUNT_OF(departures) - 1);
        departures[departure_count++] = packet->header.target;
    }
    return true;
}

static struct rank *open_second_target(void)
{
    struct rank *second = rank_open(2, MAILBOX, target_mode);

    rank_describe(second, RIG_BYTES, SERVE_ALL);
    rig_settle();
    rig.tap = note_departure;
    departure_count = 0;
    return second;
}

TEST(messages_leave_whole_and_in_the_order_of_their_commands)
{
    const uint32_t expected[] = {1, 1, 1, 2, 1, 2, 2, 2, 1};

    open_pair(RIG_BYTES);
    struct rank *second = open_second_target();

    rank_submit(initiator, put_of(md, target, 0, LONG, false));
    rank_submit(initiator, put_of(md, second, 0, SHORT, false));
    rank_submit(initiator, get_of(md, target, 0, LONG));
    rank_submit(initiator, put_of(md, second, 0, LONG, false));
    rank_submit(initiator, put_of(md, target, 0, 0, false));
    rig_settle();
    assert_int_equal(departure_count, COUNT_OF(expected));
    assert_memory_equal(departures, expected, sizeof expected);
    assert_int_equal(initiator->node->firmware.counters->transmit_fifo.most, 5);
}

TEST(a_shut_window_holds_up_no_other_peer)
{
    open_pair(RIG_BYTES);
    struct rank *second = open_second_target();

    target->node->unplugged = true;
    rank_submit(initiator, put_of(md, target, 0, TWO_WINDOWS, false));
    rank_submit(initiator, put_of(md, target, 1, SHORT, false));
    rank_submit(initiator, put_of(md, second, 0, TWO_WINDOWS, false));
    rig_run();
    rank_expect(second, PTL_EVENT_PUT_END, PTL_NI_OK);
    assert_true(rank_holds(second, 0, TWO_WINDOWS, SEED));
    for (uint32_t i = 0; i < departure_count; i++)
        assert_int_equal(departures[i], i < WIRE_WINDOW ? 1 : 2);

    rig.tap = NULL;
    target->node->unplugged = false;
    rig_settle();
    assert_int_equal(rank_expect(target, PTL_EVENT_PUT_END, PTL_NI_OK)->mlength, TWO_WINDOWS);
    assert_int_equal(rank_expect(target, PTL_EVENT_PUT_END, PTL_NI_OK)->mlength, SHORT);
}

TEST(a_process_that_floods_a_deaf_peer_holds_up_no_other_process)
{
    open_pair(RIG_BYTES);
    struct rank *second = open_second_target(),
                *neighbour = rank_open(0, MAILBOX + 1, initiator_mode);
    ptl_handle_md_t neighbours_md = rank_describe(neighbour, RIG_BYTES, 0);

    target->node->unplugged = true;
    while (rank_try(initiator, put_of(md, target, 0, SHORT, false)))
        rig_run();
    rank_submit(neighbour, put_of(neighbours_md, second, 0, LONG, false));
    rig_run();
    rank_expect(second, PTL_EVENT_PUT_END, PTL_NI_OK);
}

/* Sends puts in one burst, of which so many headers must reach a kernel with the first interrupt.
 */
static void assert_burst(const uint32_t *lengths, size_t count, uint32_t headers)
{
    bool is_generic = target_mode != ACCELERATED;

    open_pair(RIG_BYTES);
    target->node->masked = true;
    for (size_t i = 0; i < count; i++)
        rank_submit(initiator, put_of(md, target, i * LONG, lengths[i], false));
    rig_run();
    assert_int_equal(target->node->interrupts, is_generic);
    assert_int_equal(target->node->firmware.events_posted, is_generic ? headers : 0);
    target->node->masked = false;
    rig_settle();
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(rank_expect(target, PTL_EVENT_PUT_END, PTL_NI_OK)->offset, i * LONG);
        assert_true(rank_holds(target, i * LONG, lengths[i], SEED));
    }
    assert_int_equal(rig.timeouts, 0);
}

TEST(several_long_messages_cost_two_interrupts_in_all)
{
    const uint32_t lengths[] = {LONG, SHORT + 1, LONG, LONG, SHORT + 1};

    assert_burst(lengths, COUNT_OF(lengths), COUNT_OF(lengths));
    assert_int_equal(target->node->interrupts, target_mode == ACCELERATED ? 0 : 2);
}

TEST(a_short_message_waits_for_the_long_ones_before_it)
{
    const uint32_t lengths[] = {LONG, LONG, SHORT, LONG, 0};

    assert_burst(lengths, COUNT_OF(lengths), 2);
}

TEST(a_refused_message_in_a_receive_list_leaves_its_neighbours_whole)
{
    open_pair(RIG_BYTES);
    for (uint64_t i = 0; i < 3; i++) {
        struct ptl_command put = put_of(md, target, i * LONG, LONG, false);

        put.request.bits = i % 2;
        rank_submit(initiator, put);
    }
    rig_settle();
    assert_int_equal(rank_expect(target, PTL_EVENT_PUT_END, PTL_NI_OK)->offset, 0);
    assert_int_equal(rank_expect(target, PTL_EVENT_PUT_END, PTL_NI_OK)->offset, 2 * LONG);
    for (uint64_t i = 0; i < 3; i++)
        assert_true(rank_holds(target, i * LONG, LONG, i % 2 ? 0 : SEED));
}

/* In Cray's dialect a get has a SEND_END too. The links of an NI's requests count from 1. */
static void assert_each_send_ends_before_its_response(void)
{
    ptl_handle_md_t cray_md = rank_describe(initiator, RIG_BYTES, PTL_MD_CRAY_RULES);
    uint8_t events[REQUESTS + 1] = {0};

    for (int i = 0; i < REQUESTS; i++) {
        uint32_t length = rig_random() % 4 ? rig_random() % LONG : SHORT;

        rank_submit(initiator, i % 4 ? put_of(cray_md, target, 0, length, true)
                                     : get_of(cray_md, target, 0, length));
    }
    rig_settle();
    for (int i = 0; i < 2 * REQUESTS; i++) {
        const ptl_event_t *event = rank_poll(initiator);

        assert_non_null(event);
        assert_in_range(event->link, 1, REQUESTS);
        assert_int_equal(events[event->link]++, event->type != PTL_EVENT_SEND_END);
    }
    assert_null(rank_poll(initiator));
}

static bool drop_receipts(const struct node *sender __attribute__((unused)),
                          const struct wire_packet *packet)
{
    return packet->header.kind != WIRE_ACK || packet->header.stream != WIRE_REQUESTS;
}

TEST(a_response_stands_in_for_a_lost_receipt)
{
    open_pair(RIG_BYTES);
    rig.tap = drop_receipts;
    assert_each_send_ends_before_its_response();
    assert_int_equal(rig.timeouts, 0);
}

TEST(a_send_ends_before_its_response_on_a_bad_wire)
{
    open_pair(RIG_BYTES);
    rig.fault_percent = 10;
    assert_each_send_ends_before_its_response();
    assert_true(rig.faults > 0);
}

static bool pass_the_first_two(const struct node *sender, const struct wire_packet *packet)
{
    return sender != rig.nodes[0] || packet->header.sequence < 2;
}

TEST(in_ap_a_long_put_is_matched_only_once_its_payload_is_under_way)
{
    const uint64_t length = 8UL * WIRE_PAYLOAD_BYTES;

    initiator = rank_open(0, MAILBOX, initiator_mode);
    target = rank_open(1, MAILBOX, ACCELERATED);
    md = rank_describe(initiator, RIG_BYTES, 0);
    rank_fill(initiator, 0, RIG_BYTES, SEED);
    rig.tap = pass_the_first_two;
    rank_submit(initiator, put_of(md, target, 0, length, false));
    rig_run();
    rank_describe(target, RIG_BYTES, SERVE_ALL);
    rig_run();
    rig.tap = NULL;
    rig_settle();
    rank_expect(target, PTL_EVENT_PUT_END, PTL_NI_OK);
    assert_true(rank_holds(target, 0, length, SEED));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(messages_leave_whole_and_in_the_order_of_their_commands),
        RIG_TEST(a_shut_window_holds_up_no_other_peer),
        RIG_TEST(a_process_that_floods_a_deaf_peer_holds_up_no_other_process),
        RIG_TEST(several_long_messages_cost_two_interrupts_in_all),
        RIG_TEST(a_short_message_waits_for_the_long_ones_before_it),
        RIG_TEST(a_refused_message_in_a_receive_list_leaves_its_neighbours_whole),
        RIG_TEST(in_ap_a_long_put_is_matched_only_once_its_payload_is_under_way),
        RIG_TEST(a_response_stands_in_for_a_lost_receipt),
        RIG_TEST(a_send_ends_before_its_response_on_a_bad_wire),
    };

    return rig_run_tests(tests, COUNT_OF(tests));
}
