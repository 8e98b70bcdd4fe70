/* Inside the firmware: all of its memory, and the steps that its files share. */
#ifndef PORTALS_FIRMWARE_STATE_H
#define PORTALS_FIRMWARE_STATE_H

#include "portals/core/address_map.h"
#include "portals/firmware/firmware.h"

#define SRAM_BYTES   (384 * 1024UL)
#define HELD_PACKETS 128
#define SOURCES      (NIC_PENDINGS + HELD_PACKETS + 1) /* so that one is always without work */
#define PEERS        16384
#define BUCKETS      256
#define LOSSES       64

/*
 * What is further along has the better claim on a pending, and waits for nothing behind it, so
 * running out can never deadlock. Each claim leaves an eighth of the pool to the one before it.
 */
enum claim {
    CLAIM_RESPONSE,
    CLAIM_REQUEST,
    CLAIM_SEND,
};

enum pending_role {
    PENDING_FREE,
    PENDING_SEND,     /* sending the message in its upper half */
    PENDING_MATCHING, /* awaiting the kernel's answer to a header */
    PENDING_RECEIVE,  /* depositing a payload */
    PENDING_DISCARD,  /* letting a payload go by */
};

/* The lower half of a message that the NIC is working on: all that moving its bytes takes. */
struct pending {
    struct pending *next; /* in a stream's list, or in the free list */
    struct pending *next_in_fifo;
    struct ptl_buffer buffer;
    uint32_t nid;      /* that it is sent to */
    uint32_t sequence; /* of its first packet */
    uint32_t length;   /* of the payload that follows that */
    uint32_t kept;     /* how much of an arriving payload the buffer takes */
    union {
        uint32_t received; /* of an arriving payload */
        uint32_t packets;  /* of a message that is sent */
    };
    uint8_t mailbox, role, stream;
    uint8_t completion; /* the enum nic_event_kind that its sending ends with, or 0 */
    bool failed;
    bool orphan; /* its process has closed, so its buffer is out of bounds */
    bool is_in_fifo;
    bool is_awaiting_payload; /* it is in a receive list */
};

struct pending_list {
    struct pending *first, *last;
};

/* A stream to a peer. Packets are made afresh from the pendings each time that they are sent. */
struct outbound {
    struct pending_list list;
    uint32_t acknowledged, sent, furthest, assigned; /* sequence numbers, in rising order */
    uint64_t deadline;                               /* for an acknowledgement; 0 if not set */
    uint32_t timeouts;                               /* in a row */
};

struct held_packet {
    struct held_packet *next;
    struct wire_packet packet;
};

/* A stream from a peer. Packets that cannot be dealt with yet are held, in order. */
struct inbound {
    struct pending_list list; /* the receive list: messages whose payloads are to come, in order */
    struct held_packet *first, *last;
    uint32_t consumed, expected; /* sequence numbers; those between are held */
    bool owes_ack, owes_rewind, asked_rewind;
};

/* What begins a source and a peer, so that both can be hashed. */
struct hashed {
    struct hashed *next; /* in its bucket, or in the free list */
    uint32_t nid;
};

/* The little that must be remembered of another NIC while it has no source. */
struct peer {
    struct hashed key;
    uint32_t epoch;
    uint32_t assigned[WIRE_STREAMS], expected[WIRE_STREAMS];
};

/* Another NIC, with which this one has been exchanging messages of late. */
struct source {
    struct hashed key;
    struct peer *peer;
    struct source *next_busy;
    bool busy; /* it is in the list of those with something to do */
    struct outbound outbound[WIRE_STREAMS];
    struct inbound inbound[WIRE_STREAMS];
};

/* With the mailboxes, this is what a SeaStar keeps in its own memory. */
struct sram {
    struct hashed *buckets[BUCKETS];
    struct source sources[SOURCES];
    struct pending pendings[NIC_PENDINGS];
};

_Static_assert(sizeof(struct nic_memory) + sizeof(struct sram) <= SRAM_BYTES,
               "the mailboxes, sources and lower pendings fit a SeaStar's memory");

struct process {
    bool open, accelerated;
    uint32_t pid, uid, jid;
    uint32_t head, result_count; /* of its mailbox: the host could overwrite the copies there */
    uint32_t sends;              /* pendings that its requests hold */
    uint32_t woken_activity;     /* as of the last look at whether it sleeps */
    uint64_t command_done;       /* when the work booked for its next command ends; 0 if none is */
    const struct ptl_address_map *address_map;
    struct ptl_ni ni;
};

/* A lost peer of which the system process has yet to hear. */
struct loss {
    uint32_t nid, reason;
};

/* The pools of sources, peers and packets are touched only as far as they have been needed. */
struct firmware {
    struct firmware_platform platform;
    struct firmware_counters *counters, unread_counters;
    uint64_t now;
    uint64_t busy_until;   /* the NIC has one processor, which does one thing at a time */
    uint64_t next_command; /* the earliest that is waiting only for time to pass */

    struct nic_host *host; /* no mailbox opens without it */
    uint32_t events_posted, events_announced;
    uint32_t mailboxes_used; /* no higher one was ever open */
    struct nic_directory directory;

    uint32_t pending_limit, pendings_used;
    struct pending *free_pendings;
    struct pending_list fifo; /* the one way out, linked by `next_in_fifo` */
    uint32_t fifo_length;
    uint64_t first_timeout;
    uint32_t payload_bytes;

    uint32_t packet_limit, packets_used, packets_made;
    struct held_packet *free_packets;

    uint32_t source_limit, sources_used, sources_made, next_eviction, peers_made;
    struct hashed *free_sources, *free_peers;
    struct source *busy_sources;

    uint32_t losses_noted, losses_announced;
    struct loss losses[LOSSES];

    struct sram sram;
    struct process processes[NIC_MAILBOXES];
    struct held_packet held[HELD_PACKETS];
    struct hashed *peer_buckets[BUCKETS];
    struct peer peers[PEERS];
};

static inline struct ptl_memory host_memory(const struct firmware *nic)
{
    return (struct ptl_memory){nic->platform.host_memory, nic->platform.context};
}

/* NULL if the range is not all RAM. */
static inline void *host_reach(const struct firmware *nic, uint64_t physical, uint64_t length)
{
    return nic->platform.host_memory(nic->platform.context, physical, length);
}

static inline struct nic_upper_pending *upper_of(struct firmware *nic,
                                                 const struct pending *pending)
{
    return &nic->host->pendings[pending - nic->sram.pendings];
}

static inline void gauge_show(struct firmware_gauge *gauge, uint64_t used)
{
    if (gauge->most < used)
        gauge->most = used;
}

/* pool.c */
void pool_start(struct firmware *nic);
bool pending_available(const struct firmware *nic, enum claim claim);
bool pending_available_to(const struct firmware *nic, uint32_t mailbox);
struct pending *pending_take(struct firmware *nic, uint32_t mailbox, enum pending_role role);
void pending_free(struct firmware *nic, struct pending *pending);
void list_append(struct pending_list *list, struct pending *pending);
struct pending *list_take(struct pending_list *list);
bool packet_available(const struct firmware *nic);
struct held_packet *packet_take(struct firmware *nic);
void packet_free(struct firmware *nic, struct held_packet *held);

/* source.c */
struct source *source_find(struct firmware *nic, uint32_t nid);
struct source *source_get(struct firmware *nic, uint32_t nid);
void source_mark_busy(struct firmware *nic, struct source *source);
bool source_holds_work(const struct source *source);
void source_forget(struct firmware *nic, uint32_t nid);

/* host.c */
uint32_t host_events_waiting(struct firmware *nic);
bool host_has_room(struct firmware *nic);
void host_ask(struct firmware *nic, uint32_t mailbox, const struct ptl_message *message,
              const struct pending *pending);
void host_complete(struct firmware *nic, const struct pending *pending, enum nic_event_kind kind);
void host_notify(struct firmware *nic);

/* timing.c */
bool command_is_due(struct firmware *nic, struct process *process,
                    const struct nic_command *command);

/* mailbox.c */
void mailbox_poll(struct firmware *nic);
void mailbox_answer(struct firmware *nic, uint32_t mailbox, int result);
void mailbox_flush(struct firmware *nic, uint32_t mailbox);

/* control.c and process.c. The second returns false if the command must wait. */
void control_run(struct firmware *nic, const struct nic_command *command);
bool process_run(struct firmware *nic, uint32_t mailbox, const struct nic_command *command);

/* transmit.c */
void transmit_start(struct firmware *nic);
void transmit_packet(struct firmware *nic, const struct source *source, struct wire_packet *packet);
void transmit_enqueue(struct firmware *nic, struct pending *pending, uint8_t completion);
void transmit_run(struct firmware *nic);
void transmit_acknowledged(struct firmware *nic, struct outbound *out, uint32_t sequence);
void transmit_rewind(struct firmware *nic, struct outbound *out, uint32_t sequence);
void transmit_abandon(struct firmware *nic, struct outbound *out);

/* receive.c */
void receive_packet(struct firmware *nic, struct source *source, const struct wire_packet *packet);
void receive_advance(struct firmware *nic, struct source *source);
void receive_abandon(struct firmware *nic, struct inbound *in);

/* deliver.c. Those with a result return false if the packet must wait. */
bool deliver_whole(struct firmware *nic, const struct ptl_message *message);
bool deliver_header(struct firmware *nic, struct inbound *in, const struct ptl_message *message,
                    uint32_t sequence);
bool deliver_data(struct firmware *nic, struct inbound *in, const struct wire_packet *packet);
void deliver_answer(struct firmware *nic, const struct nic_command *command);
void deliver_abandon(struct firmware *nic, struct inbound *in);

#endif
