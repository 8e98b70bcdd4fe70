/*
 * The bridge on the service node, as the system's own process has it. yod has an event loop, and
 * the exact clock must know when it is idle, so its NIC runs only while it is inside a Portals
 * call. Any other process is passed on to service_thread.c.
 */
#include "portals/user/service_nic.h"

#include <poll.h>

#define FAREWELL_NS (2 * NS_PER_S)

static struct service_nic *nic;
static bool holds_clock;

static void service_progress(void)
{
    service_nic_progress(nic);
}

static void service_sleep(uint32_t activity, int64_t timeout_ns)
{
    struct pollfd fabric = {.fd = nic->socket, .events = POLLIN};
    struct timespec time;

    if (ptl_activity() != activity)
        return;
    service_nic_report_idle(nic);
    ppoll(&fabric, 1, as_timespec(service_nic_until_due(nic, timeout_ns), &time), NULL);
}

static int service_watch(uint32_t activity, int *timeout_ms)
{
    int64_t limit = service_nic_until_due(nic, PTL_NO_LIMIT);

    (void)activity;
    if (!holds_clock && !ptl_has_unread_event())
        service_nic_report_idle(nic);
    *timeout_ms = limit < 0 ? -1 : (int)((limit + NS_PER_MS - 1) / NS_PER_MS);
    return nic->socket;
}

static int service_submit(const struct ptl_command *command)
{
    int result = ptl_post_to_mailbox(command);

    service_nic_run(nic);
    return result;
}

static int service_open(ptl_interface_t interface, ptl_pid_t pid)
{
    if (interface != PTL_IFACE_SYSTEM) {
        ptl_library.settings.bridge = &ptl_threaded_bridge;
        return ptl_threaded_bridge.open(interface, pid);
    }
    int result = service_nic_start(&nic, false);

    if (result != PTL_OK)
        return result;
    holds_clock = false;
    result = service_nic_open(nic, NIC_SYSTEM_MAILBOX, pid);
    if (result != PTL_OK)
        service_nic_free(nic);
    return result;
}

/* The NIC goes with the interface, so what was sent gets a little time to arrive. */
static void service_close(void)
{
    uint64_t deadline = ptl_host_now() + FAREWELL_NS;

    for (service_progress(); !firmware_is_quiet(nic->firmware) && ptl_host_now() < deadline;
         service_progress())
        service_sleep(ptl_activity(), NS_PER_MS);
    service_nic_free(nic);
}

const struct ptl_bridge ptl_service_bridge = {
    .open = service_open,
    .close = service_close,
    .submit = service_submit,
    .sleep = service_sleep,
    .progress = service_progress,
    .watch = service_watch,
};

static bool enter_service(void)
{
    if (ptl_enter(PTL_FAIL) != PTL_OK)
        return false;
    return ptl_library.settings.bridge == &ptl_service_bridge || ptl_leave(false);
}

void PtlHoldClock(bool hold)
{
    if (!enter_service())
        return;
    holds_clock = hold;
    ptl_leave(PTL_OK);
}

bool PtlReadClock(struct ptl_clock_reading *reading)
{
    return enter_service() && ptl_leave(service_nic_read_clock(nic, reading));
}
