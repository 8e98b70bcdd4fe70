/* Sending: messages become numbered packets, which are sent again until the peer has them. */
#include "portals/firmware/state.h"

#define FIRST_TIMEOUT_NS 20000000ULL /* doubles each time that it passes in vain */
#define MAX_DOUBLINGS    6

static bool is_response(const struct pending *pending)
{
    return pending->role == PENDING_REPLY || pending->role == PENDING_ACK;
}

/* The header that goes on the wire, stamped with the sender's true identity. */
static struct ptl_header outgoing_header(const struct firmware *nic, const struct pending *pending)
{
    struct ptl_header header = pending->header;

    if (is_response(pending)) {
        header.kind = pending->role == PENDING_REPLY ? PTL_MESSAGE_REPLY : PTL_MESSAGE_ACK;
        header.wants_ack = false;
        header.target_nid = header.source_nid;
        header.target_pid = header.source_pid;
        header.length = pending->transfer.length;
    }
    header.source_nid = nic->platform.nid;
    header.source_pid = pending->pid;
    header.uid = pending->uid;
    header.jid = pending->jid;
    return header;
}

static void finish(struct firmware *nic, struct pending *pending)
{
    if (pending->role == PENDING_SEND || pending->role == PENDING_REPLY)
        host_complete(nic, pending);
    pending_free(nic, pending);
}

/* Gives a pending one of the sending roles, and a place at the end of its stream. */
void transmit_enqueue(struct firmware *nic, struct pending *pending, enum pending_role role)
{
    pending->role = role;
    struct ptl_header header = outgoing_header(nic, pending);
    struct source *source = source_get(nic, header.target_nid);

    if (!source) {
        pending->failed = true;
        finish(nic, pending);
        return;
    }
    struct outbound *out = &source->outbound[is_response(pending) ? WIRE_RESPONSES : WIRE_REQUESTS];
    pending->packets = 1;
    if (!ptl_is_inline(&header))
        pending->packets += (header.length - 1) / WIRE_PAYLOAD_BYTES + 1;
    pending->first_sequence = out->assigned;
    out->assigned += pending->packets;
    pending->next = NULL;
    *(out->first ? &out->last->next : &out->first) = pending;
    out->last = pending;
    source_mark_busy(nic, source);
}

/* Addresses, seals and sends a packet. */
void transmit_packet(struct firmware *nic, const struct source *source, struct wire_packet *packet)
{
    packet->header.source = nic->platform.nid;
    packet->header.target = source->nid;
    packet->header.epoch = nic->platform.epoch;
    wire_seal(packet);
    nic->platform.transmit(nic->platform.context, packet);
}

/* Reads a piece of the payload, or fills it with zeros and returns false. */
static bool read_payload(struct firmware *nic, struct pending *pending, uint32_t offset,
                         uint8_t *bytes, uint32_t length)
{
    if (length == 0 ||
        (!pending->orphan && host_read(nic, pending->transfer.buffer, offset, bytes, length)))
        return true;
    __builtin_memset(bytes, 0, length);
    pending->failed = true;
    return false;
}

static void fill_message(struct firmware *nic, struct pending *pending, struct wire_packet *packet)
{
    struct ptl_message *message = &packet->message;

    message->header = outgoing_header(nic, pending);
    uint32_t length = ptl_is_inline(&message->header) ? ptl_payload_bytes(&message->header) : 0;
    packet->header.kind = WIRE_MESSAGE;
    packet->header.length = sizeof message->header + length;
    if (pending->role == PENDING_SEND_INLINE)
        __builtin_memcpy(message->payload, pending->message.payload, length);
    else
        packet->header.spoiled = !read_payload(nic, pending, 0, message->payload, length);
}

static void fill_data(struct firmware *nic, struct pending *pending, uint32_t index,
                      struct wire_packet *packet)
{
    uint32_t offset = index * WIRE_PAYLOAD_BYTES;
    uint32_t left = outgoing_header(nic, pending).length - offset;

    packet->header.kind = WIRE_DATA;
    packet->header.length = left < WIRE_PAYLOAD_BYTES ? left : WIRE_PAYLOAD_BYTES;
    packet->header.spoiled =
        !read_payload(nic, pending, offset, packet->data, packet->header.length);
}

static void send_window(struct firmware *nic, struct source *source, enum wire_stream stream)
{
    struct outbound *out = &source->outbound[stream];
    struct pending *pending = out->first;
    struct wire_packet packet;

    while (pending && out->sent - out->acknowledged < WIRE_WINDOW) {
        uint32_t index = out->sent - pending->first_sequence;

        if (index >= pending->packets) {
            pending = pending->next;
            continue;
        }
        packet.header = (struct wire_header){.stream = stream, .sequence = out->sent++};
        if (index == 0)
            fill_message(nic, pending, &packet);
        else
            fill_data(nic, pending, index - 1, &packet);
        transmit_packet(nic, source, &packet);
    }
}

/* Sends what the window allows. Returns the time by which the peer should have answered. */
uint64_t transmit_advance(struct firmware *nic, struct source *source, enum wire_stream stream,
                          uint64_t now)
{
    struct outbound *out = &source->outbound[stream];

    if (!out->first)
        return FIRMWARE_IDLE;
    if (out->deadline && now >= out->deadline) {
        out->sent = out->acknowledged;
        out->deadline = 0;
        if (out->timeouts < MAX_DOUBLINGS)
            out->timeouts++;
    }
    send_window(nic, source, stream);
    if (!out->deadline)
        out->deadline = now + (FIRST_TIMEOUT_NS << out->timeouts);
    return out->deadline;
}

static void finish_first(struct firmware *nic, struct outbound *out)
{
    struct pending *pending = out->first;

    out->first = pending->next;
    finish(nic, pending);
}

/* Acts on a WIRE_ACK or a WIRE_REWIND. */
void transmit_feedback(struct firmware *nic, struct source *source, const struct wire_header *wire)
{
    struct outbound *out = &source->outbound[wire->stream];

    if (wire_before(wire->sequence, out->acknowledged) ||
        wire_before(out->assigned, wire->sequence))
        return;
    if (wire->kind == WIRE_REWIND) {
        if (wire_before(wire->sequence, out->sent))
            out->sent = wire->sequence;
        return;
    }
    if (wire->sequence == out->acknowledged)
        return;
    out->acknowledged = wire->sequence;
    out->deadline = 0;
    out->timeouts = 0;
    if (wire_before(out->sent, out->acknowledged))
        out->sent = out->acknowledged;
    while (out->first && out->acknowledged - out->first->first_sequence >= out->first->packets)
        finish_first(nic, out);
}

void transmit_abandon(struct firmware *nic, struct outbound *outbound)
{
    while (outbound->first) {
        outbound->first->failed = true;
        finish_first(nic, outbound);
    }
}
