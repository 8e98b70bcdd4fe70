/* The bridge on CNW: a trap to the QK for each command in GP, and a store to the mailbox in AP. */
#include "portals/user/library.h"
#include "portals/user/qk_calls.h"

#include <errno.h>

static enum qk_portals_role role(void)
{
    return ptl_library.settings.is_runtime ? QK_ROLE_RUNTIME : QK_ROLE_PROGRAM;
}

static int qk_open(ptl_interface_t interface, ptl_pid_t pid)
{
    struct qk_portals_open open = {
        .shared = (uint64_t)ptl_library.shared,
        .capacity = ptl_library.settings.capacity,
        .id.pid = pid,
    };
    long error = qk_call(QK_PORTALS_OPEN, role(), (long)&open, 0, 0);

    (void)interface;
    if (error)
        return error == -EADDRNOTAVAIL ? PTL_PID_INVALID : PTL_NO_SPACE;
    ptl_library.id = open.id;
    ptl_library.uid = open.uid;
    ptl_library.jid = open.jid;
    ptl_library.mailbox = (struct nic_mailbox *)open.mailbox;
    ptl_library.address_map = (const struct ptl_address_map *)open.address_map;
    ptl_library.doorbell = (volatile uint32_t *)open.doorbell;
    return PTL_OK;
}

static void qk_close(void)
{
    qk_call(QK_PORTALS_CLOSE, role(), 0, 0, 0);
}

static int qk_submit(const struct ptl_command *command)
{
    if (ptl_library.mailbox)
        return ptl_post_to_mailbox(command);
    long result = qk_call(QK_PORTALS_SUBMIT, role(), (long)command, 0, 0);

    return result < 0 ? PTL_FAIL : (int)result;
}

static void qk_sleep(uint32_t activity, int64_t timeout_ns)
{
    struct nic_mailbox *mailbox = ptl_library.mailbox;

    if (mailbox)
        __atomic_store_n(&mailbox->sleeping, 1, __ATOMIC_SEQ_CST);
    qk_call(QK_WAIT, (long)&ptl_library.shared->activity, activity, timeout_ns, 0);
    if (mailbox)
        __atomic_store_n(&mailbox->sleeping, 0, __ATOMIC_RELAXED);
}

const struct ptl_bridge ptl_qk_bridge = {
    .open = qk_open,
    .close = qk_close,
    .submit = qk_submit,
    .sleep = qk_sleep,
};
