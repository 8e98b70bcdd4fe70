/* The service node's way in: a socket, which portals/user/service_link.h describes. */
#ifndef MACHINE_FABRIC_SERVICE_H
#define MACHINE_FABRIC_SERVICE_H

#include "machine/fabric/network.h"

/* Listens at `path`, for this user alone, or ends the program with a message. */
void service_listen(struct network *network, const struct model *model, const char *path);

/* Starts letting in those who connect. */
void service_open(void);

#endif
