/*
 * A wall-clock node's second life. Once the fabric has reported a node down, the supervisor may
 * send a datagram of one byte, its nid, with two descriptors: new RAM, and a socket to a new
 * device.
 */
#ifndef MACHINE_FABRIC_REBOOT_H
#define MACHINE_FABRIC_REBOOT_H

#include "machine/fabric/network.h"

void reboot_listen(struct network *network, int socket_fd);

#endif
