/*
 * An arriving message's way into its process. This is where the two modes part: for an accelerated
 * process the firmware matches, and for a generic one it asks the kernel and waits.
 */
#include "portals/firmware/state.h"

/* Ends a put or reply whose payload has all come, or never will. */
static void finish_receive(struct firmware *nic, struct pending *pending)
{
    host_complete(nic, pending);
    if (pending->transfer.owes_ack && !pending->failed && !pending->orphan)
        transmit_enqueue(nic, pending, PENDING_ACK);
    else
        pending_free(nic, pending);
}

/* Goes on with a get or a long message once it has matched. */
static void proceed(struct firmware *nic, struct pending *pending)
{
    if (pending->header.kind == PTL_MESSAGE_GET) {
        transmit_enqueue(nic, pending, PENDING_REPLY);
        return;
    }
    pending->role = PENDING_RECEIVE;
    if (!pending->inbound)
        finish_receive(nic, pending); /* its sender was lost while the kernel matched it */
}

static void discard(struct firmware *nic, struct pending *pending)
{
    if (pending->inbound)
        pending->inbound->pending = NULL;
    pending_free(nic, pending);
}

static void match_here(struct firmware *nic, struct ptl_ni *ni, const struct ptl_message *message,
                       struct pending *pending)
{
    const struct ptl_header *header = &message->header;
    struct ptl_transfer transfer;

    if (!ptl_accept(ni, header, &transfer)) {
        if (pending)
            discard(nic, pending);
        return;
    }
    if (pending)
        pending->transfer = transfer;
    if (pending && (header->kind == PTL_MESSAGE_GET || !ptl_is_inline(header))) {
        proceed(nic, pending);
        return;
    }
    bool failed = !host_write(nic, transfer.buffer, 0, message->payload, transfer.length);
    if (pending) {
        pending->failed = failed;
        finish_receive(nic, pending);
    } else {
        ptl_finish(ni, &transfer, failed);
    }
}

/* A message needs a pending if a payload follows it or a response may go back. */
static bool needs_pending(const struct ptl_header *header)
{
    return !ptl_is_inline(header) || header->kind == PTL_MESSAGE_GET ||
           (header->kind == PTL_MESSAGE_PUT && header->wants_ack);
}

static bool has_room_for(struct firmware *nic, const struct process *process,
                         const struct ptl_header *header)
{
    enum claim claim = header->kind == PTL_MESSAGE_REPLY ? CLAIM_RESPONSE : CLAIM_REQUEST;

    return (!needs_pending(header) || pending_available(nic, claim)) &&
           (process->accelerated || host_has_room(nic));
}

/* Begins a message on a stream that is between messages. Returns false if it must wait. */
bool deliver_message(struct firmware *nic, struct inbound *inbound,
                     const struct ptl_message *message)
{
    const struct ptl_header *header = &message->header;
    uint32_t pid = header->target_pid;
    struct process *process = pid < NIC_MAILBOXES ? &nic->processes[pid] : NULL;
    bool is_wanted = process && process->open;
    struct pending *pending = NULL;

    if (is_wanted && !has_room_for(nic, process, header))
        return false;
    inbound->received = 0;
    inbound->awaited = ptl_is_inline(header) ? 0 : header->length;
    if (!is_wanted)
        return true;

    if (needs_pending(header)) {
        pending = pending_take(nic, pid, PENDING_MATCHING);
        pending->header = *header;
        if (inbound->awaited) {
            inbound->pending = pending;
            pending->inbound = inbound;
        }
    }
    if (process->accelerated)
        match_here(nic, &process->ni, message, pending);
    else
        host_ask(nic, message, pending);
    return true;
}

/* Acts on the kernel's answer to a header. */
void deliver_answer(struct firmware *nic, const struct nic_command *command)
{
    if (command->pending >= PENDINGS || nic->pendings[command->pending].role != PENDING_MATCHING)
        return;
    struct pending *pending = &nic->pendings[command->pending];

    if (command->operation == NIC_DISCARD || pending->orphan) {
        discard(nic, pending);
        return;
    }
    struct ptl_header header = pending->header;
    pending->transfer = command->transfer;
    pending->header = header;
    if (command->operation == NIC_ACKNOWLEDGE && !pending->inbound)
        transmit_enqueue(nic, pending, PENDING_ACK);
    else
        proceed(nic, pending);
}

/* Stores the part of a packet that the matched descriptor has room for. */
static void deposit(struct firmware *nic, struct pending *pending, uint32_t offset,
                    const struct wire_packet *packet)
{
    pending->failed |= packet->header.spoiled;
    if (pending->orphan || offset >= pending->transfer.length)
        return;
    uint32_t room = pending->transfer.length - offset;
    uint32_t length = packet->header.length < room ? packet->header.length : room;

    pending->failed |= !host_write(nic, pending->transfer.buffer, offset, packet->data, length);
}

static void end_message(struct firmware *nic, struct inbound *inbound)
{
    struct pending *pending = inbound->pending;

    inbound->pending = NULL;
    inbound->awaited = 0;
    if (!pending)
        return;
    pending->inbound = NULL;
    if (pending->role == PENDING_RECEIVE)
        finish_receive(nic, pending);
}

/* Takes a piece of the current message's payload. Returns false if it must wait. */
bool deliver_data(struct firmware *nic, struct inbound *inbound, const struct wire_packet *packet)
{
    struct pending *pending = inbound->pending;
    uint32_t length = packet->header.length;

    if (pending && pending->role == PENDING_MATCHING)
        return false;
    if (length > inbound->awaited) {
        deliver_abandon(nic, inbound);
        return true;
    }
    if (pending)
        deposit(nic, pending, inbound->received, packet);
    inbound->received += length;
    inbound->awaited -= length;
    if (inbound->awaited == 0)
        end_message(nic, inbound);
    return true;
}

/* Fails the message that a stream is in the middle of, if any. */
void deliver_abandon(struct firmware *nic, struct inbound *inbound)
{
    if (inbound->pending)
        inbound->pending->failed = true;
    end_message(nic, inbound);
}
