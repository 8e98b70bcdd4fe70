/* Choosing the node's Ethernet card, and giving it an address. Only while booting. */
#ifndef QK_ETHERNET_LINK_H
#define QK_ETHERNET_LINK_H

#include "os/qk/ethernet/ip.h"

/* The card that cnw_mac names, or else the first that has a driver. NULL if there is none. */
struct ip *link_find(void);

/* Takes cnw_address, or else waits for DHCP. Returns false, having said why, if it cannot. */
bool link_start(struct ip *ip);

#endif
