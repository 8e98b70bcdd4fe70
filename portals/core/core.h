/*
 * The Portals core: one process's match lists, descriptors and event queues, and the rules that
 * join them. It moves no data, takes no lock and allocates nothing, so the same code serves in the
 * QK, the Linux driver and the firmware. Its caller, a bridge, serialises the calls on one NI.
 */
#ifndef PORTALS_CORE_CORE_H
#define PORTALS_CORE_CORE_H

#include "portals/core/command.h"
#include "portals/core/message.h"

/* The memory named by a command, as the bridge found it. All zero if there is none, or it is bad.
 */
struct ptl_region {
    struct ptl_buffer buffer; /* for PTL_USES_BUFFER */
    void *pointer;            /* for PTL_USES_QUEUE */
    void *hold; /* if set, goes to the NI's `release` when the core has done with it */
    bool valid, writable;
};

/* Entries and descriptors name each other by handle, and are free while their own is 0. */
struct ptl_entry {
    ptl_handle_me_t handle, next, previous;
    ptl_handle_md_t md;
    ptl_match_bits_t bits, ignore;
    ptl_process_id_t source;
    uint8_t portal, unlink;
};

struct ptl_descriptor {
    struct ptl_md_spec spec;
    struct ptl_buffer buffer;
    void *hold;
    uint64_t offset; /* where the next message goes, unless messages bring their own offsets */
    ptl_handle_me_t me;
    uint32_t transfers; /* under way */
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
    uint32_t capacity;           /* see ptl_valid_capacity */
    void *tables;                /* ptl_table_bytes, closed to the process; need not be zeroed */
    struct ptl_shared *shared;   /* ptl_shared_bytes, zeroed */
    void (*release)(void *hold); /* called inside the core, so under the bridge's lock */
};

struct ptl_ni {
    struct ptl_ni_config config;
    struct ptl_entry *entries;
    struct ptl_descriptor *descriptors;
    uint32_t entries_used, descriptors_used; /* slots beyond these were never initialised */
    uint32_t activity, results, freed_count;
    uint64_t drops;
    ptl_seq_t link;
    struct {
        ptl_handle_me_t first, last;
    } portals[PTL_PORTALS];
    struct ptl_queue queues[PTL_QUEUES];
};

static inline size_t ptl_table_bytes(uint32_t capacity)
{
    return capacity * (sizeof(struct ptl_entry) + sizeof(struct ptl_descriptor));
}

void ptl_ni_open(struct ptl_ni *ni, const struct ptl_ni_config *config);

/* Releases all that the NI holds. No transfer may be moving. */
void ptl_ni_close(struct ptl_ni *ni);

/* Runs any command but a request, and takes over the region's hold. Returns a Portals result. */
int ptl_execute(struct ptl_ni *ni, const struct ptl_command *command,
                const struct ptl_region *region);

/* The checks of a descriptor and of a request that need no NI, so a library can make them too. */
int ptl_check_spec(const struct ptl_md_spec *spec, const struct ptl_region *region);
int ptl_check_request(const struct ptl_command *command, uint64_t md_length, bool writable);

/* Tells the process how a command ended, for a bridge that has no return value to give. */
void ptl_report(struct ptl_ni *ni, const struct ptl_command *command, int result);

/* Begins a put or get. On PTL_OK the bridge sends the transfer, and then calls ptl_finish. */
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
