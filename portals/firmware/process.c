/* The commands in a process's mailbox: its kernel's sends, or its own calls of the core. */
#include "portals/core/short.h"
#include "portals/firmware/state.h"

static void send_long(struct firmware *nic, uint32_t mailbox, const struct ptl_transfer *transfer)
{
    struct pending *pending = pending_take(nic, mailbox, PENDING_SEND);
    struct nic_upper_pending *upper = upper_of(nic, pending);

    upper->message.header = transfer->header;
    upper->transfer = *transfer;
    pending->buffer = transfer->buffer;
    transmit_enqueue(nic, pending, NIC_EVENT_SENT);
}

/* Its transfer has ended already, so a completion is only a receipt. */
static void send_short(struct firmware *nic, uint32_t mailbox, const struct ptl_message *message,
                       bool wants_receipt)
{
    struct pending *pending = pending_take(nic, mailbox, PENDING_SEND);
    struct nic_upper_pending *upper = upper_of(nic, pending);

    upper->message = *message;
    if (wants_receipt)
        upper->transfer = (struct ptl_transfer){.header = message->header};
    transmit_enqueue(nic, pending, wants_receipt ? NIC_EVENT_SENT : 0);
}

static bool run_generic(struct firmware *nic, uint32_t mailbox, const struct nic_command *command)
{
    const struct ptl_header *header = &command->message.header;

    if (command->operation != (ptl_is_inline(header) ? NIC_SEND_INLINE : NIC_SEND) ||
        header->kind < PTL_MESSAGE_PUT || header->kind > PTL_MESSAGE_SWAP)
        return true;
    if (!pending_available_to(nic, mailbox) || !host_has_room(nic))
        return false;
    if (command->operation == NIC_SEND)
        send_long(nic, mailbox, &command->transfer);
    else
        send_short(nic, mailbox, &command->message, header->target_nid == nic->platform.nid);
    return true;
}

static int start_request(struct firmware *nic, uint32_t mailbox, const struct ptl_command *command)
{
    struct ptl_ni *ni = &nic->processes[mailbox].ni;
    struct ptl_transfer transfer;
    struct ptl_message message = {0};
    int result = ptl_start(ni, command, &transfer);

    if (result != PTL_OK)
        return result;
    if (!ptl_is_inline(&transfer.header))
        send_long(nic, mailbox, &transfer);
    else if (ptl_send_short(ni, host_memory(nic), command, &transfer, &message))
        send_short(nic, mailbox, &message, false);
    return PTL_OK;
}

static struct ptl_region look_up(struct firmware *nic, const struct process *process,
                                 const struct ptl_command *command)
{
    uint64_t start, length;
    enum ptl_memory_use use = ptl_command_memory(command, &start, &length);

    if (use == PTL_USES_NOTHING)
        return (struct ptl_region){0};
    struct ptl_region region = ptl_translate(process->address_map, start, length);
    if (use == PTL_USES_QUEUE && region.valid)
        region.pointer = host_reach(nic, region.buffer.address, length);
    return region;
}

/* A bad command that wants no result shows in the process's own count of drops. */
static bool run_accelerated(struct firmware *nic, uint32_t mailbox,
                            const struct nic_command *command)
{
    struct process *process = &nic->processes[mailbox];
    const struct ptl_command *portals = &command->portals;
    int result;

    if (command->operation != NIC_PORTALS) {
        result = PTL_FAIL;
    } else if (!ptl_is_request(portals)) {
        struct ptl_region region = look_up(nic, process, portals);
        result = ptl_execute(&process->ni, portals, &region);
    } else if (pending_available_to(nic, mailbox)) {
        result = start_request(nic, mailbox, portals);
    } else {
        return false;
    }
    if (portals->wants_result) {
        mailbox_answer(nic, mailbox, result);
        ptl_note_activity(&process->ni);
    } else if (result != PTL_OK) {
        ptl_count_drop(&process->ni, 0);
    }
    return true;
}

bool process_run(struct firmware *nic, uint32_t mailbox, const struct nic_command *command)
{
    return (nic->processes[mailbox].accelerated ? run_accelerated : run_generic)(nic, mailbox,
                                                                                 command);
}
