/* How a node on Ethernet learns its address: from its command line, or by DHCP. */
#ifndef OS_LIB_DHCP_H
#define OS_LIB_DHCP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define DHCP_SERVER_PORT 67
#define DHCP_CLIENT_PORT 68
#define DHCP_RETRY_MS    1000
#define MAC_BYTES        6

/* In the processor's order of bytes. */
struct ip_setup {
    uint32_t address, mask, router;
};

/* Reads such as 10.0.0.5/24, or with a router 10.0.0.5/24,10.0.0.1. A space or a NUL ends it. */
bool ip_setup_read(const char *text, struct ip_setup *setup);

/* Reads such as 52:54:00:12:34:56. */
bool mac_read(const char *text, uint8_t mac[MAC_BYTES]);

struct __attribute__((packed)) dhcp_message {
    uint8_t operation, hardware, hardware_bytes, hops;
    uint32_t exchange;
    uint16_t seconds, flags;
    uint32_t client, offered, next_server, relay;
    uint8_t mac[16];
    char names[192];
    uint32_t magic;
    uint8_t options[64];
};

/* Begin with a MAC address and any number for the exchange. The lease is never renewed. */
struct dhcp {
    uint8_t mac[MAC_BYTES];
    uint32_t exchange;
    uint32_t server, offer; /* that it is about to accept, if any */
    bool is_bound;
    struct ip_setup setup;
};

/* What to broadcast now, and again every DHCP_RETRY_MS. An offer is asked for only once. */
struct dhcp_message dhcp_speak(struct dhcp *dhcp);

/* Takes what came to DHCP_CLIENT_PORT. Returns whether it was news. */
bool dhcp_hear(struct dhcp *dhcp, const void *bytes, size_t size);

#endif
