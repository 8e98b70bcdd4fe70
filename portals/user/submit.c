/* The way of every command to the core. */
#include "portals/user/library.h"

#define MAILBOX_RETRY_NS 50000 /* no event announces room in the mailbox */

int ptl_post_to_mailbox(const struct ptl_command *command)
{
    return ptl_post_part(command, sizeof *command);
}

static void wait_for_nic(uint32_t activity, int64_t timeout_ns)
{
    ptl_wait(activity, timeout_ns);
    if (ptl_library.settings.bridge->progress)
        ptl_library.settings.bridge->progress();
}

static __attribute__((noinline)) int submit_when_there_is_room(const struct ptl_command *command)
{
    int result;

    do
        wait_for_nic(ptl_activity(), MAILBOX_RETRY_NS);
    while ((result = ptl_library.settings.bridge->submit(command)) == PTL_MAILBOX_FULL);
    return result;
}

static int submit(const struct ptl_command *command)
{
    int result = ptl_library.settings.bridge->submit(command);

    return result == PTL_MAILBOX_FULL ? submit_when_there_is_room(command) : result;
}

static __attribute__((noinline)) int submit_and_wait(const struct ptl_command *command)
{
    uint32_t count = ptl_library.mailbox->result_count;
    int result;

    submit(command);
    for (;;) {
        uint32_t activity = ptl_activity();

        if (nic_read_result(ptl_library.mailbox, count, &result))
            return result;
        wait_for_nic(activity, PTL_NO_LIMIT);
    }
}

/* A kernel gives the result at once. The NIC gives one only if the command asks for it. */
int ptl_submit(const struct ptl_command *command)
{
    return ptl_library.mailbox && command->wants_result ? submit_and_wait(command)
                                                        : submit(command);
}

int ptl_sync(void)
{
    if (ptl_library.mailbox && nic_is_drained(ptl_library.mailbox))
        return PTL_OK;
    return ptl_submit(&(struct ptl_command){.operation = PTL_OP_SYNC, .wants_result = true});
}
