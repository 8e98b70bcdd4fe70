/*
 * The NIC in software: the firmware, on a node's own cores, with a station for its wire. It is the
 * same source in the QK and in Linux, which give it a UDP port, a lock and a timer.
 */
#ifndef PORTALS_ETHERNET_SOFT_NIC_H
#define PORTALS_ETHERNET_SOFT_NIC_H

#include "portals/ethernet/station.h"
#include "portals/firmware/firmware.h"

#define SOFT_NIC_LOOP (2 * WIRE_STREAMS * WIRE_WINDOW) /* full windows, and what answers them */

struct soft_nic_setup {
    struct machine_key key;
    uint64_t seed, image;
    uint32_t cores;
    bool is_guest;
    struct nic_memory *memory; /* zeroed */
    struct firmware *firmware; /* firmware_bytes, zeroed */
    void *(*host_memory)(void *nic, uint64_t physical, uint64_t length);
    void (*send)(void *nic, struct ethernet_address to, const void *bytes, size_t size);
};

struct soft_nic {
    struct soft_nic_setup setup;
    struct station station;
    struct firmware_counters counters;
    bool is_started;      /* a gateway has given it a nid, so generic_start may follow */
    bool wants_interrupt; /* for the kernel to clear, and then to call generic_interrupt */
    uint32_t reported_health;
    const char *last_words;      /* for the gateway, if the kernel panics */
    uint32_t looped, loop_taken; /* packets from this node to itself */
    struct wire_packet loop[SOFT_NIC_LOOP];
};

/* `nic` is zeroed. It then waits for a gateway's call. */
void soft_nic_start(struct soft_nic *nic, const struct soft_nic_setup *setup);

/* Takes a datagram that has come to the node's port. Call soft_nic_run after a batch of these. */
void soft_nic_receive(struct soft_nic *nic, struct ethernet_address from, const void *bytes,
                      size_t size, uint64_t now);

/* As firmware_run. This is also the doorbell. */
uint64_t soft_nic_run(struct soft_nic *nic, uint64_t now);

#endif
