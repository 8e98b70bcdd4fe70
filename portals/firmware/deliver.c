/*
 * An arriving message's way into its process. This is where the two modes part: for an accelerated
 * process the firmware matches, and for a generic one it asks the kernel and waits.
 */
#include "portals/core/short.h"
#include "portals/firmware/state.h"

/* Ends a message that has been matched or refused, and whose payload has come or never will. */
static void settle(struct firmware *nic, struct pending *pending)
{
    if (pending->role == PENDING_RECEIVE && !pending->orphan) {
        struct nic_upper_pending *upper = upper_of(nic, pending);

        host_complete(nic, pending, NIC_EVENT_DONE);
        if (upper->transfer.owes_ack && !pending->failed) {
            upper->message.header = ptl_response(&upper->transfer);
            transmit_enqueue(nic, pending, 0);
            return;
        }
    }
    pending_free(nic, pending);
}

static void discard(struct firmware *nic, struct pending *pending)
{
    pending->role = PENDING_DISCARD;
    if (!pending->is_awaiting_payload)
        settle(nic, pending);
}

/* Goes on with a long put, reply or get once it has matched. */
static void proceed(struct firmware *nic, struct pending *pending,
                    const struct ptl_transfer *transfer)
{
    struct nic_upper_pending *upper = upper_of(nic, pending);

    upper->transfer = *transfer;
    pending->buffer = transfer->buffer;
    pending->kept = transfer->length;
    if (pending->length == 0) {
        upper->message.header = ptl_response(transfer);
        transmit_enqueue(nic, pending, NIC_EVENT_DONE);
        return;
    }
    pending->role = PENDING_RECEIVE;
    if (!pending->is_awaiting_payload)
        settle(nic, pending); /* its sender was lost while the kernel matched it */
}

static void respond(struct firmware *nic, struct pending *pending,
                    const struct ptl_message *response)
{
    upper_of(nic, pending)->message = *response;
    transmit_enqueue(nic, pending, 0);
}

/* There is a pending if a payload follows the message, or a response may go back. */
static void match_here(struct firmware *nic, struct ptl_ni *ni, const struct ptl_message *message,
                       struct pending *pending)
{
    struct ptl_transfer transfer;
    struct ptl_message response = {0};
    bool is_accepted = ptl_accept(ni, &message->header, &transfer);
    bool is_long = is_accepted && !ptl_is_short(&transfer);
    bool responds = is_accepted && !is_long &&
                    ptl_serve_short(ni, host_memory(nic), message, &transfer, &response);

    if (!pending)
        return;
    if (is_long)
        proceed(nic, pending, &transfer);
    else if (responds)
        respond(nic, pending, &response);
    else
        discard(nic, pending);
}

static bool has_room_for(struct firmware *nic, uint32_t mailbox, const struct ptl_header *header,
                         bool needs_pending)
{
    const struct process *process = &nic->processes[mailbox];
    enum claim claim = ptl_is_response(header) ? CLAIM_RESPONSE : CLAIM_REQUEST;

    return (!needs_pending || pending_available(nic, claim)) &&
           (!process->open || process->accelerated || host_has_room(nic));
}

static void match(struct firmware *nic, uint32_t mailbox, const struct ptl_message *message,
                  struct pending *pending)
{
    struct process *process = &nic->processes[mailbox];

    nic->counters->messages_received++;
    nic->counters->bytes_received += ptl_payload_bytes(&message->header);
    if (process->open && process->accelerated)
        match_here(nic, &process->ni, message, pending);
    else if (process->open)
        host_ask(nic, mailbox, message, pending);
    else if (pending)
        discard(nic, pending);
}

/* Takes a message with no payload to follow. */
bool deliver_whole(struct firmware *nic, const struct ptl_message *message)
{
    uint32_t mailbox = nic_look_up(&nic->directory, message->header.target_pid);
    bool responds = ptl_expects_response(&message->header);

    if (!has_room_for(nic, mailbox, &message->header, responds))
        return false;
    match(nic, mailbox, message, responds ? pending_take(nic, mailbox, PENDING_MATCHING) : NULL);
    return true;
}

/* Takes the header of a long message, and puts it at the end of its stream's receive list. */
bool deliver_header(struct firmware *nic, struct inbound *in, const struct ptl_message *message,
                    uint32_t sequence)
{
    uint32_t mailbox = nic_look_up(&nic->directory, message->header.target_pid);

    if (!has_room_for(nic, mailbox, &message->header, true))
        return false;
    struct pending *pending = pending_take(nic, mailbox, PENDING_MATCHING);

    pending->sequence = sequence;
    pending->length = message->header.length;
    pending->is_awaiting_payload = true;
    list_append(&in->list, pending);
    match(nic, mailbox, message, pending);
    return true;
}

/* Acts on the kernel's answer to a header. */
void deliver_answer(struct firmware *nic, const struct nic_command *command)
{
    if (command->pending >= NIC_PENDINGS)
        return;
    struct pending *pending = &nic->sram.pendings[command->pending];

    if (pending->role != PENDING_MATCHING)
        return;
    if (command->operation == NIC_RECEIVE && !pending->orphan)
        proceed(nic, pending, &command->transfer);
    else if (command->operation == NIC_RESPOND && !pending->orphan && pending->length == 0)
        respond(nic, pending, &command->message);
    else
        discard(nic, pending);
}

/* Stores the part of a packet that the matched descriptor has room for. */
static void deposit(struct firmware *nic, struct pending *pending, const struct wire_packet *packet)
{
    struct ptl_buffer buffer = {pending->buffer.address + pending->received, pending->buffer.pages};

    pending->failed |= packet->header.spoiled;
    if (pending->orphan || pending->received >= pending->kept)
        return;
    uint32_t room = pending->kept - pending->received;
    uint32_t length = packet->header.length < room ? packet->header.length : room;

    pending->failed |= !ptl_write(host_memory(nic), buffer, packet->data, length);
}

static void end_first(struct firmware *nic, struct inbound *in)
{
    struct pending *pending = list_take(&in->list);

    pending->is_awaiting_payload = false;
    if (pending->role != PENDING_MATCHING)
        settle(nic, pending);
}

/* Takes a piece of the payload of the first message in a receive list. */
bool deliver_data(struct firmware *nic, struct inbound *in, const struct wire_packet *packet)
{
    struct pending *pending = in->list.first;

    if (!pending || wire_before(packet->header.sequence, pending->sequence))
        return true; /* it belongs to no message */
    if (pending->role == PENDING_MATCHING)
        return false;
    if (packet->header.length > pending->length - pending->received) {
        deliver_abandon(nic, in);
        return true;
    }
    deposit(nic, pending, packet);
    pending->received += packet->header.length;
    if (pending->received == pending->length)
        end_first(nic, in);
    return true;
}

/* Fails the first message in a receive list. */
void deliver_abandon(struct firmware *nic, struct inbound *in)
{
    in->list.first->failed = true;
    end_first(nic, in);
}
