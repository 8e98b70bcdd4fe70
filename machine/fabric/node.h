/* An emulated node's NIC: the firmware, joined to QEMU's ivshmem device and to the node's RAM. */
#ifndef MACHINE_FABRIC_NODE_H
#define MACHINE_FABRIC_NODE_H

#include "machine/fabric/network.h"

struct node_spec {
    int ram_fd;
    int device_fd;      /* a socket to the device in QEMU */
    uint64_t low_bytes; /* of the RAM, at address 0; the rest is at 4 GB */
};

/* Adds a node to the network, or ends the program with a message. */
void node_attach(struct network *network, uint32_t nid, const struct node_spec *spec);

#endif
