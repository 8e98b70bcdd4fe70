/*
 * The network between the NICs, as a discrete-event simulation whose clock is passed in. A packet
 * crosses its sender's link, the torus and its target's link, and then waits for the target's NIC.
 * By the wall clock none of that takes any time.
 */
#ifndef MACHINE_FABRIC_NETWORK_H
#define MACHINE_FABRIC_NETWORK_H

#include "machine/fabric/torus.h"

struct port;

struct port_operations {
    /* Optional: when a packet whose turn comes `now` will have been dealt with. */
    int64_t (*admit)(struct port *port, const struct wire_packet *packet, int64_t now);
    void (*receive)(struct port *port, const struct wire_packet *packet, size_t size);
    int64_t (*run)(struct port *port, int64_t now); /* optional; returns when to run again */
};

/* Where a NIC meets the network. Nodes and service processes each begin with one of these. */
struct port {
    struct port *next;
    struct network *network;
    const struct port_operations *operations;
    uint32_t nid;
    bool is_on_torus;
    enum nic_loss lost; /* 0 while it is alive */
    struct link outwards, inwards;
    int64_t receive_ns;        /* the least that `admit` adds for a message */
    struct parcel_queue inbox; /* arrived; the first has the time at which the NIC takes it */
    int64_t deadline;          /* when `run` is next due */
    int64_t next_use;          /* see network_foresee */
};

struct network {
    struct port *ports;
    struct port *uplink; /* if there is one, it takes what is for no other port */
    struct torus torus;
    struct parcel_heap in_flight;
    int64_t now;
    struct fault_switch faults;

    /* For the exact clock. */
    bool is_exact;
    int64_t frontier;  /* no node has run beyond this, so news from outside can be dated to it */
    int64_t paused_ns; /* given up to the pause rule by all cores */
    int holders;       /* service processes that the clock waits for */
    int services;
};

void network_attach(struct network *network, struct port *port);
void network_detach(struct port *port);

/* NULL if no port has that nid. */
struct port *network_find(const struct network *network, uint32_t nid);

/* Marks a port dead, and tells every other. The reason may be WIRE_LOST_QUIETLY. */
void network_lose(struct port *port, enum nic_loss reason);

/* Brings a dead port back, with nothing of its past. The others forgot it when it was lost. */
void network_revive(struct port *port);

/* This is where the fault switch acts, so it never touches the network's own WIRE_LOST. */
void network_send(struct port *port, const struct wire_packet *packet, int64_t time);

/* Takes a packet from beyond the uplink, where it has met its fate already. */
void network_inject(struct network *network, const struct wire_packet *packet);

static inline bool is_from_system_process(const struct wire_packet *packet)
{
    return packet->header.kind == WIRE_MESSAGE &&
           packet->header.length >= sizeof packet->message.header &&
           packet->message.header.source_pid == NIC_SYSTEM_PID;
}

/* Has the port run in the next step. */
static inline void network_prod(struct port *port)
{
    port->deadline = port->network->now;
}

/* When a port's NIC next has something to do, as far as is already settled. */
int64_t port_next_event(const struct port *port);

int64_t network_next_event(const struct network *network);

/* Sets each port's `next_use`: nothing now in the network gives its NIC work before that. */
void network_foresee(struct network *network);

/* Moves on the packets that are due by `now`, which touches no node. Returns whether any was. */
bool network_move(struct network *network, int64_t now);

/* Runs the ports that are due, with the packets that they are due to take. */
void network_serve(struct network *network);

#endif
