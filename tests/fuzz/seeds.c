/* Actions that are right, or nearly so. Noise alone would seldom get past the first check. */
#include "tests/fuzz/fuzz.h"

#define SLOTS 3

static uint64_t state;

void seed_choices(unsigned seed)
{
    state = seed;
}

/* Knuth's linear congruential generator. */
uint64_t below(uint64_t limit)
{
    state = state * 6364136223846793005 + 1442695040888963407;
    return (state >> 32) % limit;
}

static bool one_in(unsigned count)
{
    return below(count) == 0;
}

struct setup some_setup(void)
{
    return (struct setup){
        .pool = one_in(3) ? 0 : 1 + below(6),
        .modes = {below(ACCELERATED + 1), below(ACCELERATED + 1)},
        .fault_percent = one_in(4) ? below(UINT8_MAX) : 0,
        .has_costs = one_in(6),
    };
}

static ptl_handle_any_t some_handle(enum ptl_handle_kind kind)
{
    return (uint32_t)kind << PTL_KIND_SHIFT | (one_in(2) ? 0 : below(SLOTS));
}

static uint32_t some_length(void)
{
    const uint32_t limits[] = {PTL_INLINE_BYTES + 2, 3 * WIRE_PAYLOAD_BYTES, RIG_BYTES + 1};

    return one_in(6) ? RIG_BYTES : below(limits[below(COUNT_OF(limits))]);
}

/* A range at the start of the rogue's memory, or that ends within a byte of some piece's end. */
static struct span some_span(void)
{
    const uint64_t ends[] = {sizeof(struct rank_memory), IMAGE_OVERLAY + IMAGE_BYTES / 2,
                             IMAGE_VIEW + IMAGE_BYTES};
    uint64_t length = one_in(2) ? RIG_BYTES : some_length();

    return (struct span){one_in(3) ? ends[below(COUNT_OF(ends))] - length + below(2) : 0, length};
}

static uint32_t some_phantom(void)
{
    return FIRST_PHANTOM + (one_in(3) ? below(PHANTOMS) : 0);
}

static struct ptl_post some_post(void)
{
    struct span span = some_span();
    uint32_t options = one_in(2) ? SERVE_ALL : below(PTL_MD_PHYS) & ~PTL_MD_IOVEC;

    if (span.start >= IMAGE_OVERLAY && !one_in(4))
        options &= ~PTL_MD_OP_PUT;
    return (struct ptl_post){
        .md = {.start = span.start,
               .length = span.length,
               .max_size = some_length(),
               .threshold = one_in(3) ? (int)below(3) : PTL_MD_THRESH_INF,
               .options = options | (options == SERVE_ALL ? 0 : PTL_MD_CRAY_RULES),
               .eq = one_in(6) ? PTL_EQ_NONE : some_handle(PTL_KIND_EQ),
               .handle = some_handle(PTL_KIND_MD)},
        .source = {PTL_NID_ANY, PTL_PID_ANY},
        .me = some_handle(PTL_KIND_ME),
        .base = one_in(4) ? some_handle(PTL_KIND_ME) : PTL_HANDLE_NONE,
        .condition.eq = one_in(8) ? some_handle(PTL_KIND_EQ) : PTL_EQ_NONE,
        .portal = one_in(8) ? PTL_PT_INDEX_ANY : 0,
        .flags =
            below(2 * PTL_POST_MD_UNLINK) | (one_in(4) ? 0 : PTL_POST_ENTRY | PTL_POST_DESCRIPTOR),
    };
}

static struct ptl_request some_request(bool is_swap)
{
    return (struct ptl_request){
        .target = {one_in(3) ? some_phantom() : below(2), nic_usual_pid(PARTNER + below(STRANGER))},
        .local_offset = one_in(4) ? some_length() : 0,
        .remote_offset = one_in(4) ? some_length() : 0,
        .length = is_swap ? below(PTL_INLINE_BYTES + 2) : some_length() << (one_in(8) ? 3 : 0),
        .md = some_handle(PTL_KIND_MD),
        .wants_ack = one_in(2),
        .atomic = is_swap && one_in(2) ? below(PTL_ATOMIC_COMPARE_SWAP + 2) : PTL_ATOMIC_SWAP,
        .swap_md = some_handle(PTL_KIND_MD),
    };
}

static struct action some_command(enum ptl_operation operation)
{
    struct action action = {.kind = ACTION_COMMAND, .command.operation = NIC_PORTALS};
    struct ptl_command *command = &action.command.portals;
    struct span span = some_span();

    command->operation = operation;
    command->wants_result = one_in(2);
    if (ptl_is_request(command))
        command->request = some_request(operation == PTL_OP_SWAP);
    else if (operation == PTL_OP_SEGMENT)
        command->segment = (struct ptl_segment_spec){span.start, span.length, below(2)};
    else if (operation == PTL_OP_EQ_ALLOC)
        command->queue =
            (struct ptl_queue_spec){span.start & ~7UL, 1 << below(8), some_handle(PTL_KIND_EQ)};
    else if (operation >= PTL_OP_ME_UNLINK && operation <= PTL_OP_EQ_FREE_IDLE)
        command->handle = some_handle(PTL_KIND_ME + below(3));
    else if (operation != PTL_OP_ACCESS)
        command->post = some_post();
    return action;
}

static size_t segmented_descriptor(struct action *actions)
{
    uint32_t count = below(LONGEST_SEED);

    for (uint32_t i = 0; i < count; i++) {
        actions[i] = some_command(PTL_OP_SEGMENT);
        actions[i].command.portals.segment.position = i;
    }
    actions[count] = some_command(one_in(3) ? PTL_OP_MD_UPDATE : PTL_OP_POST);
    actions[count].command.portals.post.md.options |= PTL_MD_IOVEC;
    actions[count].command.portals.post.md.length = count;
    return count + 1;
}

static struct action bare_packet(enum wire_kind kind, uint32_t source, enum wire_stream stream)
{
    return (struct action){
        .kind = ACTION_PACKET,
        .wire = {.kind = kind, .stream = stream, .source = source, .epoch = 1},
    };
}

/* A header, and as much of its payload as a seed has room for. */
static size_t whole_message(struct action *actions)
{
    struct ptl_header header = {
        .kind = PTL_MESSAGE_PUT + (one_in(3) ? 0 : below(PTL_MESSAGE_REPLY)),
        .wants_ack = one_in(2),
        .source_nid = some_phantom(),
        .target_pid = nic_usual_pid(PARTNER + below(STRANGER)),
        .jid = RIG_JID,
        .offset = one_in(4) ? some_length() : 0,
        .requested = some_length(),
        .md = some_handle(PTL_KIND_MD),
    };
    enum wire_stream stream = ptl_is_response(&header) ? WIRE_RESPONSES : WIRE_REQUESTS;
    size_t count = 1;

    if (header.kind == PTL_MESSAGE_SWAP && one_in(2)) {
        header.atomic = below(PTL_ATOMIC_COMPARE_SWAP + 2);
        header.requested = 1 << below(5);
    }
    header.length = header.requested;
    uint32_t left = ptl_payload_bytes(&header);

    actions[0] = bare_packet(WIRE_MESSAGE, header.source_nid, stream);
    actions[0].message.header = header;
    actions[0].wire.length = sizeof header + (ptl_is_inline(&header) ? left : 0);
    if (stream == WIRE_RESPONSES && one_in(2))
        actions[0].kind = ACTION_RESPONSE;
    for (; !ptl_is_inline(&header) && left && count < LONGEST_SEED; count++) {
        actions[count] = bare_packet(WIRE_DATA, header.source_nid, stream);
        actions[count].wire.length = left < WIRE_PAYLOAD_BYTES ? left : WIRE_PAYLOAD_BYTES;
        actions[count].wire.spoiled = one_in(30);
        left -= actions[count].wire.length;
    }
    return count;
}

static struct action some_feedback(void)
{
    struct action action = bare_packet(WIRE_ACK + below(3), some_phantom(), below(WIRE_STREAMS));

    action.wire.sequence = below(4);
    action.wire.consumed = below(2);
    action.wire.epoch += one_in(6);
    return action;
}

static struct action some_mischief(void)
{
    struct action action = {.kind = below(ACTION_KINDS), .count = below(UINT16_MAX)};

    action.place = one_in(2) ? below(sizeof(struct nic_mailbox)) : 0;
    for (size_t i = 0; i < sizeof action.bytes; i++)
        action.bytes[i] = one_in(2) ? 0 : below(one_in(2) ? NIC_COMMANDS : 256);
    return action;
}

size_t some_actions(struct action *actions)
{
    unsigned choice = below(20), pace = below(3);
    size_t count = 1;

    if (choice < 5)
        actions[0] = some_command(PTL_OP_PUT + below(PTL_OP_SWAP));
    else if (choice < 7)
        actions[0] = some_command(PTL_OP_POST);
    else if (choice < 10)
        actions[0] = some_command(PTL_OP_POST + below(PTL_OP_SYNC - PTL_OP_POST + 1));
    else if (choice < 11)
        count = segmented_descriptor(actions);
    else if (choice < 15)
        count = whole_message(actions);
    else if (choice < 17)
        actions[0] = some_feedback();
    else
        actions[0] = some_mischief();
    if (count > 1 && count < LONGEST_SEED && one_in(6)) {
        actions[count] = actions[count - 1];
        actions[count++ - 1] = one_in(2) ? some_feedback() : (struct action){.kind = ACTION_CLOSE};
    }
    for (size_t i = 0; i < count; i++)
        actions[i].steps = below(pace + 1);
    return count;
}
