/* As much of IPv4 as Portals needs: UDP without fragments, ARP, and an answer to ping. */
#ifndef QK_ETHERNET_IP_H
#define QK_ETHERNET_IP_H

#include "os/qk/ethernet/card.h"
#include "portals/ethernet/envelope.h"

#define IP_EVERYONE   UINT32_MAX
#define IP_NEIGHBOURS 256

struct ip {
    const struct card *card;
    uint8_t mac[MAC_BYTES];
    struct ip_setup setup; /* zeros until it is known */
    void (*take)(struct ethernet_address from, uint16_t port, const void *bytes, size_t size);
    struct neighbour {
        uint32_t address;
        uint8_t mac[MAC_BYTES];
    } neighbours[IP_NEIGHBOURS];
    bool is_jammed; /* the card has stopped sending, as it does without a cable */
};

/* Takes any bytes that came from the wire. A UDP datagram for this node goes on to `take`. */
void ip_receive(struct ip *ip, const uint8_t *frame, size_t size);

/* If the target's MAC address is not known, this asks for it, and the datagram is lost. */
void ip_send(struct ip *ip, uint16_t port, struct ethernet_address to, const void *bytes,
             size_t size);

/* Tells the network where the node's address now is. */
void ip_announce(struct ip *ip);

#endif
