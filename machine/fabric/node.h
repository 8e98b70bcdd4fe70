/* An emulated node's NIC: the firmware, joined to the node's RAM and to a device in its QEMU. */
#ifndef MACHINE_FABRIC_NODE_H
#define MACHINE_FABRIC_NODE_H

#include "machine/fabric/network.h"
#include "machine/fabric/watch.h"

struct node_spec {
    int ram_fd;
    int device_fd;      /* a socket to the device in QEMU */
    uint64_t low_bytes; /* of the RAM, at address 0; the rest is at 4 GB */
    struct model model;
};

/* Each clock has its own kind of device, which begins with this. */
struct node {
    struct port port;
    struct firmware *firmware;
    struct firmware_platform platform;
    int memory_fd;
    uint8_t *ram;
    uint64_t low_bytes, high_bytes;
    int64_t clock_ahead; /* how far its own clock is ahead of the network's */
    struct watch device; /* its descriptor is -1 once QEMU has gone */
    bool is_ready;
};

/* These end the program with a message if they fail. The firmware starts with node_start. */
void node_attach(struct node *node, struct network *network, uint32_t nid,
                 const struct node_spec *spec, void (*interrupt)(void *node));
int make_shared_memory(const char *name, size_t bytes);
void *map_shared_memory(int fd, size_t bytes);

void node_start(struct node *node);

/* Sends the device some bytes and descriptors. If QEMU is gone, that will soon be noticed. */
void node_tell_device(const struct node *node, const void *bytes, size_t length, const int *fds,
                      size_t fd_count);

/* Tells the supervisor. */
void node_announce(uint32_t nid, const char *state);

/* Marks the node dead. */
void node_lose(struct node *node, enum nic_loss reason);

/* Gives a node whose device has gone new RAM, a new device and a blank NIC, ready for node_start.
 */
void node_renew(struct node *node, int ram_fd, int device_fd);

/* The wall clock's device, in ivshmem.c. */
void ivshmem_attach(struct network *network, uint32_t nid, const struct node_spec *spec);
void ivshmem_renew(struct node *node, int ram_fd, int device_fd);

#endif
