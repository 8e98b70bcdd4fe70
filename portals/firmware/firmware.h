/*
 * The NIC's firmware: a state machine between its host's mailboxes and the wire. It is
 * freestanding, allocates nothing, and runs only when called, so the same code serves in the
 * fabric, in a service node's process and in a test.
 */
#ifndef PORTALS_FIRMWARE_FIRMWARE_H
#define PORTALS_FIRMWARE_FIRMWARE_H

#include "portals/firmware/counters.h"
#include "portals/firmware/nic.h"
#include "portals/firmware/wire.h"

#include <p3/system.h>

#define FIRMWARE_IDLE UINT64_MAX

/* What the NIC's work takes, in nanoseconds. By the wall clock all are 0. */
struct firmware_costs {
    uint64_t doorbell;      /* from the host's issuing a command until the NIC can see it */
    uint64_t command;       /* one that sends nothing */
    uint64_t send, receive; /* each message */
    uint64_t entry;         /* each match entry walked */
};

/* Each is the usual figure if it is 0, and is kept within what can work. */
struct firmware_limits {
    uint64_t pool;       /* pendings, and held packets; there are twice as many sources, and one */
    uint64_t timeout_ns; /* before a packet is first sent again */
    uint64_t payload_bytes; /* of a packet that it sends */
};

/* What the firmware runs on. None of the functions may call back into it. */
struct firmware_platform {
    uint32_t nid;
    uint32_t epoch;
    struct nic_memory *memory; /* zeroed */
    void *context;

    /* A pointer to a range of the host's memory, or NULL if it is not all RAM. */
    void *(*host_memory)(void *context, uint64_t physical, uint64_t length);
    void (*interrupt)(void *context);
    void (*transmit)(void *context, const struct wire_packet *packet);

    struct firmware_costs costs;
    struct firmware_limits limits;
    struct firmware_counters *counters; /* zeroed; NULL if no one will read them */
};

struct firmware;

/* The caller provides this many bytes, zeroed, to firmware_start. */
size_t firmware_bytes(void);

void firmware_start(struct firmware *nic, const struct firmware_platform *platform);

/* Books the work on the next packet to be received, and returns when to call firmware_receive. */
uint64_t firmware_admit(struct firmware *nic, const struct wire_packet *packet, uint64_t now);

/* Takes bytes from the wire. Call firmware_run after a batch of these. */
void firmware_receive(struct firmware *nic, const struct wire_packet *packet, size_t size);

/* Gives up on a peer, or with PTL_NID_ANY on all, and tells the system process. */
void firmware_lose_peer(struct firmware *nic, uint32_t nid, enum nic_loss reason);

/*
 * Does all that can be done at the time `now`, in nanoseconds. Returns when to call again if no
 * doorbell or packet comes first, or FIRMWARE_IDLE. Where there are costs, that is the time of the
 * host's cycle counter.
 */
uint64_t firmware_run(struct firmware *nic, uint64_t now);

/* Whether no message is under way, in or out, and no peer is owed anything. */
bool firmware_is_quiet(const struct firmware *nic);

#endif
