/*
 * A node's end of envelope.h: it answers the gateway, keeps the roster, and carries wire packets.
 * It is freestanding and has no timer, and serves the QK, Linux, and the fabric on a cluster's
 * host.
 */
#ifndef PORTALS_ETHERNET_STATION_H
#define PORTALS_ETHERNET_STATION_H

#include "portals/ethernet/envelope.h"

#define STATION_NO_NID 0xffffffff

/* None of the functions may call back into the station. */
struct station_platform {
    struct machine_key key;
    uint64_t seed; /* differs from boot to boot */
    void *context;
    void (*send)(void *context, struct ethernet_address to, const void *bytes, size_t size);
    void (*deliver)(void *context, const struct wire_packet *packet, size_t size);
    void (*describe)(void *context, struct node_report *report); /* which is zeroed */
};

struct station {
    struct station_platform platform;
    uint32_t nid; /* from the first gateway, for good */
    uint64_t life, next_life, count;
    struct correspondent gateway, members[ETHERNET_MOST_NODES];
    uint64_t last_call, lease_end;
    uint32_t news;
    uint64_t unsound, stale; /* datagrams that it has refused */
    struct datagram out;
};

/* `station` is zeroed. */
void station_start(struct station *station, const struct station_platform *platform);

/* Takes whatever has come to the node's port. `now` is in nanoseconds. */
void station_receive(struct station *station, struct ethernet_address from,
                     const struct datagram *datagram, size_t size, uint64_t now);

/* Sends a packet, of at most ETHERNET_PAYLOAD_BYTES, to another node or a service process. */
void station_send(struct station *station, const struct wire_packet *packet);

/* Tells the gateway, once and unasked, how the node is. */
void station_report(struct station *station);

#endif
