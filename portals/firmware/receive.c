/*
 * Receiving: each stream's packets are delivered once and in order. One that cannot be delivered
 * yet is held; one that cannot even be held is dropped, and the sender is asked to go back for it.
 * Only delivered packets are acknowledged, so a slow host closes its senders' windows.
 */
#include "portals/firmware/state.h"

static bool is_well_formed(const struct wire_packet *packet)
{
    const struct ptl_header *header = &packet->message.header;

    if (packet->header.length < sizeof *header || header->source_nid != packet->header.source)
        return false;
    bool is_request = header->kind == PTL_MESSAGE_PUT || header->kind == PTL_MESSAGE_GET;
    bool is_response = header->kind == PTL_MESSAGE_ACK || header->kind == PTL_MESSAGE_REPLY;
    uint32_t inline_bytes = ptl_is_inline(header) ? ptl_payload_bytes(header) : 0;

    return (packet->header.stream == WIRE_REQUESTS ? is_request : is_response) &&
           packet->header.length == sizeof *header + inline_bytes;
}

/* Returns false if the packet must wait. */
static bool consume(struct firmware *nic, struct inbound *in, const struct wire_packet *packet)
{
    if (packet->header.kind == WIRE_DATA) {
        if (!deliver_data(nic, in, packet))
            return false;
    } else {
        deliver_abandon(nic, in); /* a sound peer has finished the last message */
        if (is_well_formed(packet) && !packet->header.spoiled) {
            struct ptl_message message = {0};

            __builtin_memcpy(&message, &packet->message, packet->header.length);
            if (!deliver_message(nic, in, &message))
                return false;
        }
    }
    in->consumed++;
    in->owes_ack = true;
    return true;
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

/* Takes a WIRE_MESSAGE or a WIRE_DATA. */
void receive_packet(struct firmware *nic, struct source *source, const struct wire_packet *packet)
{
    struct inbound *in = &source->inbound[packet->header.stream];
    uint32_t sequence = packet->header.sequence;

    source_mark_busy(nic, source);
    if (wire_before(sequence, in->expected)) {
        in->owes_ack = true; /* the last one may have been lost */
    } else if (sequence != in->expected) {
        in->owes_rewind |= !in->asked_rewind;
    } else if ((!in->first && consume(nic, in, packet)) || hold(nic, in, packet)) {
        in->expected++;
        in->owes_rewind = in->asked_rewind = false;
    } else {
        in->owes_rewind = true;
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
           (!in->first && in->pending && in->pending->role == PENDING_RECEIVE);
}

/* Delivers what was held, as far as it now can, and tells the sender. */
void receive_advance(struct firmware *nic, struct source *source, enum wire_stream stream)
{
    struct inbound *in = &source->inbound[stream];

    while (in->first && consume(nic, in, &in->first->packet))
        release_first(nic, in);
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

void receive_abandon(struct firmware *nic, struct inbound *inbound)
{
    deliver_abandon(nic, inbound);
    while (inbound->first)
        release_first(nic, inbound);
}
