/* The kernel's side of the NIC: opening mailboxes, sending, and matching on an interrupt. */
#include "portals/generic/generic.h"

static void ring(struct generic_nic *nic)
{
    *nic->doorbell = NIC_DOORBELL_VALUE;
}

static struct nic_mailbox *control(struct generic_nic *nic)
{
    return &nic->memory->mailboxes[NIC_CONTROL_MAILBOX];
}

/* Control commands need nothing that can run out, so the NIC always gets to them. */
static void drain_control(struct generic_nic *nic)
{
    ring(nic);
    while (!nic_is_drained(control(nic)))
        generic_relax();
}

static struct nic_command *next_control_command(struct generic_nic *nic)
{
    if (!nic_next_command(control(nic)))
        drain_control(nic);
    return nic_next_command(control(nic));
}

/* Returns the kernel's address of a buffer's first byte, and cuts `length` to what is contiguous.
 */
static void *buffer_memory(struct ptl_buffer buffer, uint32_t *length)
{
    uint32_t within = buffer.address % PTL_PAGE_BYTES;
    const uint64_t *page;

    if (!buffer.pages)
        return generic_memory(buffer.address);
    if (*length > PTL_PAGE_BYTES - within)
        *length = PTL_PAGE_BYTES - within;
    page = generic_memory(ptl_buffer_page_entry(buffer));
    return generic_memory(*page + within);
}

enum direction {
    INTO_PAYLOAD,
    OUT_OF_PAYLOAD
};

static void copy_inline(const struct ptl_transfer *transfer, uint8_t *payload,
                        enum direction direction)
{
    struct ptl_buffer buffer = transfer->buffer;
    uint32_t left = transfer->length;

    while (left) {
        uint32_t piece = left;
        void *memory = buffer_memory(buffer, &piece);

        if (direction == INTO_PAYLOAD)
            __builtin_memcpy(payload, memory, piece);
        else
            __builtin_memcpy(memory, payload, piece);
        payload += piece;
        buffer.address += piece;
        left -= piece;
    }
}

bool generic_start(struct generic_nic *nic, uint64_t events_physical)
{
    struct nic_command *command;

    if (nic->memory->status.magic != NIC_MAGIC)
        return false;
    generic_lock_init(&nic->lock);
    command = next_control_command(nic);
    command->events = events_physical;
    nic_post(control(nic), command, NIC_START);
    ring(nic);
    return true;
}

void generic_set_health(struct generic_nic *nic, enum nic_health health)
{
    __atomic_store_n(&nic->memory->status.health, health, __ATOMIC_RELEASE);
    ring(nic);
}

static int send(struct generic_client *client, const struct ptl_command *request)
{
    struct nic_command *command = nic_next_command(client->mailbox);
    struct ptl_transfer transfer;
    int result;

    if (!command)
        return PTL_MAILBOX_FULL;
    result = ptl_start(&client->ni, request, &transfer);
    if (result != PTL_OK)
        return result;
    if (!ptl_is_inline(&transfer.header)) {
        command->transfer = transfer;
        nic_post(client->mailbox, command, NIC_SEND);
        return PTL_OK;
    }
    command->message.header = transfer.header;
    copy_inline(&transfer, command->message.payload, INTO_PAYLOAD);
    nic_post(client->mailbox, command, NIC_SEND_INLINE);
    ptl_finish(&client->ni, &transfer, false);
    return PTL_OK;
}

int generic_submit(struct generic_nic *nic, struct generic_client *client,
                   const struct ptl_command *command, const struct ptl_region *region)
{
    bool is_request = ptl_is_request(command);
    int result;

    generic_lock(&client->lock);
    result = is_request ? send(client, command) : ptl_execute(&client->ni, command, region);
    generic_unlock(&client->lock);
    if (is_request && result == PTL_OK)
        ring(nic);
    return result;
}

/* Matches a message, finishing it at once if it is all here. Returns what the NIC must still do. */
static enum nic_operation match(struct generic_client *client, const struct ptl_message *message,
                                struct ptl_transfer *transfer)
{
    const struct ptl_header *header = &message->header;
    enum nic_operation answer = NIC_DISCARD;

    generic_lock(&client->lock);
    if (ptl_accept(&client->ni, header, transfer)) {
        answer = NIC_RECEIVE;
        if (header->kind != PTL_MESSAGE_GET && ptl_is_inline(header)) {
            copy_inline(transfer, (uint8_t *)message->payload, OUT_OF_PAYLOAD);
            ptl_finish(&client->ni, transfer, false);
            answer = transfer->owes_ack ? NIC_ACKNOWLEDGE : NIC_DISCARD;
        }
    }
    generic_unlock(&client->lock);
    return answer;
}

void generic_deliver(struct generic_client *client, const struct ptl_message *message)
{
    struct ptl_transfer transfer;

    match(client, message, &transfer);
    generic_wake(client);
}

static void handle_header(struct generic_nic *nic, struct generic_client *client,
                          const struct nic_event *event)
{
    struct ptl_transfer transfer;
    enum nic_operation answer = client ? match(client, &event->message, &transfer) : NIC_DISCARD;
    struct nic_command *command;

    if (event->pending == NIC_NO_PENDING)
        return;
    command = next_control_command(nic);
    command->pending = event->pending;
    if (answer != NIC_DISCARD)
        command->transfer = transfer;
    nic_post(control(nic), command, answer);
}

static void handle_event(struct generic_nic *nic, const struct nic_event *event)
{
    struct generic_client *client = nic->clients[event->pid];
    uint32_t activity = client ? client->ni.activity : 0;

    if (event->kind == NIC_EVENT_HEADER) {
        handle_header(nic, client, event);
    } else if (client && event->kind != NIC_EVENT_WAKE) {
        generic_lock(&client->lock);
        ptl_finish(&client->ni, &event->transfer, event->kind == NIC_EVENT_FAILED);
        generic_unlock(&client->lock);
    }
    if (client && (client->accelerated || client->ni.activity != activity))
        generic_wake(client);
}

static void handle_events(struct generic_nic *nic)
{
    struct nic_status *status = &nic->memory->status;

    for (;;) {
        const struct nic_event *event = &nic->events[nic->consumed % NIC_EVENTS];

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
    handle_events(nic);
    generic_unlock(&nic->lock);
}

static void open_mailbox(struct generic_nic *nic, const struct ptl_ni_config *config,
                         const struct nic_open *offload)
{
    struct nic_command *command = next_control_command(nic);

    command->open = offload ? *offload : (struct nic_open){0};
    command->open.pid = config->id.pid;
    command->open.uid = config->uid;
    command->open.jid = config->jid;
    command->open.capacity = offload ? config->capacity : 0;
    nic_post(control(nic), command, NIC_OPEN);
    drain_control(nic);
}

bool generic_open(struct generic_nic *nic, struct generic_client *client,
                  const struct ptl_ni_config *config, const struct nic_open *offload)
{
    ptl_pid_t pid = config->id.pid;
    bool is_free;

    if (pid == NIC_CONTROL_MAILBOX || pid >= NIC_MAILBOXES)
        return false;
    generic_lock(&nic->lock);
    is_free = !nic->clients[pid];
    if (is_free) {
        generic_lock_init(&client->lock);
        ptl_ni_open(&client->ni, config);
        client->mailbox = &nic->memory->mailboxes[pid];
        client->accelerated = offload != NULL;
        nic->clients[pid] = client;
        open_mailbox(nic, config, offload);
    }
    generic_unlock(&nic->lock);
    return is_free;
}

void generic_close(struct generic_nic *nic, struct generic_client *client)
{
    ptl_pid_t pid = client->ni.config.id.pid;
    struct nic_command *command;

    generic_lock(&nic->lock);
    nic->clients[pid] = NULL;
    command = next_control_command(nic);
    command->open.pid = pid;
    nic_post(control(nic), command, NIC_CLOSE);
    drain_control(nic);
    handle_events(nic); /* so that none of this client's reaches the next owner of its pid */
    generic_unlock(&nic->lock);
    ptl_ni_close(&client->ni);
}
