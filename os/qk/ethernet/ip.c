#include "os/qk/ethernet/ip.h"

#include <string.h>

#define TYPE_IP        0x0800
#define TYPE_ARP       0x0806
#define ARP_ETHERNET   1
#define ARP_QUESTION   1
#define ARP_ANSWER     2
#define PLAIN_IPV4     0x45 /* five words of header, and so no options */
#define DONT_FRAGMENT  0x4000
#define IS_FRAGMENT    0x3fff
#define HOPS           64
#define PROTOCOL_ICMP  1
#define PROTOCOL_UDP   17
#define ICMP_PING      8
#define ICMP_PONG      0
#define LONGEST_PACKET 1500
#define ROOM_TRIES     1000000 /* some milliseconds, in which a live link sends a frame */

/* The wire has the highest byte first. */
#define SWAP16(value) __builtin_bswap16(value)
#define SWAP32(value) __builtin_bswap32(value)

struct __attribute__((packed)) frame_header {
    uint8_t to[MAC_BYTES], from[MAC_BYTES];
    uint16_t type;
};

struct __attribute__((packed)) arp {
    uint16_t hardware, protocol;
    uint8_t hardware_bytes, protocol_bytes;
    uint16_t operation;
    uint8_t from_mac[MAC_BYTES];
    uint32_t from;
    uint8_t to_mac[MAC_BYTES];
    uint32_t to;
};

struct __attribute__((packed)) ip_header {
    uint8_t version, service;
    uint16_t bytes, number, fragment;
    uint8_t hops, protocol;
    uint16_t checksum;
    uint32_t from, to;
};

struct __attribute__((packed)) udp_header {
    uint16_t from, to, bytes;
    uint16_t checksum; /* 0 for none; what matters has a seal */
};

struct __attribute__((packed)) icmp_header {
    uint8_t type, code;
    uint16_t checksum;
};

static const uint8_t all_macs[MAC_BYTES] = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff};

/* 0 for bytes that hold their own right checksum. */
static uint16_t checksum(const void *start, size_t size)
{
    const uint8_t *bytes = start;
    uint32_t sum = 0;

    for (size_t i = 0; i < size; i++)
        sum += bytes[i] << (i % 2 * 8);
    while (sum > UINT16_MAX)
        sum = (sum & UINT16_MAX) + (sum >> 16);
    return ~sum;
}

/* Returns where a frame's contents go, or NULL if the card has no room. */
static void *begin_frame(struct ip *ip, const uint8_t *to, uint16_t type)
{
    struct frame_header *header = (void *)ip->card->claim();

    for (int tries = 0; !header && !ip->is_jammed && tries < ROOM_TRIES; tries++)
        header = (void *)ip->card->claim();
    ip->is_jammed = !header;
    if (!header)
        return NULL;
    memcpy(header->to, to, MAC_BYTES);
    memcpy(header->from, ip->mac, MAC_BYTES);
    header->type = SWAP16(type);
    return header + 1;
}

static void send_arp(struct ip *ip, uint16_t operation, const uint8_t *to_mac, uint32_t to)
{
    struct arp *arp = begin_frame(ip, to_mac, TYPE_ARP);

    if (!arp)
        return;
    *arp = (struct arp){
        .hardware = SWAP16(ARP_ETHERNET),
        .protocol = SWAP16(TYPE_IP),
        .hardware_bytes = MAC_BYTES,
        .protocol_bytes = sizeof to,
        .operation = SWAP16(operation),
        .from = SWAP32(ip->setup.address),
        .to = SWAP32(to),
    };
    memcpy(arp->from_mac, ip->mac, MAC_BYTES);
    if (operation == ARP_ANSWER)
        memcpy(arp->to_mac, to_mac, MAC_BYTES);
    ip->card->send(sizeof(struct frame_header) + sizeof *arp);
}

void ip_announce(struct ip *ip)
{
    send_arp(ip, ARP_QUESTION, all_macs, ip->setup.address);
}

/* An address's entry, or else a free one, or else one to give up. */
static struct neighbour *place_of(struct ip *ip, uint32_t address)
{
    for (uint32_t i = 0; i < IP_NEIGHBOURS; i++) {
        struct neighbour *place = &ip->neighbours[(address + i) % IP_NEIGHBOURS];

        if (place->address == address || !place->address)
            return place;
    }
    return &ip->neighbours[address % IP_NEIGHBOURS];
}

static void receive_arp(struct ip *ip, const struct arp *arp)
{
    uint32_t from = SWAP32(arp->from);
    struct neighbour *neighbour = place_of(ip, from);
    bool is_for_us = SWAP32(arp->to) == ip->setup.address;

    if (arp->hardware != SWAP16(ARP_ETHERNET) || arp->protocol != SWAP16(TYPE_IP))
        return;
    if (from && (is_for_us || neighbour->address == from)) {
        neighbour->address = from;
        memcpy(neighbour->mac, arp->from_mac, MAC_BYTES);
    }
    if (is_for_us && arp->operation == SWAP16(ARP_QUESTION))
        send_arp(ip, ARP_ANSWER, arp->from_mac, from);
}

/* Returns where a packet's contents go, or NULL. */
static void *begin_packet(struct ip *ip, const uint8_t *to_mac, uint32_t to, uint8_t protocol,
                          size_t size)
{
    struct ip_header *header = begin_frame(ip, to_mac, TYPE_IP);

    if (!header)
        return NULL;
    *header = (struct ip_header){
        .version = PLAIN_IPV4,
        .bytes = SWAP16(sizeof *header + size),
        .fragment = SWAP16(DONT_FRAGMENT),
        .hops = HOPS,
        .protocol = protocol,
        .from = SWAP32(ip->setup.address),
        .to = SWAP32(to),
    };
    header->checksum = checksum(header, sizeof *header);
    return header + 1;
}

static void send_packet(const struct ip *ip, size_t size)
{
    ip->card->send(sizeof(struct frame_header) + sizeof(struct ip_header) + size);
}

static const uint8_t *mac_towards(struct ip *ip, uint32_t address)
{
    bool is_near = !ip->setup.router || !((address ^ ip->setup.address) & ip->setup.mask);
    uint32_t next = is_near ? address : ip->setup.router;

    if (address == IP_EVERYONE)
        return all_macs;
    const struct neighbour *neighbour = place_of(ip, next);

    if (neighbour->address == next)
        return neighbour->mac;
    send_arp(ip, ARP_QUESTION, all_macs, next);
    return NULL;
}

void ip_send(struct ip *ip, uint16_t port, struct ethernet_address to, const void *bytes,
             size_t size)
{
    const uint8_t *mac = mac_towards(ip, to.ip);
    size_t udp_bytes = sizeof(struct udp_header) + size;
    struct udp_header *udp = mac ? begin_packet(ip, mac, to.ip, PROTOCOL_UDP, udp_bytes) : NULL;

    if (!udp)
        return;
    *udp = (struct udp_header){SWAP16(port), SWAP16(to.port), SWAP16(udp_bytes), 0};
    memcpy(udp + 1, bytes, size);
    send_packet(ip, udp_bytes);
}

static void answer_ping(struct ip *ip, const uint8_t *mac, uint32_t from,
                        const struct icmp_header *ping, size_t size)
{
    if (size < sizeof *ping || ping->type != ICMP_PING || checksum(ping, size))
        return;
    struct icmp_header *pong = begin_packet(ip, mac, from, PROTOCOL_ICMP, size);

    if (!pong)
        return;
    memcpy(pong, ping, size);
    *pong = (struct icmp_header){.type = ICMP_PONG};
    pong->checksum = checksum(pong, size);
    send_packet(ip, size);
}

static void receive_udp(const struct ip *ip, uint32_t from, const struct udp_header *udp,
                        size_t size)
{
    if (size >= sizeof *udp && SWAP16(udp->bytes) == size)
        ip->take((struct ethernet_address){.ip = from, .port = SWAP16(udp->from)}, SWAP16(udp->to),
                 udp + 1, size - sizeof *udp);
}

/* Until the node has an address, anything may be the offer of one. */
static void receive_packet(struct ip *ip, const uint8_t *mac, const struct ip_header *header,
                           size_t room)
{
    size_t bytes = SWAP16(header->bytes);

    if (header->version != PLAIN_IPV4 || bytes < sizeof *header || bytes > room ||
        bytes > LONGEST_PACKET || (SWAP16(header->fragment) & IS_FRAGMENT) ||
        checksum(header, sizeof *header) ||
        (ip->setup.address && SWAP32(header->to) != ip->setup.address))
        return;
    const void *contents = header + 1;

    if (header->protocol == PROTOCOL_UDP)
        receive_udp(ip, SWAP32(header->from), contents, bytes - sizeof *header);
    else if (header->protocol == PROTOCOL_ICMP && ip->setup.address)
        answer_ping(ip, mac, SWAP32(header->from), contents, bytes - sizeof *header);
}

void ip_receive(struct ip *ip, const uint8_t *frame, size_t size)
{
    const struct frame_header *header = (const void *)frame;

    if (size < sizeof *header)
        return;
    size -= sizeof *header;
    if (header->type == SWAP16(TYPE_ARP) && size >= sizeof(struct arp) && ip->setup.address)
        receive_arp(ip, (const void *)(header + 1));
    else if (header->type == SWAP16(TYPE_IP) && size >= sizeof(struct ip_header))
        receive_packet(ip, header->from, (const void *)(header + 1), size);
}
