/*
 * Receiving: each stream's packets are delivered once and in order. One that cannot be delivered
 * yet is held; one that cannot even be held is dropped, and the sender is asked to go back for it.
 * Only delivered packets are acknowledged, so a slow host closes its senders' windows.
 */
#include "portals/firmware/state.h"

#define LATE_MATCH_BYTES 8192

/* Copies out the message in a WIRE_MESSAGE, unless it is one that no sound NIC would send. */
static bool unpack(const struct wire_packet *packet, struct ptl_message *message)
{
    const struct ptl_header *header = &message->header;

    if (packet->header.length > sizeof *message || packet->header.spoiled)
        return false;
    *message = (struct ptl_message){0};
    __builtin_memcpy(message, &packet->message, packet->header.length);
    uint32_t inline_bytes = ptl_is_inline(header) ? ptl_payload_bytes(header) : 0;

    return header->kind >= PTL_MESSAGE_PUT && header->kind <= PTL_MESSAGE_REPLY &&
           (header->kind != PTL_MESSAGE_SWAP ||
            (ptl_is_inline(header) && ptl_suits_atomic(header->atomic, header->length))) &&
           ptl_is_response(header) == (packet->header.stream == WIRE_RESPONSES) &&
           header->source_nid == packet->header.source &&
           header->target_nid == packet->header.target &&
           packet->header.length == sizeof *header + inline_bytes;
}

/*
 * An accelerated process's long put waits for the start of its payload before it is matched. It
 * could not have ended sooner, and this gives a receive that is a moment late the time
 * to be posted; MPI would otherwise drop the payload and fetch it again. Generic mode's interrupt
 * gives as much time. Packets are held for this only while most of the pool is free.
 */
static bool is_early(struct firmware *nic, const struct inbound *in,
                     const struct ptl_header *header)
{
    const struct process *process =
        &nic->processes[nic_look_up(&nic->directory, header->target_pid)];
    uint32_t held =
        in->expected - in->consumed; /* the header, if it is, and what has followed it */

    return header->kind == PTL_MESSAGE_PUT && header->length > LATE_MATCH_BYTES && process->open &&
           process->accelerated && held <= LATE_MATCH_BYTES / nic->payload_bytes &&
           2 * (nic->packets_used + 1) < nic->packet_limit;
}

static bool consume_message(struct firmware *nic, struct inbound *in,
                            const struct wire_packet *packet)
{
    uint32_t sequence = packet->header.sequence;
    struct ptl_message message;

    while (in->list.first && wire_before(in->list.first->sequence, sequence))
        deliver_abandon(nic, in); /* a sound peer has finished the last message */
    if (in->list.first || !unpack(packet, &message))
        return true; /* in the first case, look_ahead has delivered it */
    if (ptl_is_inline(&message.header))
        return deliver_whole(nic, &message);
    return !is_early(nic, in, &message.header) && deliver_header(nic, in, &message, sequence);
}

/* Returns false if the packet must wait. */
static bool consume(struct firmware *nic, struct inbound *in, const struct wire_packet *packet)
{
    if (!(packet->header.kind == WIRE_DATA ? deliver_data : consume_message)(nic, in, packet))
        return false;
    in->consumed++;
    in->owes_ack = true;
    return true;
}

/*
 * While a payload waits for the kernel to match its header, the headers of the long messages behind
 * it go to the kernel too. A short message ends the search, since it would end before they do.
 */
static void look_ahead(struct firmware *nic, struct inbound *in)
{
    for (const struct held_packet *held = in->first; held && in->list.first; held = held->next) {
        const struct wire_header *wire = &held->packet.header;
        struct ptl_message message;

        if (wire->kind != WIRE_MESSAGE || !wire_before(in->list.last->sequence, wire->sequence))
            continue;
        if (!unpack(&held->packet, &message) || ptl_is_inline(&message.header) ||
            !deliver_header(nic, in, &message, wire->sequence))
            return;
    }
}

static bool hold(struct firmware *nic, struct inbound *in, const struct wire_packet *packet)
{
    if (!packet_available(nic))
        return false;
    struct held_packet *held = packet_take(nic);

    __builtin_memcpy(&held->packet, packet, wire_size(packet));
    held->next = NULL;
    *(in->first ? &in->last->next : &in->first) = held;
    in->last = held;
    return true;
}

static void release_first(struct firmware *nic, struct inbound *in)
{
    struct held_packet *held = in->first;

    in->first = held->next;
    packet_free(nic, held);
}

static void consume_held(struct firmware *nic, struct inbound *in)
{
    while (in->first && consume(nic, in, &in->first->packet))
        release_first(nic, in);
}

/* Takes a WIRE_MESSAGE or a WIRE_DATA. */
void receive_packet(struct firmware *nic, struct source *source, const struct wire_packet *packet)
{
    struct inbound *in = &source->inbound[packet->header.stream];
    uint32_t sequence = packet->header.sequence;

    source_mark_busy(nic, source);
    if (wire_before(sequence, in->expected)) {
        in->owes_ack = true; /* the last one may have been lost */
        nic->counters->packets_repeated++;
    } else if (sequence != in->expected) {
        in->owes_rewind |= !in->asked_rewind;
        nic->counters->packets_out_of_order++;
    } else if ((!in->first && consume(nic, in, packet)) || hold(nic, in, packet)) {
        in->expected++;
        in->owes_rewind = in->asked_rewind = false;
        if (!in->list.first) /* a header may have waited for just this */
            consume_held(nic, in);
    } else {
        in->owes_rewind = true;
        nic->counters->packets_refused++;
    }
}

static void send_feedback(struct firmware *nic, const struct source *source,
                          enum wire_stream stream, enum wire_kind kind, uint32_t sequence)
{
    struct wire_packet packet;

    packet.header = (struct wire_header){.kind = kind, .stream = stream, .sequence = sequence};
    transmit_packet(nic, source, &packet);
}

/* Whether a packet sent again now would fare better than the one that was dropped. */
static bool could_take_more(const struct firmware *nic, const struct inbound *in)
{
    return packet_available(nic) ||
           (!in->first && in->list.first && in->list.first->role != PENDING_MATCHING);
}

static void advance(struct firmware *nic, struct source *source, enum wire_stream stream)
{
    struct inbound *in = &source->inbound[stream];

    consume_held(nic, in);
    look_ahead(nic, in);
    if (in->owes_ack) {
        in->owes_ack = false;
        send_feedback(nic, source, stream, WIRE_ACK, in->consumed);
    }
    if (in->owes_rewind && could_take_more(nic, in)) {
        in->owes_rewind = false;
        in->asked_rewind = true;
        send_feedback(nic, source, stream, WIRE_REWIND, in->expected);
    }
}

/* Delivers what was held, as far as it now can, and tells the sender. */
void receive_advance(struct firmware *nic, struct source *source)
{
    for (int stream = 0; stream < WIRE_STREAMS; stream++)
        advance(nic, source, stream);
}

void receive_abandon(struct firmware *nic, struct inbound *in)
{
    while (in->list.first)
        deliver_abandon(nic, in);
    while (in->first)
        release_first(nic, in);
}
