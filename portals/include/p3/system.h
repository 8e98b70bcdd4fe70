/* What Portals offers the system's own programs: yod, the PCT and the Linux node's daemon. */
#ifndef P3_SYSTEM_H
#define P3_SYSTEM_H

#include <p3/base.h>

/* The system gives out the pids in this range. A process may ask for any other. */
#define NIC_FIRST_PID 0x7000
#define NIC_LAST_PID  0x70ff

/* The sender of what a node's kernel or NIC makes up itself. */
#define NIC_KERNEL_PID NIC_FIRST_PID

/* The process that manages a node; also yod, which has a nid to itself. */
#define NIC_SYSTEM_PID (NIC_FIRST_PID + 1)

/* A rank, by its place among its node's ranks, on either kernel. The next pid is its runtime's. */
#define NIC_RANK_PID(place) (NIC_FIRST_PID + 2 + 2 * (place))

/* What yod gives PtlNIInit to be a system process. On a compute node only the kernel says who is.
 */
#define PTL_IFACE_SYSTEM 3

/* Messages cross between jobs only to or from this one. Events carry the sender's true job id. */
#define NIC_SYSTEM_JID 0

/*
 * When a peer is lost, a node's system process gets a put of no bytes here, from the peer's nid and
 * NIC_KERNEL_PID, with an enum nic_loss as its header data. It can come more than once. Whatever
 * was on its way to or from that peer ends with PTL_NI_FAIL; replies still awaited never come.
 */
#define NIC_OBITUARY_PORTAL 0

enum nic_loss {
    NIC_LOST_GONE = 1, /* the node's emulator, or the service process, has ended */
    NIC_LOST_PANIC,    /* its kernel has panicked */
    NIC_LOST_FABRIC,   /* from PTL_NID_ANY: the fabric itself has ended, or is a new one */
    NIC_LOST_STALLED,  /* its emulator stopped keeping up with the exact clock */
};

/*
 * The exact clock stands still while a service process works, and goes on when the process waits
 * in a Portals call or calls PtlPollFd with no event unread. While this is set, it does not go on
 * even then. It has no effect by the wall clock, or on any interface but PTL_IFACE_SYSTEM.
 */
void PtlHoldClock(bool hold);

struct ptl_clock_reading {
    uint64_t now_ns;
    uint64_t paused_ns; /* that all cores together have given up to the pause rule */
};

/* For yod, which opens PTL_IFACE_SYSTEM. Returns false by the wall clock, or if the fabric is gone.
 */
bool PtlReadClock(struct ptl_clock_reading *reading);

#endif
