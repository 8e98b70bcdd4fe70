/*
 * Portals over Ethernet: the UDP datagrams between a machine's nodes and its gateway, which is the
 * fabric on the service node. Nodes send each other wire packets directly, and reach the service
 * node through the gateway. docs/ethernet.md tells the whole story.
 *
 *    gateway                          node
 *     ENVELOPE_CALL, to no life   ->
 *                                 <-   ENVELOPE_ANSWER: STANDING_FREE, and a life that it offers
 *     ENVELOPE_CALL, to that life ->   takes its nid and the roster
 *                                 <-   ENVELOPE_ANSWER: STANDING_ENROLLED
 *
 * A life is a number that nobody has used before. Every datagram is sealed with the machine's key,
 * names its target's life and is counted, so one that was overheard is no use a second time.
 */
#ifndef PORTALS_ETHERNET_ENVELOPE_H
#define PORTALS_ETHERNET_ENVELOPE_H

#include "portals/firmware/counters.h"
#include "portals/firmware/wire.h"

#define ETHERNET_PORT           7033 /* at which a node listens */
#define ETHERNET_MOST_NODES     64
#define ETHERNET_DATAGRAM_BYTES 1472 /* what a frame of 1500 leaves */
#define ETHERNET_PAYLOAD_BYTES  1400 /* and what that leaves of a wire packet */
#define ETHERNET_KEY_DIGITS     32

#define ENVELOPE_VERSION 1
#define ENVELOPE_GATEWAY 0xffffffff /* in place of a nid */

enum envelope_kind {
    ENVELOPE_PACKET = 1,
    ENVELOPE_CALL,
    ENVELOPE_ANSWER,
    ENVELOPE_GREETING, /* to a new member, so that no message has to wait for ARP */
};

/* In the processor's order of bytes. */
struct ethernet_address {
    uint32_t ip;
    uint16_t port, unused;
};

struct envelope {
    uint64_t seal; /* SipHash-2-4 of the rest of the datagram */
    uint16_t version, kind;
    uint32_t source;
    uint64_t source_life, target_life;
    uint64_t count; /* rises with each that the source sends */
};

/* All that a node should know. The gateway repeats it until it is answered. */
struct roll_call {
    uint32_t nid;
    uint32_t lease_ms; /* for which the node refuses other gateways; 0 also ends any job */
    uint32_t news;     /* rises with each obituary, which the next two are */
    uint32_t lost_nid, lost_reason;
    uint32_t unused;
    struct roster_entry {
        uint64_t life; /* 0 while the node is absent */
        struct ethernet_address address;
    } roster[ETHERNET_MOST_NODES];
};

enum standing {
    STANDING_ENROLLED = 1,
    STANDING_FREE,
    STANDING_TAKEN,     /* by another gateway */
    STANDING_MISPLACED, /* it has had another nid since it booted */
};

struct node_report {
    uint64_t image; /* what `cnw image` called the system that it runs */
    uint32_t cores;
    uint8_t is_guest; /* of a hypervisor or an emulator, so that its times are only indicative */
    uint8_t is_ready;
    uint16_t loss;   /* an enum nic_loss, once it is dead */
    uint64_t copies; /* see struct nic_status */
    struct firmware_counters counters;
    char last_words[128];
};

struct roll_answer {
    uint64_t call; /* the count of the call that it answers */
    uint16_t nid;  /* that the call was for */
    uint16_t standing;
    uint32_t news; /* the last that it has heard */
    struct node_report report;
};

struct datagram {
    struct envelope envelope;
    union {
        uint8_t bytes[ETHERNET_DATAGRAM_BYTES - sizeof(struct envelope)];
        struct wire_header packet;
        struct roll_call call;
        struct roll_answer answer;
    };
};

_Static_assert(sizeof(struct datagram) == ETHERNET_DATAGRAM_BYTES &&
                   sizeof(struct envelope) + sizeof(struct wire_header) + ETHERNET_PAYLOAD_BYTES ==
                       ETHERNET_DATAGRAM_BYTES,
               "a full packet fills a frame");

struct machine_key {
    uint64_t halves[2];
};

uint64_t key_hash(const struct machine_key *key, const void *bytes, size_t length);

/* Reads a word of 16 hexadecimal digits. Returns false if there are fewer. */
bool read_hexadecimal(const char *text, uint64_t *word);

/* Reads the first ETHERNET_KEY_DIGITS of a text, likewise. */
bool key_read(const char *text, struct machine_key *key);

/* Finishes a datagram with so many bytes after its envelope. Returns its size. */
size_t envelope_seal(const struct machine_key *key, struct datagram *datagram, size_t body_bytes);

/* Whether a holder of the key sealed these bytes, and they are as many as their kind has. */
bool envelope_is_sound(const struct machine_key *key, const struct datagram *datagram, size_t size);

static inline const struct wire_packet *datagram_packet(const struct datagram *datagram)
{
    return (const struct wire_packet *)datagram->bytes;
}

/* The other end of a conversation, as far as it is known. */
struct correspondent {
    uint64_t life;
    uint64_t seen; /* the count of its last datagram */
    struct ethernet_address address;
};

/* Whether a sound datagram is from that life, and later than all before. If so, it is noted. */
static inline bool correspondent_admits(struct correspondent *from, const struct envelope *envelope)
{
    if (!from->life || envelope->source_life != from->life || envelope->count <= from->seen)
        return false;
    from->seen = envelope->count;
    return true;
}

#endif
