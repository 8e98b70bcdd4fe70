/* The counters and high-water marks, against what a tap on the wire sees and does. */
#include "tests/unit/rig_pair.h"

#define DATA_PACKETS 3
#define LENGTH       (DATA_PACKETS * WIRE_PAYLOAD_BYTES)

static const struct firmware_counters *sender, *receiver;
static unsigned tapped[2], to_lose; /* packets from each node; a bit for each of node 0's */
static unsigned answers_to_lose;

static bool count_and_lose(const struct node *node,
                           const struct wire_packet *packet __attribute__((unused)))
{
    unsigned number = tapped[node->nic_memory.status.nid]++;

    return node == rig.nodes[0] ? !(to_lose >> number & 1) : number >= answers_to_lose;
}

static void open_tapped_pair(void)
{
    open_pair(RIG_BYTES);
    rig_settle();
    sender = initiator->node->firmware.counters;
    receiver = target->node->firmware.counters;
    tapped[0] = tapped[1] = to_lose = answers_to_lose = 0;
    rig.tap = count_and_lose;
}

/* However the wire behaves, a message counts once and each packet every time. */
static void put_once(uint32_t length)
{
    rank_submit(initiator, put_of(md, target, 0, length, false));
    rig_settle();
    rank_expect(target, PTL_EVENT_PUT_END, PTL_NI_OK);
    assert_true(sender->messages_sent == 1 && sender->bytes_sent == length);
    assert_true(receiver->messages_received == 1 && receiver->bytes_received == length);
    assert_true(sender->packets_sent == tapped[0] && receiver->packets_sent == tapped[1]);
    assert_int_equal(receiver->packets_received, tapped[0] - __builtin_popcount(to_lose));
    assert_int_equal(sender->packets_received, tapped[1] - answers_to_lose);
    assert_int_equal(receiver->interrupts, target->node->interrupts);
}

TEST(a_sound_wire_counts_no_trouble)
{
    open_tapped_pair();
    uint64_t commands = sender->commands;
    bool is_generic = target_mode != ACCELERATED;

    put_once(LENGTH);
    assert_true(sender->commands == commands + 1 && sender->packets_sent == 1 + DATA_PACKETS);
    assert_int_equal(sender->packets_resent + sender->rewinds + sender->timeouts, 0);
    assert_int_equal(receiver->packets_damaged + receiver->packets_repeated +
                         receiver->packets_out_of_order + receiver->packets_refused +
                         receiver->evictions,
                     0);
    assert_true(sender->pendings.most == 1 && sender->transmit_fifo.most == 1);
    assert_true(receiver->pendings.most == 1 && receiver->sources.most == 1);
    assert_int_equal(receiver->held_packets.most, DATA_PACKETS); /* in AP, the header and two */
    assert_int_equal(receiver->events.most, is_generic);
}

TEST(a_gap_counts_a_rewind)
{
    open_tapped_pair();
    to_lose = 1 << 1;
    put_once(LENGTH);
    assert_int_equal(receiver->packets_out_of_order, DATA_PACKETS - 1);
    assert_true(sender->rewinds == 1 && sender->timeouts == 0);
    assert_int_equal(sender->packets_resent, DATA_PACKETS);
}

TEST(silence_counts_time_outs)
{
    open_tapped_pair();
    to_lose = 1 << 0;
    answers_to_lose = 1;
    put_once(SHORT);
    assert_true(sender->timeouts == 2 && sender->packets_resent == 2 && sender->rewinds == 0);
    assert_int_equal(receiver->packets_repeated, 1);
}

TEST(a_damaged_packet_counts_as_nothing_else)
{
    struct wire_packet packet = {.header = {.kind = WIRE_ACK, .target = 1, .epoch = 1}};

    open_tapped_pair();
    wire_seal(&packet);
    packet.header.sequence++;
    firmware_receive(&target->node->firmware, &packet, wire_size(&packet));
    assert_true(receiver->packets_damaged == 1 && receiver->sources.most == 0);
}

TEST(the_marks_stay_within_small_pools_and_stay_up)
{
    const uint64_t pool = 8, puts = 20;

    rig.limits.pool = pool;
    open_tapped_pair();
    rig.tap = NULL;
    for (uint64_t i = 0; i < puts; i++)
        rank_submit(initiator, put_of(md, target, 0, LENGTH, false));
    rig_settle();
    assert_true(sender->pendings.size == pool && sender->held_packets.size == pool);
    assert_int_equal(sender->sources.size, 2 * pool + 1);
    /* Two are kept for arrivals, and half of the rest for the node's other processes. */
    assert_int_equal(sender->pendings.most, (pool - 2) / 2);
    assert_int_equal(receiver->held_packets.most, target_mode == ACCELERATED ? DATA_PACKETS : pool);
    assert_int_equal(receiver->packets_refused > 0, target_mode != ACCELERATED);
    assert_int_equal(receiver->messages_received, puts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_sound_wire_counts_no_trouble),
        RIG_TEST(a_gap_counts_a_rewind),
        RIG_TEST(silence_counts_time_outs),
        RIG_TEST(a_damaged_packet_counts_as_nothing_else),
        RIG_TEST(the_marks_stay_within_small_pools_and_stay_up),
    };

    return rig_run_tests(tests, COUNT_OF(tests));
}
