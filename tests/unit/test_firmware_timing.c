/* What the firmware's work costs by the exact clock, and that none takes effect before its time. */
#include "tests/unit/rig.h"

#define DOORBELL 400
#define COMMAND  200
#define SEND     600
#define RECEIVE  800
#define ENTRY    30
#define NOW      1000000
#define ENTRIES  5

static struct firmware *nic;

/* A rank on node 0 whose oldest entry, which is the last in its list, alone matches a put. */
static struct rank *open_rank(uint32_t mailbox, enum mode mode)
{
    struct rank *rank = rank_open(0, mailbox, mode);

    for (int i = 1; i <= ENTRIES; i++)
        rank_describe(rank, RIG_BYTES, i == 1 ? SERVE_ALL : PTL_MD_OP_GET);
    rig_settle();
    return rank;
}

static void start_charging(void)
{
    nic = &rig_node(0)->firmware;
    nic->platform.costs = (struct firmware_costs){DOORBELL, COMMAND, SEND, RECEIVE, ENTRY};
}

static void issue(struct rank *rank, struct ptl_command command, uint64_t time)
{
    struct nic_command *place = nic_next_command(rank->client.mailbox);

    assert_true(rank_try(rank, command));
    place->issued = time;
}

static void issue_put(struct rank *rank, uint64_t time)
{
    const struct rank elsewhere = {.id = {1, 1}};

    issue(rank, put_of(PTL_KIND_MD << PTL_KIND_SHIFT, &elsewhere, 0, 0, false), time);
}

/* Runs the NIC when it asks, and also just before. Returns when it takes a rank's next command. */
static uint64_t taken_at(const struct rank *rank, uint64_t time)
{
    uint32_t head = rank->client.mailbox->head;

    for (;;) {
        uint64_t next = firmware_run(nic, time);

        if (rank->client.mailbox->head != head)
            return time;
        assert_in_range(next, time + 1, 2 * NOW);
        assert_int_equal(firmware_run(nic, next - 1), next);
        assert_int_equal(rank->client.mailbox->head, head);
        time = next;
    }
}

static uint64_t admit(struct ptl_header header)
{
    struct wire_packet packet = {.header = {.kind = WIRE_MESSAGE, .length = sizeof header},
                                 .message.header = header};

    return firmware_admit(nic, &packet, NOW);
}

static uint64_t cost_of(struct ptl_header header)
{
    nic->busy_until = 0;
    return admit(header) - NOW;
}

TEST(a_send_takes_a_doorbell_and_its_work_in_either_mode)
{
    struct rank *generic = open_rank(1, GENERIC);
    struct rank *accelerated = open_rank(2, ACCELERATED);

    start_charging();
    issue_put(generic, NOW / 2);
    assert_int_equal(taken_at(generic, NOW / 2), NOW / 2 + DOORBELL + SEND);
    issue_put(accelerated, NOW);
    assert_int_equal(taken_at(accelerated, NOW), NOW + DOORBELL + SEND);
}

TEST(commands_follow_one_another_and_their_doorbells_overlap)
{
    struct rank *rank = open_rank(1, ACCELERATED);
    const struct ptl_command unlink = {.operation = PTL_OP_MD_UNLINK};

    start_charging();
    issue_put(rank, NOW);
    issue(rank, unlink, NOW + 1);
    uint64_t first = taken_at(rank, NOW + DOORBELL);

    assert_int_equal(first, NOW + DOORBELL + SEND);
    assert_int_equal(taken_at(rank, first), first + COMMAND);
}

TEST(ranks_and_arrivals_share_the_one_processor)
{
    struct rank *first = open_rank(1, ACCELERATED);
    struct rank *second = open_rank(2, ACCELERATED);

    start_charging();
    assert_int_equal(admit((struct ptl_header){.kind = PTL_MESSAGE_ACK}), NOW + RECEIVE);
    issue_put(first, NOW);
    issue_put(second, NOW);
    assert_int_equal(taken_at(first, NOW), NOW + RECEIVE + SEND);
    assert_int_equal(taken_at(second, NOW + RECEIVE + SEND), NOW + RECEIVE + 2 * SEND);
}

TEST(a_false_time_of_issue_delays_no_other_rank)
{
    struct rank *liar = open_rank(1, ACCELERATED);
    struct rank *other = open_rank(2, ACCELERATED);

    start_charging();
    issue_put(liar, UINT64_MAX);
    issue_put(other, NOW);
    firmware_run(nic, NOW + DOORBELL);
    firmware_run(nic, NOW + DOORBELL + SEND);
    assert_true(nic_is_drained(other->client.mailbox));
    assert_false(nic_is_drained(liar->client.mailbox));
}

TEST(only_entries_that_the_firmware_walks_are_charged)
{
    struct ptl_header put = {.kind = PTL_MESSAGE_PUT};

    open_rank(1, GENERIC);
    open_rank(2, ACCELERATED);
    start_charging();
    for (uint32_t mailbox = 0; mailbox <= NIC_MAILBOXES; mailbox++) {
        put.target_pid = nic_usual_pid(mailbox);
        assert_int_equal(cost_of(put), RECEIVE + (mailbox == 2 ? ENTRIES * ENTRY : 0));
    }
}

TEST(a_response_is_paid_for_with_its_request)
{
    open_rank(1, GENERIC);
    start_charging();
    assert_int_equal(cost_of((struct ptl_header){.kind = PTL_MESSAGE_GET, .target_pid = 1}),
                     RECEIVE + SEND);
    assert_int_equal(
        cost_of((struct ptl_header){.kind = PTL_MESSAGE_PUT, .target_pid = 1, .wants_ack = true}),
        RECEIVE + SEND);
}

TEST(data_and_the_wires_own_packets_do_not_wait_for_the_processor)
{
    start_charging();
    admit((struct ptl_header){.kind = PTL_MESSAGE_PUT});
    for (int kind = WIRE_DATA; kind <= WIRE_LOST; kind++) {
        struct wire_packet packet = {.header = {.kind = kind, .length = WIRE_PAYLOAD_BYTES}};

        assert_int_equal(firmware_admit(nic, &packet, NOW), NOW);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_send_takes_a_doorbell_and_its_work_in_either_mode),
        RIG_TEST(commands_follow_one_another_and_their_doorbells_overlap),
        RIG_TEST(ranks_and_arrivals_share_the_one_processor),
        RIG_TEST(a_false_time_of_issue_delays_no_other_rank),
        RIG_TEST(only_entries_that_the_firmware_walks_are_charged),
        RIG_TEST(a_response_is_paid_for_with_its_request),
        RIG_TEST(data_and_the_wires_own_packets_do_not_wait_for_the_processor),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
