/* Inside the firmware: all of its memory, and the steps that its files share. */
#ifndef PORTALS_FIRMWARE_STATE_H
#define PORTALS_FIRMWARE_STATE_H

#include "portals/core/address_map.h"
#include "portals/firmware/firmware.h"

#define PENDINGS       256
#define SOURCES        1024
#define SOURCE_BUCKETS 256
#define HELD_PACKETS   128
#define LOSSES         64

/*
 * Work may take a pending only while more than this many are free. What is further along has the
 * better claim and waits for nothing behind it, so running out can never deadlock.
 */
enum claim {
    CLAIM_RESPONSE = 0,
    CLAIM_REQUEST = PENDINGS / 8,
    CLAIM_SEND = PENDINGS / 4,
};

enum pending_role {
    PENDING_FREE,
    PENDING_SEND_INLINE, /* sending `message` */
    PENDING_SEND,        /* sending `transfer` */
    PENDING_MATCHING,    /* awaiting the kernel's answer to a header */
    PENDING_RECEIVE,     /* depositing the payload of `transfer` */
    PENDING_REPLY,       /* sending the reply to the get in `transfer` */
    PENDING_ACK,         /* sending the ack of the put in `transfer` */
};

/* A message that the NIC is working on. */
struct pending {
    union {
        struct ptl_header header;
        struct ptl_message message;
        struct ptl_transfer transfer;
    };
    struct pending *next;
    struct inbound *inbound; /* the stream that is bringing its payload, if one is */
    uint32_t first_sequence, packets;
    uint32_t uid, jid; /* of its process */
    uint8_t pid;
    uint8_t role;
    bool failed;
    bool orphan; /* its process has closed, so its buffer is out of bounds */
};

/* A stream to a peer. Packets are made afresh from the pendings each time that they are sent. */
struct outbound {
    struct pending *first, *last;
    uint32_t acknowledged, sent, assigned; /* sequence numbers, in rising order */
    uint32_t timeouts;                     /* in a row */
    uint64_t deadline;                     /* for an acknowledgement; 0 if not set */
};

struct held_packet {
    struct held_packet *next;
    struct wire_packet packet;
};

/* A stream from a peer. Packets that cannot be dealt with yet are held, in order. */
struct inbound {
    struct held_packet *first, *last;
    struct pending *pending;     /* where the payload goes; if NULL, nowhere */
    uint32_t received, awaited;  /* bytes of the payload */
    uint32_t consumed, expected; /* sequence numbers; those between are held */
    bool owes_ack, owes_rewind, asked_rewind;
};

/* Another NIC. */
struct source {
    struct source *next; /* in its bucket, or in the free list */
    struct source *next_busy;
    uint32_t nid, epoch;
    bool busy; /* it is in the list of those with something to do */
    struct outbound outbound[WIRE_STREAMS];
    struct inbound inbound[WIRE_STREAMS];
};

struct process {
    bool open, accelerated;
    uint32_t uid, jid;
    uint32_t head;           /* of its mailbox: the host could overwrite the copy there */
    uint32_t woken_activity; /* as of the last look at whether it sleeps */
    uint64_t command_done;   /* when the work booked for its next command ends; 0 if none is */
    const struct ptl_address_map *address_map;
    struct ptl_ni ni;
};

/* A lost peer of which the system process has yet to hear. */
struct loss {
    uint32_t nid, reason;
};

struct firmware {
    struct firmware_platform platform;
    uint64_t now;
    uint64_t busy_until;   /* the NIC has one processor, which does one thing at a time */
    uint64_t next_command; /* the earliest that is waiting only for time to pass */
    struct nic_event *events;
    uint32_t events_posted, events_announced;
    uint32_t pids_used; /* no higher mailbox was ever open */
    uint32_t pendings_free;
    struct pending *free_pendings;
    struct source *free_sources, *busy_sources;
    struct held_packet *free_packets;
    uint32_t sources_made, packets_made; /* these two pools are touched only as they are needed */
    uint32_t losses_noted, losses_announced;
    struct loss losses[LOSSES];
    struct source *buckets[SOURCE_BUCKETS];
    struct pending pendings[PENDINGS];
    struct process processes[NIC_MAILBOXES];
    struct source sources[SOURCES];
    struct held_packet held[HELD_PACKETS];
};

/* pool.c */
void pool_start(struct firmware *nic);
bool pending_available(const struct firmware *nic, enum claim claim);
struct pending *pending_take(struct firmware *nic, uint32_t pid, enum pending_role role);
void pending_free(struct firmware *nic, struct pending *pending);
bool packet_available(const struct firmware *nic);
struct held_packet *packet_take(struct firmware *nic);
void packet_free(struct firmware *nic, struct held_packet *held);
struct source *source_find(struct firmware *nic, uint32_t nid);
struct source *source_get(struct firmware *nic, uint32_t nid);
void source_mark_busy(struct firmware *nic, struct source *source);
void source_free(struct firmware *nic, struct source *source);

/* host.c */
void *host_memory(struct firmware *nic, uint64_t physical, uint64_t length);
bool host_read(struct firmware *nic, struct ptl_buffer buffer, uint32_t offset, void *bytes,
               uint32_t length);
bool host_write(struct firmware *nic, struct ptl_buffer buffer, uint32_t offset, const void *bytes,
                uint32_t length);
bool host_has_room(struct firmware *nic);
void host_ask(struct firmware *nic, const struct ptl_message *message, struct pending *pending);
void host_complete(struct firmware *nic, const struct pending *pending);
void host_notify(struct firmware *nic);

/* timing.c */
bool command_is_due(struct firmware *nic, struct process *process,
                    const struct nic_command *command);

/* mailbox.c */
void mailbox_poll(struct firmware *nic);

/* transmit.c */
void transmit_packet(struct firmware *nic, const struct source *source, struct wire_packet *packet);
void transmit_enqueue(struct firmware *nic, struct pending *pending, enum pending_role role);
void transmit_feedback(struct firmware *nic, struct source *source, const struct wire_header *wire);
uint64_t transmit_advance(struct firmware *nic, struct source *source, enum wire_stream stream,
                          uint64_t now);
void transmit_abandon(struct firmware *nic, struct outbound *outbound);

/* receive.c */
void receive_packet(struct firmware *nic, struct source *source, const struct wire_packet *packet);
void receive_advance(struct firmware *nic, struct source *source, enum wire_stream stream);
void receive_abandon(struct firmware *nic, struct inbound *inbound);

/* deliver.c */
bool deliver_message(struct firmware *nic, struct inbound *inbound,
                     const struct ptl_message *message);
bool deliver_data(struct firmware *nic, struct inbound *inbound, const struct wire_packet *packet);
void deliver_answer(struct firmware *nic, const struct nic_command *command);
void deliver_abandon(struct firmware *nic, struct inbound *inbound);

#endif
