/*
 * What a process asks of the Portals core, and the memory that the two share.
 *
 * The process's library chooses every handle, so a command that makes something needs no answer.
 * The core hands a handle back, through the ring of freed ones, when its object is gone or could
 * not be made.
 */
#ifndef PORTALS_CORE_COMMAND_H
#define PORTALS_CORE_COMMAND_H

#include <p3/types.h>

#define PTL_PORTALS      64
#define PTL_QUEUES       16
#define PTL_SLOT_BITS    14
#define PTL_MAX_CAPACITY (1U << PTL_SLOT_BITS) /* match entries, and as many descriptors */
#define PTL_MAX_EVENTS   (1U << 22)
#define PTL_MAX_PID      0xffff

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
    PTL_OP_PUT = 1,
    PTL_OP_GET,
    PTL_OP_POST,
    PTL_OP_ME_UNLINK,
    PTL_OP_MD_UNLINK,
    PTL_OP_MD_UPDATE,
    PTL_OP_EQ_ALLOC,
    PTL_OP_EQ_FREE,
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

/* PtlMEAttach, PtlMEInsert, PtlMDAttach, PtlMDBind and PtlMEMDPost are all this; so is an update.
 */
struct ptl_post {
    struct ptl_md_spec md;
    ptl_match_bits_t bits, ignore;
    ptl_process_id_t source;
    ptl_handle_me_t me;
    ptl_handle_me_t base; /* the new entry's neighbour; if none, it goes at an end of `portal` */
    struct ptl_condition condition;
    uint32_t portal;
    uint32_t flags;
};

struct ptl_request {
    ptl_process_id_t target;
    ptl_match_bits_t bits;
    uint64_t local_offset, remote_offset, length;
    ptl_hdr_data_t data;
    ptl_handle_md_t md;
    uint8_t portal, access, wants_ack;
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
        ptl_handle_any_t handle;
    };
};

/* In the process's memory. The core only writes here, and so need not trust it. */
struct ptl_shared {
    uint32_t activity; /* changes with each event, result and delivery: a process sleeps on it */
    uint32_t results;  /* how many commands that wanted a result have had it */
    uint32_t result;
    uint32_t freed_count;
    uint64_t drops;           /* unmatched messages, and failed commands that wanted no result */
    ptl_md_t previous;        /* the descriptor as the last update found it */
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

/* Whether a command starts a message, and so goes to ptl_start instead of ptl_execute. */
static inline bool ptl_is_request(const struct ptl_command *command)
{
    return command->operation == PTL_OP_PUT || command->operation == PTL_OP_GET;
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
    if (command->operation != PTL_OP_POST && command->operation != PTL_OP_MD_UPDATE)
        return PTL_USES_NOTHING;
    if (!(command->post.flags & PTL_POST_DESCRIPTOR) || command->post.md.length == 0)
        return PTL_USES_NOTHING;
    *start = command->post.md.start;
    *length = command->post.md.length;
    return PTL_USES_BUFFER;
}

#endif
