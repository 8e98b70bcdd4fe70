/*
 * The socket between a service process and the fabric. The process runs a NIC of its own, so most
 * datagrams are wire packets; the few others are shorter than any packet, and known by their size.
 *
 * The exact clock stops whenever the fabric sends the greeting or a packet, and goes on when the
 * process says that it is idle. So the host's speed never shows in a simulated time.
 */
#ifndef PORTALS_USER_SERVICE_LINK_H
#define PORTALS_USER_SERVICE_LINK_H

#include <p3/system.h>

/* The number of a connected socket, with its greeting unread, that `cnw service` hands down. */
#define SERVICE_SOCKET_VARIABLE "CNW_FABRIC_FD"

/* The fabric's first datagram. */
struct service_greeting {
    uint32_t nid;
    uint32_t is_exact;
    uint64_t timeout_ns, payload_bytes; /* for the firmware's limits */
};

enum service_note_kind {
    SERVICE_IDLE = 1,   /* having dealt with `received` packets, the greeting counting as one */
    SERVICE_READ_CLOCK, /* the answer is a struct ptl_clock_reading */
};

/* From the process, by the exact clock only. */
struct service_note {
    uint32_t kind;
    uint32_t received;
};

#endif
