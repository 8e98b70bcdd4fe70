/*
 * Messages between generic clients of one node, which the sender's core matches and copies with no
 * NIC and no interrupt. It holds one client's lock at a time, and none while it copies.
 */
#include "portals/generic/steps.h"

static void copy(const struct ptl_transfer *to, const struct ptl_transfer *from)
{
    struct ptl_buffer target = to->buffer, source = from->buffer;

    for (uint32_t left = to->length, piece; left; left -= piece) {
        piece = left;
        const void *bytes = ptl_front(KERNEL_MEMORY, &source, &piece);
        void *place = ptl_front(KERNEL_MEMORY, &target, &piece);

        if (!bytes || !place)
            return;
        if ((uintptr_t)place - (uintptr_t)bytes + piece < 2 * (uintptr_t)piece)
            ptl_copy_short(place, bytes, piece); /* they overlap, which memcpy does not allow */
        else
            __builtin_memcpy(place, bytes, piece);
        source.address += piece;
        target.address += piece;
    }
}

/* Gives the initiator an acknowledgement or a reply. A long reply's bytes are those of `served`. */
static void respond(struct generic_client *initiator, const struct generic_client *target,
                    struct ptl_message *response, const struct ptl_transfer *served)
{
    struct ptl_transfer reply;
    struct ptl_message none;

    response->header.uid = target->ni.config.uid;
    response->header.jid = target->ni.config.jid;
    if (generic_match(initiator, response, &reply, &none) == NIC_RECEIVE) {
        copy(&reply, served);
        generic_finish(initiator, &reply, false);
    }
}

/* A request that is all in its message, though its reply may be long. */
static void send_short(struct generic_client *initiator, struct generic_client *target,
                       const struct ptl_message *message)
{
    struct ptl_transfer served;
    struct ptl_message response;
    enum nic_operation answer = generic_match(target, message, &served, &response);

    if (answer == NIC_RECEIVE)
        response.header = ptl_response(&served);
    if (answer != NIC_DISCARD)
        respond(initiator, target, &response, &served);
    if (answer == NIC_RECEIVE)
        generic_finish(target, &served, false);
}

static void put_long(struct generic_client *initiator, struct generic_client *target,
                     const struct ptl_transfer *sent)
{
    struct ptl_message message = {.header = sent->header};
    struct ptl_transfer served;
    bool is_taken = generic_match(target, &message, &served, NULL) == NIC_RECEIVE;

    if (is_taken)
        copy(&served, sent);
    generic_finish(initiator, sent, false);
    if (!is_taken)
        return;
    generic_finish(target, &served, false);
    if (served.owes_ack) {
        message.header = ptl_response(&served);
        respond(initiator, target, &message, &served);
    }
}

static int send(struct generic_client *initiator, struct generic_client *target,
                const struct ptl_command *command)
{
    struct ptl_transfer sent;
    struct ptl_message message;

    generic_lock(&initiator->lock);
    int result = ptl_start(&initiator->ni, command, &sent);
    bool is_short = result == PTL_OK && ptl_is_inline(&sent.header);

    if (is_short)
        ptl_send_short(&initiator->ni, KERNEL_MEMORY, command, &sent, &message);
    generic_unlock(&initiator->lock);
    if (result != PTL_OK)
        return result;
    if (is_short)
        send_short(initiator, target, &message);
    else
        put_long(initiator, target, &sent);
    generic_wake(target);
    return PTL_OK;
}

/* While an earlier request to this node is with the NIC, a copy could overtake it. */
bool generic_send_locally(struct generic_nic *nic, struct generic_client *client,
                          const struct ptl_command *command, int *result)
{
    const struct ptl_request *request = &command->request;

    if (request->length > GENERIC_LONGEST_COPY || request->target.pid > PTL_MAX_PID ||
        __atomic_load_n(&client->looping, __ATOMIC_ACQUIRE))
        return false;
    struct generic_place *place = &nic->places[nic_look_up(&nic->directory, request->target.pid)];

    __atomic_add_fetch(&place->visitors, 1, __ATOMIC_SEQ_CST); /* generic_close waits for these */
    struct generic_client *target = __atomic_load_n(&place->client, __ATOMIC_SEQ_CST);
    bool is_direct =
        target && !target->accelerated && target->ni.config.id.pid == request->target.pid;

    if (is_direct) {
        *result = send(client, target, command);
        nic->memory->status.copies[client->number] += *result == PTL_OK;
    }
    __atomic_sub_fetch(&place->visitors, 1, __ATOMIC_RELEASE);
    return is_direct;
}
