/* A fabric's UDP socket, as the gateway of nodes elsewhere or as the station of its own node. */
#ifndef MACHINE_FABRIC_ETHERNET_H
#define MACHINE_FABRIC_ETHERNET_H

#include "machine/fabric/node.h"
#include "portals/ethernet/envelope.h"

struct ethernet {
    int socket_fd; /* bound already */
    struct machine_key key;
    uint64_t image; /* that the nodes run */
    uint64_t heartbeat_ms;
};

/* ethernet.c. Those that can fail end the program with a message. */
void ethernet_read_key(struct ethernet *ethernet, int fd);
struct ethernet_address ethernet_parse_address(const char *text); /* such as 10.0.0.1:7033 */
uint64_t ethernet_random(void);
void ethernet_send(int socket_fd, struct ethernet_address to, const void *bytes, size_t size);

/* Passes on a batch of the datagrams that wait. */
void ethernet_drain(int socket_fd, void (*take)(struct ethernet_address from,
                                                const struct datagram *datagram, size_t size));

/*
 * gateway.c. Besides what main.c tells of, it prints "node N booting CORES guest|metal" when one
 * enrols, "node N says TEXT" after a panic, and "node N stale", "taken" or "misplaced" when one
 * cannot.
 */
void gateway_add(struct network *network, uint32_t nid, struct ethernet_address address);
void gateway_start(const struct ethernet *ethernet);
int64_t gateway_run(int64_t now); /* returns when to run again */
void gateway_stop(void);

/* uplink.c. All that is not for the fabric's one node goes to the rest of the machine. */
void uplink_start(const struct ethernet *ethernet, struct node *node, uint32_t cores);
void uplink_run(void);
void uplink_stop(void);

#endif
