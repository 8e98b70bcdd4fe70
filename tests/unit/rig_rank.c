/* The rig's processes, which write their own commands. */
#include "tests/unit/rig.h"

#include <portals3.h>

#define PAGE_STRIDE 37 /* odd, so that it shuffles the pages */

void generic_wake(struct generic_client *client)
{
    ((struct rank *)client)->wakes++;
}

struct ptl_shared *rank_shared(const struct rank *rank)
{
    return (struct ptl_shared *)rank->memory->shared;
}

static void lay_out(struct rank *rank)
{
    *rank->records = (struct rank_records){.map.private_base = (uint64_t)rank->memory,
                                           .map.low_end = sizeof *rank->memory,
                                           .map.high_end = sizeof *rank->memory};
    for (size_t page = 0; page < RIG_PAGES; page++) {
        size_t frame = rank->mode == PAGED ? page * PAGE_STRIDE % RIG_PAGES : page;

        rank->records->pages[page] = (uint64_t)&rank->memory->data[frame * PTL_PAGE_BYTES];
    }
    __builtin_memset(rank->memory, 0, sizeof *rank->memory);
}

static void release(void *hold)
{
    struct rank *rank = hold;

    assert_int_not_equal(rank->holds--, 0);
}

int rank_open_as(struct identity who, uint32_t mailbox, enum mode mode)
{
    struct node *node = rig_node(who.id.nid);
    struct rank *rank = &node->ranks[mailbox];

    *rank = (struct rank){.node = node,
                          .memory = &node->ram.memory[mailbox],
                          .records = &node->ram.records[mailbox],
                          .mode = mode};
    lay_out(rank);
    struct ptl_ni_config config = {.id = who.id,
                                   .uid = who.uid,
                                   .jid = who.jid,
                                   .capacity = RIG_CAPACITY,
                                   .tables = rank->records->tables,
                                   .segments = rank->records->segments,
                                   .segments_physical = (uint64_t)rank->records->segments,
                                   .shared = rank_shared(rank),
                                   .release = release};
    struct nic_open offload = {.address_map = (uint64_t)&rank->records->map,
                               .tables = (uint64_t)config.tables,
                               .segments = config.segments_physical,
                               .shared = (uint64_t)config.shared};
    int result = generic_open(&node->kernel, &rank->client, mailbox, &config,
                              mode == ACCELERATED ? &offload : NULL);

    if (result != PTL_OK)
        return result;
    rank->id = config.id;
    rank_submit(rank, (struct ptl_command){
                          .operation = PTL_OP_EQ_ALLOC,
                          .queue = {offsetof(struct rank_memory, events), RIG_EVENTS, RIG_QUEUE}});
    return PTL_OK;
}

struct rank *rank_open(uint32_t nid, uint32_t mailbox, enum mode mode)
{
    struct identity who = {.id = {nid, PTL_PID_ANY}, .jid = RIG_JID};

    assert_int_equal(rank_open_as(who, mailbox, mode), PTL_OK);
    return &rig.nodes[nid]->ranks[mailbox];
}

void rank_close(struct rank *rank)
{
    generic_close(&rank->node->kernel, &rank->client);
    assert_int_equal(rank->holds, 0);
}

/* Looks memory up as the QK does or, for a rank with page lists, pins it as Linux does. */
static struct ptl_region look_up(struct rank *rank, uint64_t start, uint64_t length)
{
    struct ptl_region region = ptl_translate(&rank->records->map, start, length);

    if (!region.valid || (rank->pins_left && --rank->pins_left == 0))
        return (struct ptl_region){0};
    region.pointer = (void *)region.buffer.address;
    if (rank->mode == PAGED) {
        region.buffer = (struct ptl_buffer){start, (uint64_t)rank->records->pages};
        region.hold = rank;
        rank->holds++;
    }
    return region;
}

static int trap(struct rank *rank, const struct ptl_command *command)
{
    struct ptl_region region = {0};
    uint64_t start, length;

    if (ptl_command_memory(command, &start, &length) != PTL_USES_NOTHING)
        region = look_up(rank, start, length);
    return generic_submit(&rank->node->kernel, &rank->client, command, &region);
}

bool rank_try(struct rank *rank, struct ptl_command command)
{
    struct nic_command *place = nic_next_command(rank->client.mailbox);

    if (rank->mode != ACCELERATED) {
        int result = trap(rank, &command);

        assert_true(result == PTL_OK || result == PTL_MAILBOX_FULL);
        return result == PTL_OK;
    }
    if (place) {
        place->portals = command;
        nic_post(rank->client.mailbox, place, NIC_PORTALS);
        rank->node->doorbell = NIC_DOORBELL_VALUE;
    }
    return place != NULL;
}

void rank_submit(struct rank *rank, struct ptl_command command)
{
    while (!rank_try(rank, command))
        rig_advance();
}

int rank_call(struct rank *rank, struct ptl_command command)
{
    uint32_t count = rank->client.mailbox->result_count;
    int result;

    command.wants_result = true;
    if (rank->mode != ACCELERATED) {
        while ((result = trap(rank, &command)) == PTL_MAILBOX_FULL)
            rig_advance();
        return result;
    }
    rank_submit(rank, command);
    while (!nic_read_result(rank->client.mailbox, count, &result))
        rig_advance();
    return result;
}

struct ptl_command post_of(struct rank *rank, uint64_t length, unsigned options)
{
    uint32_t slot = rank->handles++;
    bool serves = options & (PTL_MD_OP_PUT | PTL_MD_OP_GET);
    struct ptl_post post = {
        .md = {.length = length,
               .threshold = PTL_MD_THRESH_INF,
               .options = options | PTL_MD_EVENT_START_DISABLE,
               .eq = RIG_QUEUE,
               .handle = PTL_KIND_MD << PTL_KIND_SHIFT | slot},
        .source = {PTL_NID_ANY, PTL_PID_ANY},
        .me = serves ? PTL_KIND_ME << PTL_KIND_SHIFT | slot : PTL_HANDLE_NONE,
        .base = PTL_HANDLE_NONE,
        .condition.eq = PTL_EQ_NONE,
        .flags = PTL_POST_DESCRIPTOR | (serves ? PTL_POST_ENTRY : 0),
    };

    return (struct ptl_command){.operation = PTL_OP_POST, .post = post};
}

ptl_handle_md_t rank_describe(struct rank *rank, uint64_t length, unsigned options)
{
    struct ptl_command command = post_of(rank, length, options);

    rank_submit(rank, command);
    rig_step();
    return command.post.md.handle;
}

void rank_stage(struct rank *rank, const struct span *spans, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        rank_submit(rank, (struct ptl_command){.operation = PTL_OP_SEGMENT,
                                               .segment = {spans[i].start, spans[i].length, i}});
}

ptl_handle_md_t rank_describe_spans(struct rank *rank, const struct span *spans, uint32_t count,
                                    unsigned options)
{
    rank_stage(rank, spans, count);
    return rank_describe(rank, count, options | PTL_MD_IOVEC);
}

struct ptl_command put_of(ptl_handle_md_t md, const struct rank *target, uint64_t offset,
                          uint64_t length, bool wants_ack)
{
    return (struct ptl_command){
        .operation = PTL_OP_PUT,
        .request = {.target = target->id,
                    .local_offset = offset,
                    .remote_offset = offset,
                    .length = length,
                    .data = offset,
                    .md = md,
                    .wants_ack = wants_ack},
    };
}

struct ptl_command get_of(ptl_handle_md_t md, const struct rank *target, uint64_t offset,
                          uint64_t length)
{
    struct ptl_command command = put_of(md, target, offset, length, false);

    command.operation = PTL_OP_GET;
    return command;
}

const ptl_event_t *rank_poll(struct rank *rank)
{
    const ptl_event_t *event = &rank->memory->events[rank->consumed % RIG_EVENTS];

    assert_true(event->sequence <= rank->consumed + 1);
    if (event->sequence <= rank->consumed)
        return NULL;
    rank->consumed++;
    return event;
}

const ptl_event_t *rank_expect(struct rank *rank, ptl_event_kind_t kind, ptl_ni_fail_t failure)
{
    const ptl_event_t *event = rank_poll(rank);

    assert_non_null(event);
    assert_string_equal(PtlEventKindStr(event->type), PtlEventKindStr(kind));
    assert_int_equal(event->ni_fail_type, failure);
    return event;
}

uint8_t *rank_byte(const struct rank *rank, uint64_t address)
{
    return (uint8_t *)rank->records->pages[address / PTL_PAGE_BYTES] + address % PTL_PAGE_BYTES;
}

static uint8_t pattern(uint64_t address, unsigned seed)
{
    return seed ? 1 + (address + seed) % 251 : 0;
}

void rank_fill(struct rank *rank, uint64_t offset, uint64_t length, unsigned seed)
{
    for (uint64_t address = offset; address < offset + length; address++)
        *rank_byte(rank, address) = pattern(address, seed);
}

bool rank_holds(const struct rank *rank, uint64_t offset, uint64_t length, unsigned seed)
{
    for (uint64_t address = offset; address < offset + length; address++)
        if (*rank_byte(rank, address) != pattern(address, seed))
            return false;
    return true;
}
