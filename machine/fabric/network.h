/*
 * The network between the NICs, as a discrete-event simulation: packets wait in order of arrival
 * until the caller's clock reaches them. By the wall clock they arrive as they are sent.
 */
#ifndef MACHINE_FABRIC_NETWORK_H
#define MACHINE_FABRIC_NETWORK_H

#include "portals/firmware/firmware.h"

/* A packet on its way, allocated only as long as it is. */
struct parcel {
    struct parcel *next;
    uint64_t arrival;
    _Alignas(8) uint8_t bytes[];
};

struct parcel_queue {
    struct parcel *first, *last;
};

static inline const struct wire_packet *parcel_packet(const struct parcel *parcel)
{
    return (const struct wire_packet *)parcel->bytes;
}

/* Adds a copy of a packet, behind all that arrive no later. */
void parcel_add(struct parcel_queue *queue, const struct wire_packet *packet, uint64_t arrival);

/* Frees the first parcel of a queue that has one. */
void parcel_drop(struct parcel_queue *queue);

/* Where a NIC meets the network. Nodes and service processes each begin with one of these. */
struct port {
    struct port *next;
    struct network *network;
    uint32_t nid;
    enum nic_loss lost; /* 0 while it is alive */
    uint64_t deadline;  /* when `run` is next due */
    void (*receive)(struct port *port, const struct wire_packet *packet);
    uint64_t (*run)(struct port *port, uint64_t now);
};

struct network {
    struct port *ports;
    struct parcel_queue in_flight;
    uint64_t now;
};

void network_attach(struct network *network, struct port *port);
void network_detach(struct port *port);

/* Marks a port dead, and tells every other. */
void network_lose(struct port *port, enum nic_loss reason);

void network_send(struct network *network, const struct wire_packet *packet);

/* Has the port run in the next step. */
static inline void network_prod(struct port *port)
{
    port->deadline = 0;
}

/* Delivers the packets and runs the ports that are due. Returns the time of the next event. */
uint64_t network_step(struct network *network, uint64_t now);

#endif
