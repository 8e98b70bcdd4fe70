/* A generic process's commands, which its kernel runs on the process's own core. */
#include "portals/generic/steps.h"

static int send(struct generic_client *client, const struct ptl_command *request)
{
    struct nic_command *command = nic_next_command(client->mailbox);
    struct ptl_transfer transfer;

    if (!command)
        return PTL_MAILBOX_FULL;
    int result = ptl_start(&client->ni, request, &transfer);
    if (result != PTL_OK)
        return result;
    if (request->request.target.nid == client->ni.config.id.nid)
        __atomic_add_fetch(&client->looping, 1, __ATOMIC_RELAXED);
    if (ptl_is_inline(&transfer.header)) {
        ptl_send_short(&client->ni, KERNEL_MEMORY, request, &transfer, &command->message);
        nic_post(client->mailbox, command, NIC_SEND_INLINE);
    } else {
        command->transfer = transfer;
        nic_post(client->mailbox, command, NIC_SEND);
    }
    return PTL_OK;
}

int generic_submit(struct generic_nic *nic, struct generic_client *client,
                   const struct ptl_command *command, const struct ptl_region *region)
{
    bool is_request = ptl_is_request(command);
    int result;

    if (is_request && command->request.target.nid == client->ni.config.id.nid &&
        generic_send_locally(nic, client, command, &result))
        return result;
    if (command->operation == PTL_OP_SYNC && !nic_is_drained(client->mailbox))
        return PTL_MAILBOX_FULL;
    generic_lock(&client->lock);
    result = is_request ? send(client, command) : ptl_execute(&client->ni, command, region);
    generic_unlock(&client->lock);
    if (is_request && result == PTL_OK)
        ring(nic);
    return result;
}
