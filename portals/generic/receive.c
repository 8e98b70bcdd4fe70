/* The NIC's interrupt: matching what has arrived, and ending what the NIC has moved. */
#include "portals/generic/steps.h"

enum nic_operation generic_match(struct generic_client *client, const struct ptl_message *message,
                                 struct ptl_transfer *transfer, struct ptl_message *response)
{
    enum nic_operation answer = NIC_DISCARD;

    generic_lock(&client->lock);
    if (ptl_accept(&client->ni, &message->header, transfer)) {
        if (!ptl_is_short(transfer))
            answer = NIC_RECEIVE;
        else if (ptl_serve_short(&client->ni, KERNEL_MEMORY, message, transfer, response))
            answer = NIC_RESPOND;
    }
    generic_unlock(&client->lock);
    return answer;
}

void generic_finish(struct generic_client *client, const struct ptl_transfer *transfer, bool failed)
{
    generic_lock(&client->lock);
    ptl_finish(&client->ni, transfer, failed);
    generic_unlock(&client->lock);
}

void generic_deliver(struct generic_client *client, const struct ptl_message *message)
{
    struct ptl_transfer transfer;
    struct ptl_message response;

    generic_match(client, message, &transfer, &response);
    generic_wake(client);
}

static void handle_header(struct generic_nic *nic, struct generic_client *client,
                          const struct nic_event *event)
{
    enum nic_operation answer = NIC_DISCARD;
    struct ptl_transfer transfer;
    struct ptl_message response;

    if (client)
        answer = generic_match(client, &event->message, &transfer, &response);
    if (event->pending == NIC_NO_PENDING)
        return;
    struct nic_command *command = generic_next_control(nic);

    command->pending = event->pending;
    if (answer == NIC_RECEIVE)
        command->transfer = transfer;
    else if (answer == NIC_RESPOND)
        command->message = response;
    nic_post(control(nic), command, answer);
}

static PTL_NEVER_INLINE void handle_any_event(struct generic_nic *nic,
                                              const struct nic_event *event)
{
    struct generic_client *client = nic->places[event->mailbox].client;
    uint32_t activity = client ? client->ni.activity : 0;

    if (event->kind == NIC_EVENT_HEADER)
        handle_header(nic, client, event);
    else if (client && event->kind != NIC_EVENT_WAKE)
        generic_finish(client, &event->transfer, event->failed);
    if (!client)
        return;
    if (event->kind == NIC_EVENT_SENT &&
        event->transfer.header.target_nid == client->ni.config.id.nid)
        __atomic_sub_fetch(&client->looping, 1, __ATOMIC_RELEASE);
    if (client->accelerated || client->ni.activity != activity)
        generic_wake(client);
}

/* As in generic_request, a short put that wants no answer gets a copy of the whole path. */
static PTL_NEVER_INLINE __attribute__((flatten)) void
take_short_put(struct generic_client *client, const struct ptl_message *message)
{
    struct ptl_header header = message->header;
    struct ptl_transfer transfer;
    struct ptl_message none;

    header.kind = PTL_MESSAGE_PUT;
    header.wants_ack = false;
    generic_lock(&client->lock);
    bool is_taken = ptl_accept(&client->ni, &header, &transfer);

    if (is_taken)
        ptl_serve_short(&client->ni, KERNEL_MEMORY, message, &transfer, &none);
    generic_unlock(&client->lock);
    if (is_taken)
        generic_wake(client);
}

static void handle_event(struct generic_nic *nic, const struct nic_event *event)
{
    struct generic_client *client = nic->places[event->mailbox].client;

    if (client && event->kind == NIC_EVENT_HEADER && event->pending == NIC_NO_PENDING &&
        event->message.header.kind == PTL_MESSAGE_PUT)
        take_short_put(client, &event->message);
    else
        handle_any_event(nic, event);
}

/* The caller holds the NIC's lock. */
inline void generic_handle_events(struct generic_nic *nic)
{
    struct nic_status *status = &nic->memory->status;

    for (;;) {
        const struct nic_event *event = &nic->host->events[nic->consumed % NIC_EVENTS];

        if (__atomic_load_n(&event->sequence, __ATOMIC_ACQUIRE) != nic->consumed + 1)
            break;
        handle_event(nic, event);
        nic->consumed++;
    }
    /* The NIC sets its flag and then reads the count, so one of us sees the other. */
    __atomic_store_n(&status->events_consumed, nic->consumed, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&status->events_wanted, __ATOMIC_SEQ_CST) || !nic_is_drained(control(nic)))
        ring(nic);
}

void generic_interrupt(struct generic_nic *nic)
{
    generic_lock(&nic->lock);
    generic_handle_events(nic);
    generic_unlock(&nic->lock);
}
