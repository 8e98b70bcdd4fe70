/*
 * The service node's way in. A process that connects runs a NIC of its own, so the socket carries
 * plain wire packets, one to a datagram, after a first datagram that holds the process's nid.
 */
#ifndef MACHINE_FABRIC_SERVICE_H
#define MACHINE_FABRIC_SERVICE_H

#include "machine/fabric/network.h"

/* Listens at `path`, for this user alone, or ends the program with a message. */
void service_listen(struct network *network, const char *path);

#endif
