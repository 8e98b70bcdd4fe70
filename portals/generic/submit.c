/* A generic process's commands, which its kernel runs on the process's own core. */
#include "portals/generic/steps.h"

/* After a copy of a process's command, so that the compiler may not go back to the original. */
static inline void barrier_for_compiler(void)
{
    __asm__ volatile("" : : : "memory");
}

static inline int send_by_nic(struct generic_client *client, const struct ptl_command *request)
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

static inline int send_and_ring(struct generic_nic *nic, struct generic_client *client,
                                const struct ptl_command *request)
{
    generic_lock(&client->lock);
    int result = send_by_nic(client, request);

    generic_unlock(&client->lock);
    if (result == PTL_OK)
        ring(nic);
    return result;
}

static PTL_NEVER_INLINE int send_any(struct generic_nic *nic, struct generic_client *client,
                                     const struct ptl_command *given)
{
    struct ptl_command command = *given;
    int result;

    barrier_for_compiler();
    if (!ptl_is_request(&command))
        return PTL_FAIL;
    if (command.request.target.nid == client->ni.config.id.nid &&
        generic_send_locally(nic, client, &command, &result))
        return result;
    return send_and_ring(nic, client, &command);
}

/* A short put to another node gets a copy of the whole path, with all that is known of it built in.
 */
__attribute__((flatten)) int generic_request(struct generic_nic *nic, struct generic_client *client,
                                             const struct ptl_command *given)
{
    struct ptl_command put = {.operation = PTL_OP_PUT, .request = given->request};

    barrier_for_compiler();
    if (given->operation != PTL_OP_PUT || put.request.length > PTL_INLINE_BYTES ||
        put.request.target.nid == client->ni.config.id.nid)
        return send_any(nic, client, given);
    return send_and_ring(nic, client, &put);
}

int generic_submit(struct generic_nic *nic, struct generic_client *client,
                   const struct ptl_command *command, const struct ptl_region *region)
{
    if (ptl_is_request(command))
        return generic_request(nic, client, command);
    if (command->operation == PTL_OP_SYNC && !nic_is_drained(client->mailbox))
        return PTL_MAILBOX_FULL;
    generic_lock(&client->lock);
    int result = ptl_execute(&client->ni, command, region);

    generic_unlock(&client->lock);
    return result;
}
