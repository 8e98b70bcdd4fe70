/* Generic mode's direct copy within a node, and the messages that go by the NIC instead. */
#include "tests/unit/rig_pair.h"

#define LONGEST GENERIC_LONGEST_COPY

_Static_assert(RIG_BYTES == LONGEST, "a rank's bytes, and one of them again, are just too many");

static const struct span just_too_long[] = {{0, RIG_BYTES}, {0, 1}};
static struct node *node;

static struct rank *open_neighbour(uint32_t mailbox, enum mode mode)
{
    struct rank *rank = rank_open(0, mailbox, mode);

    md = rank_describe_spans(rank, just_too_long, COUNT_OF(just_too_long), SERVE_ALL);
    node = rank->node;
    rig_settle();
    return rank;
}

static void open_neighbours(void)
{
    initiator = open_neighbour(MAILBOX, GENERIC);
    target = open_neighbour(MAILBOX + 1, PAGED);
    rank_fill(initiator, 0, RIG_BYTES, SEED);
}

static uint64_t copies_by(const struct rank *rank)
{
    return node->nic_memory.status.copies[rank->client.number];
}

/* The rig is never stepped, so whatever happens has happened inside the call. */
TEST(up_to_512_kb_need_no_nic_and_no_interrupt)
{
    const uint32_t lengths[] = {0, SHORT, SHORT + 1, PTL_PAGE_BYTES + 1, LONGEST};

    open_neighbours();
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        rank_submit(initiator, put_of(md, target, 0, lengths[i], true));
        assert_int_equal(rank_expect(target, PTL_EVENT_PUT_END, PTL_NI_OK)->mlength, lengths[i]);
        rank_expect(initiator, PTL_EVENT_SEND_END, PTL_NI_OK);
        assert_int_equal(rank_expect(initiator, PTL_EVENT_ACK, PTL_NI_OK)->mlength, lengths[i]);

        rank_fill(initiator, 0, lengths[i], 0);
        rank_submit(initiator, get_of(md, target, 0, lengths[i]));
        rank_expect(target, PTL_EVENT_GET_END, PTL_NI_OK);
        rank_expect(initiator, PTL_EVENT_REPLY_END, PTL_NI_OK);
        assert_true(rank_holds(initiator, 0, lengths[i], SEED));
    }
    assert_false(rig_step());
    assert_true(node->interrupts == 0 && node->firmware.counters->packets_sent == 0);
    assert_int_equal(copies_by(initiator), 2 * COUNT_OF(lengths));
    assert_int_equal(target->wakes, 2 * COUNT_OF(lengths));
}

TEST(a_swap_is_direct_too)
{
    open_neighbours();
    struct ptl_command swap = put_of(md, target, 0, SHORT, false);

    swap.operation = PTL_OP_SWAP;
    swap.request.swap_md = md;
    rank_fill(target, 0, SHORT, SEED + 1);
    rank_submit(initiator, swap);
    rank_expect(target, PTL_EVENT_GETPUT_END, PTL_NI_OK);
    rank_expect(initiator, PTL_EVENT_SEND_END, PTL_NI_OK);
    rank_expect(initiator, PTL_EVENT_REPLY_END, PTL_NI_OK);
    assert_true(rank_holds(target, 0, SHORT, SEED) && rank_holds(initiator, 0, SHORT, SEED + 1));
    assert_false(rig_step());
}

TEST(a_process_can_put_to_itself)
{
    open_neighbours();
    struct ptl_command put = put_of(md, initiator, 0, PTL_PAGE_BYTES, true);

    put.request.remote_offset = PTL_PAGE_BYTES;
    rank_submit(initiator, put);
    rank_expect(initiator, PTL_EVENT_SEND_END, PTL_NI_OK);
    rank_expect(initiator, PTL_EVENT_PUT_END, PTL_NI_OK);
    rank_expect(initiator, PTL_EVENT_ACK, PTL_NI_OK);
    assert_memory_equal(rank_byte(initiator, 0), rank_byte(initiator, PTL_PAGE_BYTES),
                        PTL_PAGE_BYTES);
    assert_false(rig_step());
}

TEST(a_put_to_itself_may_overlap_its_own_bytes)
{
    open_neighbours();
    rank_submit(initiator, put_of(md, initiator, 1, PTL_PAGE_BYTES, false));
    struct ptl_command put =
        put_of(md, initiator, RIG_BYTES - PTL_PAGE_BYTES, PTL_PAGE_BYTES, false);

    put.request.remote_offset--;
    rank_submit(initiator, put);
    assert_true(rank_holds(initiator, 0, put.request.remote_offset, SEED));
    assert_true(rank_holds(initiator, put.request.remote_offset, PTL_PAGE_BYTES, SEED + 1));
}

TEST(a_copy_that_nothing_takes_is_dropped_and_its_send_ends)
{
    open_neighbours();
    struct ptl_command put = put_of(md, target, 0, LONGEST, true);

    put.request.bits = 1;
    rank_submit(initiator, put);
    rank_expect(initiator, PTL_EVENT_SEND_END, PTL_NI_OK);
    assert_true(!rank_poll(initiator) && !rank_poll(target) && rank_holds(target, 0, LONGEST, 0));
    assert_int_equal(rank_shared(target)->status[PTL_SR_DROP_COUNT], 1);
}

/* A short put follows at every step of a long one's way, and each of them in turn. */
TEST(no_copy_overtakes_a_message_that_went_by_the_nic)
{
    uint64_t sent = 0;

    open_neighbours();
    rank_submit(initiator, put_of(md, target, 0, LONGEST + 1, false));
    assert_null(rank_poll(target));
    while (rank_shared(initiator)->status[PTL_SR_MSGS_CUR]) {
        rank_submit(initiator, put_of(md, target, ++sent, 1, false));
        rig_advance();
    }
    rig_settle();
    assert_true(sent > 1 && copies_by(initiator) == 0);
    rank_submit(initiator, put_of(md, target, ++sent, 1, false));
    assert_int_equal(copies_by(initiator), 1);
    for (uint64_t i = 0; i <= sent; i++)
        assert_int_equal(rank_expect(target, PTL_EVENT_PUT_END, PTL_NI_OK)->hdr_data, i);
    assert_true(rank_holds(target, 0, RIG_BYTES, SEED));
}

TEST(copies_resume_after_a_message_to_nobody)
{
    const struct rank nobody = {.id = {0, nic_usual_pid(MAILBOX - 1)}};

    open_neighbours();
    rank_submit(initiator, put_of(md, &nobody, 0, SHORT, true));
    rank_submit(initiator, put_of(md, &nobody, 0, SHORT + 1, true));
    rank_submit(initiator, get_of(md, &nobody, 0, SHORT + 1));
    rig_settle();
    rank_submit(initiator, put_of(md, target, 0, SHORT, false));
    rank_expect(target, PTL_EVENT_PUT_END, PTL_NI_OK);
}

TEST(generic_and_accelerated_clients_share_a_node)
{
    struct rank *ranks[] = {open_neighbour(1, GENERIC), open_neighbour(2, PAGED),
                            open_neighbour(3, ACCELERATED)};

    for (unsigned from = 0; from < COUNT_OF(ranks); from++) {
        for (unsigned to = 0; to < COUNT_OF(ranks); to++) {
            if (from == to)
                continue;
            bool is_direct = ranks[from]->mode != ACCELERATED && ranks[to]->mode != ACCELERATED;
            uint64_t copies = copies_by(ranks[from]);
            unsigned seed = 1 + from * COUNT_OF(ranks) + to;

            rank_fill(ranks[from], 0, TWO_WINDOWS, seed);
            rank_submit(ranks[from], put_of(md, ranks[to], 0, TWO_WINDOWS, true));
            rig_settle();
            assert_int_equal(rank_expect(ranks[to], PTL_EVENT_PUT_END, PTL_NI_OK)->initiator.pid,
                             ranks[from]->id.pid);
            rank_expect(ranks[from], PTL_EVENT_SEND_END, PTL_NI_OK);
            rank_expect(ranks[from], PTL_EVENT_ACK, PTL_NI_OK);
            assert_true(rank_holds(ranks[to], 0, TWO_WINDOWS, seed));
            assert_int_equal(copies_by(ranks[from]) - copies, is_direct);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(up_to_512_kb_need_no_nic_and_no_interrupt),
        RIG_TEST(a_swap_is_direct_too),
        RIG_TEST(a_process_can_put_to_itself),
        RIG_TEST(a_put_to_itself_may_overlap_its_own_bytes),
        RIG_TEST(a_copy_that_nothing_takes_is_dropped_and_its_send_ends),
        RIG_TEST(no_copy_overtakes_a_message_that_went_by_the_nic),
        RIG_TEST(copies_resume_after_a_message_to_nobody),
        RIG_TEST(generic_and_accelerated_clients_share_a_node),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
