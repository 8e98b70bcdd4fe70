/*
 * The Portals core: one process's match lists, descriptors and event queues, and the rules that
 * join them. It moves no data, takes no lock and allocates nothing, so the same code serves in the
 * QK, the Linux driver and the firmware. Its caller, a bridge, serialises the calls on one NI.
 */
#ifndef PORTALS_CORE_CORE_H
#define PORTALS_CORE_CORE_H

#include "portals/core/command.h"
#include "portals/core/message.h"

#define PTL_SEGMENT_POOL 4096 /* the most that all of an NI's descriptors have together */

/* The memory named by a command, as the bridge found it. All zero if it has none, or it is bad. */
struct ptl_region {
    struct ptl_buffer buffer; /* for PTL_USES_BUFFER */
    void *pointer;            /* for PTL_USES_QUEUE */
    void *hold; /* if set, goes to the NI's `release` when the core has done with it */
    bool valid, writable;
};

struct ptl_descriptor {
    struct ptl_md_spec spec;
    struct ptl_buffer buffer;
    void *hold;
    uint64_t bytes;  /* in all its segments */
    uint64_t offset; /* where the next message goes, unless messages bring their own offsets */
    ptl_handle_me_t me;
    uint32_t transfers; /* under way */
    uint16_t segments;  /* the first, counting from 1; 0 if it has none */
    uint16_t retired;   /* the same, for memory that an update replaced while it was in use */
    uint8_t unlink, writable;
    uint8_t spent; /* an operation has used it up */
};

struct ptl_queue {
    ptl_event_t *events;
    void *hold;
    ptl_handle_eq_t handle;
    uint32_t count;
    uint32_t logged;
    uint32_t owed; /* END events of transfers under way */
};

struct ptl_ni_config {
    ptl_process_id_t id;
    ptl_uid_t uid;
    ptl_jid_t jid;
    uint32_t capacity;            /* see ptl_valid_capacity */
    void *tables;                 /* ptl_table_bytes, closed to the process; need not be zeroed */
    struct ptl_segment *segments; /* the same, of ptl_segment_bytes, and physically contiguous */
    uint64_t segments_physical;
    struct ptl_shared *shared;   /* ptl_shared_bytes, zeroed */
    void (*release)(void *hold); /* called inside the core, so under the bridge's lock */
};

/* The segments that have been given for the next descriptor. */
struct ptl_staging {
    struct ptl_segment *first, *last;
    uint64_t bytes;
    uint32_t count;
    int error;
    bool is_read_only;
};

struct ptl_ni {
    struct ptl_ni_config config;
    struct ptl_entry *entries;
    struct ptl_descriptor *descriptors;
    uint32_t entries_used, descriptors_used; /* slots beyond these were never initialised */
    uint32_t segments_used;
    struct ptl_segment *free_segments;
    struct ptl_staging staging;
    uint32_t activity, freed_count;
    ptl_seq_t link;
    uint32_t restricted; /* a bit for each access entry that has been set; the rest admit all */
    struct ptl_access access[PTL_ACCESS_ENTRIES];
    struct ptl_portal {
        ptl_handle_me_t first, last;
        uint32_t length;
    } portals[PTL_PORTALS];
    struct ptl_queue queues[PTL_QUEUES];
};

static inline size_t ptl_table_bytes(uint32_t capacity)
{
    return capacity * (sizeof(struct ptl_entry) + sizeof(struct ptl_descriptor));
}

static inline size_t ptl_segment_bytes(uint32_t capacity)
{
    return (capacity < PTL_SEGMENT_POOL ? capacity : PTL_SEGMENT_POOL) * sizeof(struct ptl_segment);
}

void ptl_ni_open(struct ptl_ni *ni, const struct ptl_ni_config *config);

/* Releases all that the NI holds. No transfer may be moving. */
void ptl_ni_close(struct ptl_ni *ni);

/* Runs any command but a request, and takes over the region's hold. Returns a Portals result. */
int ptl_execute(struct ptl_ni *ni, const struct ptl_command *command,
                const struct ptl_region *region);

/* These two checks need no NI, so a library can make them too. */
int ptl_check_spec(const struct ptl_md_spec *spec, const struct ptl_region *region);

static inline int ptl_check_request(const struct ptl_command *command, uint64_t md_bytes,
                                    bool writable)
{
    const struct ptl_request *request = &command->request;
    uint64_t longest = command->operation == PTL_OP_SWAP ? PTL_INLINE_BYTES : PTL_MAX_TRANS_SZ;

    if (request->local_offset > md_bytes || request->length > md_bytes - request->local_offset ||
        request->length > longest || (command->operation == PTL_OP_GET && !writable))
        return PTL_MD_ILLEGAL;
    if (command->operation == PTL_OP_SWAP && !ptl_suits_atomic(request->atomic, request->length))
        return PTL_MD_ILLEGAL;
    if (request->target.nid == PTL_NID_ANY || request->target.pid > PTL_MAX_PID)
        return PTL_PROCESS_INVALID;
    return PTL_OK;
}

/* Tells a process that waits that there is something new to look at. */
static inline void ptl_note_activity(struct ptl_ni *ni)
{
    __atomic_store_n(&ni->config.shared->activity, ++ni->activity, __ATOMIC_RELEASE);
}

static inline void ptl_count_drop(struct ptl_ni *ni, uint64_t bytes)
{
    ni->config.shared->status[PTL_SR_DROP_COUNT]++;
    ni->config.shared->status[PTL_SR_DROP_LENGTH] += bytes;
    ptl_note_activity(ni);
}

/* Begins a request. On PTL_OK the bridge sends the transfer, and then calls ptl_finish. */
int ptl_start(struct ptl_ni *ni, const struct ptl_command *command, struct ptl_transfer *transfer);

/*
 * Matches an arriving header. If it returns true, the bridge moves the transfer's bytes, sends the
 * reply or any acknowledgement owed, and calls ptl_finish. Otherwise it discards the payload.
 */
bool ptl_accept(struct ptl_ni *ni, const struct ptl_header *header, struct ptl_transfer *transfer);

/* How many match entries ptl_accept would look at, were this header to arrive now. */
uint32_t ptl_entries_to_walk(struct ptl_ni *ni, const struct ptl_header *header);

void ptl_finish(struct ptl_ni *ni, const struct ptl_transfer *transfer, bool failed);

#endif
