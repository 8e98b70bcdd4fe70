/* What each action of a script does to node 0. */
#include <sanitizer/asan_interface.h>
#include <string.h>

#include "tests/fuzz/fuzz.h"

#define MOST_STEPS 4

static struct firmware *nic(void)
{
    return &rig.nodes[0]->firmware;
}

/* It does not ask whether there is room, and the indexes may have been scribbled on. */
static void post(const struct action *action)
{
    struct nic_mailbox *mailbox = open_rogue()->client.mailbox;
    uint32_t tail = mailbox->tail % NIC_COMMANDS;

    mailbox->commands[tail] = action->command;
    mailbox->tail = nic_next_index(tail);
}

static void scribble(void *area, size_t size, const struct action *action)
{
    for (size_t i = 0; i < action->count % sizeof action->bytes; i++)
        ((uint8_t *)area)[(action->place + i) % size] = action->bytes[i];
}

static void scribble_shared(const struct action *action)
{
    struct rank_memory *memory = open_rogue()->memory;

    scribble(memory->shared, sizeof memory->shared, action);
    scribble(memory->events, sizeof memory->events, action);
}

static struct wire_packet packet_of(const struct action *action)
{
    struct wire_packet packet = {.header = action->wire, .message = action->message};

    packet.header.length %= WIRE_PAYLOAD_BYTES + 1;
    return packet;
}

/* Every sequence number is still possible, but the useful ones are now the small ones. */
static void number_from_expected(struct wire_header *wire)
{
    const struct source *source = source_find(nic(), wire->source);
    int stream = wire->stream % WIRE_STREAMS;

    if (!source)
        return;
    wire->consumed += source->outbound[WIRE_REQUESTS].acknowledged;
    if (wire->kind == WIRE_ACK || wire->kind == WIRE_REWIND)
        wire->sequence += source->outbound[stream].acknowledged;
    else if (wire->kind != WIRE_LOST)
        wire->sequence += source->inbound[stream].expected;
}

/* Only the network's own NICs can seal a packet, so one is trusted to name its node and its job. */
static void deliver(struct wire_packet packet)
{
    struct ptl_header *header = &packet.message.header;

    packet.header.source = FIRST_PHANTOM + (packet.header.source - FIRST_PHANTOM) % PHANTOMS;
    if (header->jid == STRANGER_JID || header->jid == NIC_SYSTEM_JID)
        header->jid = RIG_JID;
    number_from_expected(&packet.header);
    wire_seal(&packet);
    firmware_admit(nic(), &packet, rig.now);
    firmware_receive(nic(), &packet, wire_size(&packet));
}

static void deliver_response(struct wire_packet packet)
{
    struct ptl_header *header = &packet.message.header;

    packet.header.source = header->source_nid = last_request.target_nid;
    header->target_pid = last_request.source_pid;
    header->md = last_request.md;
    deliver(packet);
}

/* It may claim to be from anyone, and must have no effect but on a counter. */
static void deliver_damaged(const struct action *action)
{
    struct wire_packet packet = packet_of(action);
    uint64_t damaged = nic()->counters->packets_damaged;
    size_t size = wire_size(&packet);

    wire_seal(&packet);
    if (action->count % 2)
        size = (size + 1 + action->place % (sizeof packet - 1)) % sizeof packet;
    else
        ((uint8_t *)&packet)[action->place / 8 % size] ^= 1 << action->place % 8;
    firmware_admit(nic(), &packet, rig.now);
    ASAN_POISON_MEMORY_REGION((uint8_t *)&packet + size, sizeof packet - size);
    firmware_receive(nic(), &packet, size);
    ASAN_UNPOISON_MEMORY_REGION(&packet, sizeof packet);
    assert_int_equal(nic()->counters->packets_damaged, damaged + 1);
}

void perform(const struct action *action)
{
    switch (action->kind % ACTION_KINDS) {
    case ACTION_COMMAND:
        post(action);
        break;
    case ACTION_SCRIBBLE_MAILBOX:
        scribble(open_rogue()->client.mailbox, sizeof(struct nic_mailbox), action);
        break;
    case ACTION_SCRIBBLE_SHARED:
        scribble_shared(action);
        break;
    case ACTION_PACKET:
        deliver(packet_of(action));
        break;
    case ACTION_RESPONSE:
        deliver_response(packet_of(action));
        break;
    case ACTION_DAMAGED_PACKET:
        deliver_damaged(action);
        break;
    case ACTION_WAIT:
        rig_run();
        rig_try_advance();
        break;
    case ACTION_MASK:
        rig.nodes[action->count % 2]->masked ^= true;
        break;
    default:
        close_rogue();
    }
    rig.nodes[0]->doorbell = NIC_DOORBELL_VALUE;
    for (int i = 0; i < action->steps % MOST_STEPS; i++)
        rig_step();
}
