/* Bringing up the Ethernet card of a node that has no emulated NIC. */
#ifndef MACHINE_LINUX_DAEMON_ETHERNET_H
#define MACHINE_LINUX_DAEMON_ETHERNET_H

/* Takes the card and the address as the QK does, from cnw_mac and cnw_address or DHCP. */
void start_ethernet(void);

#endif
