/*
 * What a process asks of the Portals core, and the memory that the two share.
 *
 * The process's library chooses every handle, so a command that makes something needs no answer.
 * The core hands a handle back, through the ring of freed ones, when its object is gone or could
 * not be made.
 */
#ifndef PORTALS_CORE_COMMAND_H
#define PORTALS_CORE_COMMAND_H

#include <p3/base.h>
#include <p3/cray.h>
#include <p3/types.h>

#define PTL_PORTALS        64
#define PTL_QUEUES         64
#define PTL_ACCESS_ENTRIES 8
#define PTL_SLOT_BITS      14
#define PTL_MAX_CAPACITY   (1U << PTL_SLOT_BITS) /* match entries, and as many descriptors */
#define PTL_MAX_EVENTS     (1U << 22)
#define PTL_MAX_PID        0xfffe /* the next is Cray's wildcard */
#define PTL_MAX_SEGMENTS   1024   /* in one descriptor */

/* The library adds this option to a descriptor that was made in Cray's dialect. */
#define PTL_MD_CRAY_RULES 0x8000

/* Not a Portals result: the mailbox is full, nothing was done, and the library tries again. */
#define PTL_MAILBOX_FULL PTL_MAX_ERRNO

/* From the top, a handle is its kind, a generation that exposes stale copies, and its slot. */
enum ptl_handle_kind {
    PTL_KIND_NI = 1,
    PTL_KIND_ME,
    PTL_KIND_MD,
    PTL_KIND_EQ,
};

#define PTL_KIND_SHIFT 29

static inline uint32_t ptl_slot(ptl_handle_any_t handle)
{
    return handle & (PTL_MAX_CAPACITY - 1);
}

static inline uint32_t ptl_kind(ptl_handle_any_t handle)
{
    return handle >> PTL_KIND_SHIFT;
}

enum ptl_operation {
    PTL_OP_PUT = 1, /* these three are a `request` */
    PTL_OP_GET,
    PTL_OP_SWAP,
    PTL_OP_POST, /* `post` */
    PTL_OP_MD_UPDATE,
    PTL_OP_SEGMENT,   /* `segment`: one more for the next descriptor with PTL_MD_IOVEC */
    PTL_OP_EQ_ALLOC,  /* `queue` */
    PTL_OP_ME_UNLINK, /* these four take a `handle` */
    PTL_OP_MD_UNLINK,
    PTL_OP_EQ_FREE,
    PTL_OP_EQ_FREE_IDLE, /* unless it is owed an event */
    PTL_OP_ACCESS,       /* `access` */
    PTL_OP_INSPECT,      /* shows `post.me`, or if that is none the first entry of `post.portal` */
    PTL_OP_SYNC,         /* does nothing, once the NIC has taken every earlier command */
};

struct ptl_md_spec {
    uint64_t start, length, max_size, user_ptr;
    int32_t threshold;
    uint32_t options;
    ptl_handle_eq_t eq;
    ptl_handle_md_t handle;
};

/* Holds if `eq` is PTL_EQ_NONE, or has logged just `consumed` events and is owed none. */
struct ptl_condition {
    ptl_handle_eq_t eq;
    uint32_t consumed;
};

#define PTL_POST_ENTRY      0x01 /* make the match entry `me` */
#define PTL_POST_DESCRIPTOR 0x02 /* make `md`, and attach it to `me` unless that is none */
#define PTL_POST_AFTER      0x04
#define PTL_POST_ME_UNLINK  0x08
#define PTL_POST_MD_UNLINK  0x10

/* Every call that makes an entry or a descriptor is this, and so is an update. */
struct ptl_post {
    struct ptl_md_spec md;
    ptl_match_bits_t bits, ignore;
    ptl_process_id_t source;
    ptl_handle_me_t me;
    ptl_handle_me_t base; /* the new entry's neighbour; if none, it goes at an end of `portal` */
    struct ptl_condition condition;
    uint32_t portal; /* PTL_PT_INDEX_ANY for the first that is empty */
    uint32_t flags;
};

struct ptl_request {
    ptl_process_id_t target;
    ptl_match_bits_t bits;
    uint64_t local_offset, remote_offset, length;
    ptl_hdr_data_t data;
    ptl_handle_md_t md;
    uint8_t portal, access, wants_ack;
    uint8_t atomic;          /* a swap's ptl_atomic_t */
    ptl_handle_md_t swap_md; /* where a swap's reply goes */
    uint64_t swap_offset;
};

struct ptl_segment_spec {
    uint64_t start, length;
    uint32_t position; /* 0 begins a new array */
};

struct ptl_access {
    ptl_process_id_t source;
    ptl_uid_t uid;
    ptl_jid_t jid;
    ptl_pt_index_t portal;
};

struct ptl_queue_spec {
    uint64_t start;
    uint32_t count; /* a power of two */
    ptl_handle_eq_t handle;
};

struct ptl_command {
    uint32_t operation;
    uint32_t wants_result;
    union {
        struct ptl_request request;
        struct ptl_post post;
        struct ptl_queue_spec queue;
        struct ptl_segment_spec segment;
        ptl_handle_any_t handle;
        struct {
            ptl_ac_index_t index;
            struct ptl_access rule;
        } access;
    };
};

/* Entries and descriptors name each other by handle, and are free while their own is 0. */
struct ptl_entry {
    ptl_handle_me_t handle, next, previous;
    ptl_handle_md_t md;
    ptl_match_bits_t bits, ignore;
    ptl_process_id_t source;
    uint8_t portal, unlink;
};

/* In the process's memory. Nothing that the core does depends on it, so it need not be trusted. */
struct ptl_shared {
    /* Changes with each event, result, delivery and drop. A process sleeps on it. */
    uint32_t activity;
    uint32_t freed_count;
    uint64_t status[PTL_SR_LAST];
    struct ptl_entry entry;   /* the last that was inspected, or given a portal by the core */
    ptl_md_t md;              /* that entry's descriptor, or what the last update found */
    ptl_handle_any_t freed[]; /* a ring of twice the capacity */
};

static inline size_t ptl_shared_bytes(uint32_t capacity)
{
    return sizeof(struct ptl_shared) + sizeof(ptl_handle_any_t) * 2 * capacity;
}

static inline bool ptl_valid_capacity(uint32_t capacity)
{
    return capacity != 0 && capacity <= PTL_MAX_CAPACITY && (capacity & (capacity - 1)) == 0;
}

static inline uint32_t ptl_longest_list(uint32_t capacity)
{
    return capacity - capacity / 4;
}

/* Whether a command starts a message, and so goes to ptl_start instead of ptl_execute. */
static inline bool ptl_is_request(const struct ptl_command *command)
{
    return command->operation >= PTL_OP_PUT && command->operation <= PTL_OP_SWAP;
}

enum ptl_memory_use {
    PTL_USES_NOTHING,
    PTL_USES_BUFFER, /* for DMA; writable if it can be */
    PTL_USES_QUEUE,  /* written by the core itself, through a pointer */
};

/* Tells a bridge which of the process's memory it must look up before it runs a command. */
static inline enum ptl_memory_use ptl_command_memory(const struct ptl_command *command,
                                                     uint64_t *start, uint64_t *length)
{
    if (command->operation == PTL_OP_EQ_ALLOC) {
        *start = command->queue.start;
        *length = command->queue.count * sizeof(ptl_event_t);
        return PTL_USES_QUEUE;
    }
    if (command->operation == PTL_OP_SEGMENT) {
        *start = command->segment.start;
        *length = command->segment.length;
    } else if ((command->operation == PTL_OP_POST || command->operation == PTL_OP_MD_UPDATE) &&
               (command->post.flags & PTL_POST_DESCRIPTOR) &&
               !(command->post.md.options & PTL_MD_IOVEC)) {
        *start = command->post.md.start;
        *length = command->post.md.length;
    } else {
        return PTL_USES_NOTHING;
    }
    return *length ? PTL_USES_BUFFER : PTL_USES_NOTHING;
}

#endif
