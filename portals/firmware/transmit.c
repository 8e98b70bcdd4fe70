/*
 * Sending. Every message leaves through one FIFO, as numbered packets, and stays in its stream's
 * list until the peer has them all. One whose stream's window is shut steps aside, so that it holds
 * up no other peer, and joins the FIFO again when the window opens or the stream has to go back.
 */
#include "portals/firmware/state.h"

#define FIRST_TIMEOUT_NS 20000000ULL /* doubles each time that it passes in vain */
#define MAX_DOUBLINGS    6

static uint64_t at_most(uint64_t wanted, uint64_t usual)
{
    return wanted && wanted < usual ? wanted : usual;
}

void transmit_start(struct firmware *nic)
{
    nic->first_timeout = at_most(nic->platform.limits.timeout_ns, FIRST_TIMEOUT_NS);
    nic->payload_bytes = at_most(nic->platform.limits.payload_bytes, WIRE_PAYLOAD_BYTES);
}

/* The sequence number that follows a message's last packet. */
static uint32_t end_of(const struct pending *pending)
{
    return pending->sequence + pending->packets;
}

static void fifo_add(struct firmware *nic, struct pending *pending)
{
    pending->is_in_fifo = true;
    pending->next_in_fifo = NULL;
    *(nic->fifo.first ? &nic->fifo.last->next_in_fifo : &nic->fifo.first) = pending;
    nic->fifo.last = pending;
    gauge_show(&nic->counters->transmit_fifo, ++nic->fifo_length);
}

static void fifo_remove(struct firmware *nic, struct pending *pending)
{
    struct pending **link = &nic->fifo.first;
    struct pending *previous = NULL;

    for (; *link != pending; link = &previous->next_in_fifo)
        previous = *link;
    *link = pending->next_in_fifo;
    if (nic->fifo.last == pending)
        nic->fifo.last = previous;
    pending->is_in_fifo = false;
    nic->fifo_length--;
}

static void finish(struct firmware *nic, struct pending *pending)
{
    if (pending->is_in_fifo)
        fifo_remove(nic, pending);
    if (pending->stream == WIRE_REQUESTS && !pending->orphan)
        nic->processes[pending->mailbox].sends--;
    if (pending->completion)
        host_complete(nic, pending, pending->completion);
    pending_free(nic, pending);
}

/* Sends the message in a pending's upper half, in the name of its mailbox's owner and no other. */
void transmit_enqueue(struct firmware *nic, struct pending *pending, uint8_t completion)
{
    struct process *process = &nic->processes[pending->mailbox];
    struct ptl_header *header = &upper_of(nic, pending)->message.header;
    struct source *source = source_get(nic, header->target_nid);

    header->source_nid = nic->platform.nid;
    header->source_pid = process->pid;
    header->uid = process->uid;
    header->jid = process->jid;
    pending->role = PENDING_SEND;
    pending->completion = completion;
    pending->stream = ptl_is_response(header) ? WIRE_RESPONSES : WIRE_REQUESTS;
    process->sends += pending->stream == WIRE_REQUESTS;
    pending->failed = !source;
    if (!source) {
        finish(nic, pending);
        return;
    }
    pending->nid = header->target_nid;
    pending->length = ptl_is_inline(header) ? 0 : header->length;
    pending->packets =
        1 + ((uint64_t)pending->length + nic->payload_bytes - 1) / nic->payload_bytes;
    struct outbound *out = &source->outbound[pending->stream];

    pending->sequence = out->assigned;
    out->assigned = end_of(pending);
    list_append(&out->list, pending);
    fifo_add(nic, pending);
    source_mark_busy(nic, source);
    nic->counters->messages_sent++;
    nic->counters->bytes_sent += ptl_payload_bytes(header);
}

/* Addresses, seals and sends a packet. */
void transmit_packet(struct firmware *nic, const struct source *source, struct wire_packet *packet)
{
    packet->header.source = nic->platform.nid;
    packet->header.target = source->key.nid;
    packet->header.epoch = nic->platform.epoch;
    packet->header.consumed = source->inbound[WIRE_REQUESTS].consumed;
    wire_seal(packet);
    nic->counters->packets_sent++;
    nic->platform.transmit(nic->platform.context, packet);
}

static void fill_message(struct firmware *nic, const struct pending *pending,
                         struct wire_packet *packet)
{
    const struct ptl_header *header = &packet->message.header;

    packet->message = upper_of(nic, pending)->message;
    packet->header.kind = WIRE_MESSAGE;
    packet->header.length =
        sizeof *header + (ptl_is_inline(header) ? ptl_payload_bytes(header) : 0);
}

/* What cannot be read goes as zeros, so that the stream keeps its count. */
static void fill_data(struct firmware *nic, struct pending *pending, uint32_t offset,
                      struct wire_packet *packet)
{
    struct ptl_buffer buffer = {pending->buffer.address + offset, pending->buffer.pages};
    uint32_t left = pending->length - offset;
    uint32_t length = left < nic->payload_bytes ? left : nic->payload_bytes;

    packet->header.kind = WIRE_DATA;
    packet->header.length = length;
    if (pending->orphan || !ptl_read(host_memory(nic), buffer, packet->data, length)) {
        __builtin_memset(packet->data, 0, length);
        packet->header.spoiled = pending->failed = true;
    }
}

static bool is_window_open(const struct outbound *out)
{
    return out->sent - out->acknowledged < WIRE_WINDOW;
}

/* Sends what is left of a message, if it is next in its stream, as far as the window allows. */
static void send_message(struct firmware *nic, struct pending *pending)
{
    struct source *source = source_find(nic, pending->nid);
    struct outbound *out = &source->outbound[pending->stream];
    struct wire_packet packet;

    for (uint32_t index;
         (index = out->sent - pending->sequence) < pending->packets && is_window_open(out);) {
        packet.header = (struct wire_header){.stream = pending->stream, .sequence = out->sent};
        if (index == 0)
            fill_message(nic, pending, &packet);
        else
            fill_data(nic, pending, (index - 1) * nic->payload_bytes, &packet);
        if (out->sent++ == out->furthest)
            out->furthest++;
        else
            nic->counters->packets_resent++;
        transmit_packet(nic, source, &packet);
    }
}

static void drain_fifo(struct firmware *nic)
{
    for (struct pending *pending; (pending = nic->fifo.first) != NULL;) {
        fifo_remove(nic, pending);
        send_message(nic, pending);
    }
}

/* Goes back if the peer has been silent for too long, and queues again what may now be sent. */
static void resume(struct firmware *nic, struct outbound *out)
{
    if (out->deadline && nic->now >= out->deadline) {
        out->sent = out->acknowledged;
        out->deadline = 0;
        out->timeouts += out->timeouts < MAX_DOUBLINGS;
        nic->counters->timeouts++;
    }
    if (!out->deadline)
        out->deadline = nic->now + (nic->first_timeout << out->timeouts);
    if (out->sent == out->assigned || !is_window_open(out))
        return;
    for (struct pending *pending = out->list.first;
         pending && wire_before(pending->sequence, out->acknowledged + WIRE_WINDOW);
         pending = pending->next)
        if (wire_before(out->sent, end_of(pending)))
            fifo_add(nic, pending);
}

void transmit_run(struct firmware *nic)
{
    drain_fifo(nic);
    for (struct source *source = nic->busy_sources; source; source = source->next_busy)
        for (int stream = 0; stream < WIRE_STREAMS; stream++)
            if (source->outbound[stream].list.first)
                resume(nic, &source->outbound[stream]);
    drain_fifo(nic);
}

/* Whether the peer could rightly name this sequence number. */
static bool is_outstanding(const struct outbound *out, uint32_t sequence)
{
    return sequence - out->acknowledged <= out->furthest - out->acknowledged;
}

/* The peer has dealt with every packet before `sequence`. */
void transmit_acknowledged(struct firmware *nic, struct outbound *out, uint32_t sequence)
{
    if (sequence == out->acknowledged || !is_outstanding(out, sequence))
        return;
    out->acknowledged = sequence;
    out->deadline = 0;
    out->timeouts = 0;
    if (wire_before(out->sent, sequence))
        out->sent = sequence;
    while (out->list.first && !wire_before(sequence, end_of(out->list.first)))
        finish(nic, list_take(&out->list));
}

void transmit_rewind(struct firmware *nic, struct outbound *out, uint32_t sequence)
{
    if (is_outstanding(out, sequence) && wire_before(sequence, out->sent)) {
        out->sent = sequence;
        nic->counters->rewinds++;
    }
}

void transmit_abandon(struct firmware *nic, struct outbound *out)
{
    while (out->list.first) {
        out->list.first->failed = true;
        finish(nic, list_take(&out->list));
    }
}
