/*
 * The service node has no NIC, so a process there runs the firmware itself, with its own memory for
 * the host's and a socket to the fabric for the wire. Nothing here locks: one caller at a time.
 */
#ifndef PORTALS_USER_SERVICE_NIC_H
#define PORTALS_USER_SERVICE_NIC_H

#include "portals/firmware/firmware.h"
#include "portals/user/library.h"
#include "portals/user/service_link.h"

#include <time.h>

#pragma GCC visibility push(hidden)

#define NS_PER_MS 1000000
#define NS_PER_S  1000000000LL

struct service_nic {
    struct nic_memory memory;
    struct nic_host host;
    struct ptl_address_map address_map;
    struct firmware *firmware;
    uint32_t nid;
    uint32_t mailbox; /* that is open; NIC_CONTROL_MAILBOX if none is */
    void *tables, *segments;
    int socket;        /* -1 once the fabric is gone */
    uint64_t deadline; /* when the firmware must next run, or FIRMWARE_IDLE */
    bool is_exact;
    uint32_t received, received_when_idle; /* packets; the second as last told to the fabric */
    bool awaits_reading;
    struct ptl_clock_reading reading;
};

/* The bridge of every service process but the system's own, in service_thread.c. */
extern const struct ptl_bridge ptl_threaded_bridge;

/*
 * Joins the fabric, and returns a Portals result. With `takes_reserved`, it is under the nid that
 * `cnw service` has reserved for the process, if there is one.
 */
int service_nic_start(struct service_nic **made, bool takes_reserved);
void service_nic_free(struct service_nic *nic);

/* These two do a kernel's part for the library's interface. The first returns a Portals result. */
int service_nic_open(struct service_nic *nic, uint32_t mailbox, ptl_pid_t pid);
void service_nic_close(struct service_nic *nic);

/* Runs the firmware; the second, after giving it what has come from the fabric. */
void service_nic_run(struct service_nic *nic);
void service_nic_progress(struct service_nic *nic);

/* Shortens a time-out, which may be PTL_NO_LIMIT, to the firmware's next deadline. */
int64_t service_nic_until_due(const struct service_nic *nic, int64_t timeout_ns);

/* Lets the exact clock go on, which has stood still since the last packet was sent here. */
void service_nic_report_idle(struct service_nic *nic);

/* Returns false by the wall clock, or if the fabric is gone. */
bool service_nic_read_clock(struct service_nic *nic, struct ptl_clock_reading *reading);

/* A time-out as ppoll and futex take it: `time`, filled in, or NULL for PTL_NO_LIMIT. */
static inline struct timespec *as_timespec(int64_t timeout_ns, struct timespec *time)
{
    *time = (struct timespec){timeout_ns / NS_PER_S, timeout_ns % NS_PER_S};
    return timeout_ns < 0 ? NULL : time;
}

#pragma GCC visibility pop

#endif
