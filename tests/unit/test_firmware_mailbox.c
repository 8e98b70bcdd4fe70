/* Whatever an accelerated process writes in its mailbox, only its own memory is touched. */
#include "tests/unit/rig.h"

#include <string.h>

#define LIVES     50
#define COMMANDS  1000
#define SCRIBBLES 4
#define SLOTS     4

static uint64_t below(uint64_t limit)
{
    return rig_random() % limit;
}

static ptl_handle_any_t some_handle(enum ptl_handle_kind kind)
{
    return (uint32_t)kind << PTL_KIND_SHIFT | below(SLOTS);
}

/* Near the start of the process's memory, or on either side of its end. */
static uint64_t some_address(void)
{
    return (below(2) ? 0 : sizeof(struct rank_memory) - 4096) + 8 * below(1024);
}

static struct ptl_post some_post(void)
{
    return (struct ptl_post){
        .md = {.start = some_address(),
               .length = below(8192),
               .threshold = below(2) ? PTL_MD_THRESH_INF : (int)below(3),
               .options = below(32),
               .eq = below(2) ? some_handle(PTL_KIND_EQ) : PTL_EQ_NONE,
               .handle = some_handle(PTL_KIND_MD)},
        .source = {PTL_NID_ANY, PTL_PID_ANY},
        .me = some_handle(PTL_KIND_ME),
        .base = below(2) ? some_handle(PTL_KIND_ME) : PTL_HANDLE_NONE,
        .condition.eq = PTL_EQ_NONE,
        .flags = below(32),
    };
}

/* Pure noise fails the first check, so most commands are nearly right. */
static struct ptl_command some_command(const struct rank *rank)
{
    struct ptl_command command = {.operation = 1 + below(below(2) ? PTL_OP_POST : PTL_OP_EQ_FREE)};
    static const enum ptl_handle_kind kinds[] = {[PTL_OP_ME_UNLINK] = PTL_KIND_ME,
                                                 [PTL_OP_MD_UNLINK] = PTL_KIND_MD,
                                                 [PTL_OP_EQ_FREE] = PTL_KIND_EQ};

    if (ptl_is_request(&command))
        command.request =
            put_of(some_handle(PTL_KIND_MD), rank, below(64), below(1 << below(14)), below(2))
                .request;
    else if (command.operation == PTL_OP_EQ_ALLOC)
        command.queue =
            (struct ptl_queue_spec){some_address(), 1 << below(6), some_handle(PTL_KIND_EQ)};
    else if (command.operation == PTL_OP_SEGMENT)
        command.segment = (struct ptl_segment_spec){some_address(), below(8192), below(2)};
    else if (kinds[command.operation])
        command.handle = some_handle(kinds[command.operation]);
    else
        command.post = some_post();
    return command;
}

static void scribble(void *memory, size_t size, uint64_t bytes)
{
    while (bytes-- > 0)
        ((uint8_t *)memory)[below(size)] = rig_random();
}

static void send_noise(struct rank *rank)
{
    struct nic_mailbox *mailbox = rank->client.mailbox;

    for (int i = 0; i < COMMANDS; i++) {
        struct ptl_command command = some_command(rank);

        scribble(&command, sizeof command, below(4) ? 0 : below(8));
        if (ptl_is_request(&command))
            command.request.target = rank->id; /* others may rightly be written to */
        rank_submit(rank, command);
        if (below(4) == 0)
            rig_step();
    }
    rig_settle();
    for (int i = 0; i < SCRIBBLES; i++) {
        scribble(mailbox, sizeof *mailbox, 4 * sizeof *mailbox);
        mailbox->tail = below(2) ? below(NIC_COMMANDS) : rig_random();
        mailbox->sleeping = false;
        rank->node->doorbell = NIC_DOORBELL_VALUE;
        rig_run();
    }
}

static bool is_the_noisy_ranks(uint64_t physical, uint64_t length)
{
    return rig_lies_in(physical, length, &rig.nodes[0]->ram.memory[2], sizeof(struct rank_memory));
}

TEST(noise_stays_inside_the_process)
{
    static struct node before;
    struct rank *neighbour = rank_open(0, 1, ACCELERATED);
    struct node *node = neighbour->node;
    uint32_t operations = 0;

    rig_run();
    memcpy(&before.ram, &node->ram, sizeof before.ram);
    for (int life = 0; life < LIVES; life++) {
        struct rank *rank = rank_open(0, 2, ACCELERATED);

        before.ram.records[2] = *rank->records;
        rig.fence = is_the_noisy_ranks;
        send_noise(rank);
        rank_close(rank);
        rig.fence = NULL;
        operations += node->firmware.processes[2].ni.link;
        assert_memory_equal(&before.ram.records[2], rank->records,
                            offsetof(struct rank_records, segments));
    }
    assert_true(operations > LIVES * COMMANDS / 50); /* the noise did get as far as moving data */

    before.ram.host = node->ram.host;
    before.ram.memory[2] = node->ram.memory[2];
    before.ram.records[2] = node->ram.records[2];
    assert_memory_equal(&before.ram, &node->ram, sizeof before.ram);
    ptl_handle_md_t md = rank_describe(neighbour, 1, SERVE_ALL);
    rank_submit(neighbour, get_of(md, neighbour, 0, 1));
    rig_run();
    rank_expect(neighbour, PTL_EVENT_GET_END, PTL_NI_OK);
    rank_expect(neighbour, PTL_EVENT_REPLY_END, PTL_NI_OK);
}

TEST(a_process_cannot_give_the_kernels_commands)
{
    struct rank *victim = rank_open(0, 1, ACCELERATED), *rank = rank_open(0, 2, ACCELERATED);
    struct nic_mailbox *mailbox = rank->client.mailbox;

    rank_describe(victim, RIG_BYTES, SERVE_ALL);
    for (int operation = NIC_SEND_INLINE; operation <= NIC_DISCARD; operation++) {
        struct nic_command *command = nic_next_command(mailbox);

        command->message.header =
            (struct ptl_header){.kind = PTL_MESSAGE_PUT, .target_pid = victim->id.pid};
        if (operation == NIC_CLOSE)
            command->open.mailbox = victim->client.number;
        nic_post(mailbox, command, operation);
    }
    rank->node->doorbell = NIC_DOORBELL_VALUE;
    rig_settle();
    assert_true(nic_is_drained(mailbox));
    assert_true(rank->node->firmware.processes[victim->client.number].open);
    assert_null(rank_poll(victim));
}

static struct ptl_command numbered(unsigned number, bool wants_result, int *result)
{
    static const struct {
        enum ptl_operation operation;
        int result;
    } kinds[] = {{PTL_OP_SYNC, PTL_OK},
                 {PTL_OP_ME_UNLINK, PTL_ME_INVALID},
                 {PTL_OP_PUT, PTL_MD_INVALID},
                 {PTL_OP_EQ_FREE, PTL_EQ_INVALID},
                 {0, PTL_FAIL}};

    *result = kinds[number % COUNT_OF(kinds)].result;
    return (struct ptl_command){.operation = kinds[number % COUNT_OF(kinds)].operation,
                                .wants_result = wants_result};
}

/* In the first round every command asks for a result; then every second one, and so on. */
TEST(a_full_mailbox_of_commands_has_its_results_in_order)
{
    struct rank *rank = rank_open(0, 1, ACCELERATED);
    uint32_t results = 0, unheard = 0;

    for (unsigned round = 1; round < 5; round++) {
        int expected[NIC_COMMANDS], result;
        unsigned count = 0, posted = 0;

        rig_run();
        for (; rank_try(rank, numbered(posted, posted % round == 0, &result)); posted++) {
            if (posted % round == 0)
                expected[count++] = result;
            else
                unheard += result != PTL_OK;
        }
        assert_int_equal(posted, NIC_COMMANDS - 1);
        assert_false(nic_read_result(rank->client.mailbox, results, &result));
        rig_run();
        for (unsigned i = 0; i < count; i++) {
            assert_true(nic_read_result(rank->client.mailbox, results++, &result));
            assert_int_equal(result, expected[i]);
        }
    }
    assert_true(results > NIC_RESULTS && rank->client.mailbox->result_count == results);
    assert_int_equal(rank_shared(rank)->status[PTL_SR_DROP_COUNT], unheard);
}

TEST(a_result_wakes_a_sleeper_and_the_next_owner_counts_afresh)
{
    const struct ptl_command sync = {.operation = PTL_OP_SYNC};
    struct rank *rank = rank_open(0, 1, ACCELERATED);

    rank->client.mailbox->sleeping = true;
    assert_int_equal(rank_call(rank, sync), PTL_OK);
    rig_run();
    assert_int_equal(rank->wakes, 1);
    rank_close(rank);
    assert_int_equal(rank_call(rank_open(0, 1, ACCELERATED), sync), PTL_OK);
    assert_int_equal(rank->client.mailbox->result_count, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(noise_stays_inside_the_process),
        RIG_TEST(a_process_cannot_give_the_kernels_commands),
        RIG_TEST(a_full_mailbox_of_commands_has_its_results_in_order),
        RIG_TEST(a_result_wakes_a_sleeper_and_the_next_owner_counts_afresh),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
