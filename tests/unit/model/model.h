/*
 * A second, plain statement of the rules of Portals 3.3, to hold the library and core against. It
 * shares only the public types with them. Objects lie in arrays and are never reused, a region is
 * the list of its bytes, and a queue keeps every event that it was ever given.
 */
#ifndef TESTS_MODEL_H
#define TESTS_MODEL_H

#include <stdbool.h>

#include <p3/cray.h>
#include <p3/types.h>

#define MODEL_OBJECTS    512 /* of each kind in one run, dead ones included */
#define MODEL_EVENTS     2048
#define MODEL_MEMORY     512
#define MODEL_REGION     128
#define MODEL_PORTALS    64
#define MODEL_ACCESS     8
#define MODEL_SWAP_BYTES 32

/* A call with several faults may name any of them, so the model answers with a set of results. */
typedef uint64_t model_results;
#define RESULT(code)              ((model_results)1 << (code))
#define FAULT_IF(condition, code) ((condition) ? RESULT(code) : 0)

/* What a run must come across to count. */
#define MODEL_OUTCOMES(X)                                                                          \
    X(BAD_INDEX)                                                                                   \
    X(ACCESS_REFUSED)                                                                              \
    X(OTHER_JOB)                                                                                   \
    X(SKIPPED_SOURCE)                                                                              \
    X(SKIPPED_BITS)                                                                                \
    X(SKIPPED_BARE)                                                                                \
    X(SKIPPED_INACTIVE)                                                                            \
    X(SKIPPED_OPERATION)                                                                           \
    X(SKIPPED_OFFSET)                                                                              \
    X(SKIPPED_LENGTH)                                                                              \
    X(NO_MATCH)                                                                                    \
    X(MATCHED_LATER_ENTRY)                                                                         \
    X(TRUNCATED)                                                                                   \
    X(TRUNCATED_TO_NOTHING)                                                                        \
    X(OWN_OFFSET)                                                                                  \
    X(ROUNDED_OFFSET)                                                                              \
    X(CROSSED_SEGMENTS)                                                                            \
    X(BELOW_MAX_SIZE)                                                                              \
    X(THRESHOLD_SPENT)                                                                             \
    X(ACK_WITHHELD)                                                                                \
    X(OVERLAPPED)                                                                                  \
    X(REMOVAL_WAITED)                                                                              \
    X(REMOVED_ITSELF)                                                                              \
    X(ENTRY_WENT_TOO)                                                                              \
    X(ENTRY_STAYED)                                                                                \
    X(REMOVAL_ANNOUNCED)                                                                           \
    X(UPDATED_BUSY)                                                                                \
    X(REVIVED)                                                                                     \
    X(REFUSED_FOR_OWED_EVENT)                                                                      \
    X(RESPONSE_TOO_LATE)                                                                           \
    X(RESPONSE_TO_INACTIVE)                                                                        \
    X(REPLY_BEYOND_END)                                                                            \
    X(REPLY_TRUNCATED)

enum model_outcome {
#define X(name) OUTCOME_##name,
    MODEL_OUTCOMES(X)
#undef X
    OUTCOME_COUNT
};

extern unsigned model_outcomes[OUTCOME_COUNT];
#define REACHED(name) (model_outcomes[OUTCOME_##name]++)

struct model_region {
    unsigned size;
    uint16_t places[MODEL_REGION]; /* of each byte, in the model's memory */
};

struct model_queue {
    ptl_handle_eq_t handle;
    bool is_live;
    unsigned size, logged, read, owed;
    ptl_event_t events[MODEL_EVENTS];
};

struct model_entry {
    ptl_handle_me_t handle;
    bool is_live, unlinks;
    ptl_pt_index_t portal;
    ptl_process_id_t source;
    ptl_match_bits_t bits, ignore;
    struct model_descriptor *descriptor;
};

struct model_descriptor {
    ptl_handle_md_t handle;
    bool is_live, unlinks, is_cray, is_used_up;
    ptl_md_t md;
    struct model_region region;
    ptl_size_t offset;
    unsigned operations; /* under way */
    unsigned pieces;     /* of memory that it has had since it was last idle */
    struct model_entry *entry;
};

/* A request or a response. */
struct model_message {
    enum {
        MODEL_PUT,
        MODEL_GET,
        MODEL_SWAP,
        MODEL_ACK,
        MODEL_REPLY,
    } kind;
    ptl_process_id_t peer;
    ptl_uid_t uid;
    ptl_jid_t jid;
    ptl_pt_index_t portal;
    ptl_ac_index_t access;
    ptl_match_bits_t bits;
    ptl_size_t length, remote_offset, local_offset;
    ptl_hdr_data_t data;
    bool wants_ack;
    ptl_handle_md_t md;  /* the initiator's */
    ptl_seq_t link;      /* of a response's request */
    ptl_size_t answered; /* the bytes that a response carries or reports */
};

struct model_operation {
    struct model_descriptor *descriptor;
    struct model_queue *owed;
    struct model_region bytes;
    ptl_event_t event; /* its START */
    bool owes_ack;
};

extern struct model {
    ptl_process_id_t id;
    ptl_uid_t uid;
    ptl_jid_t jid;
    unsigned capacity;
    const uint8_t *base; /* of the memory that descriptors name, of which the next is a copy */
    uint8_t memory[MODEL_MEMORY];
    ptl_sr_value_t status[PTL_SR_LAST];
    ptl_seq_t links;
    unsigned entry_count, descriptor_count, queue_count;
    struct model_entry entries[MODEL_OBJECTS];
    struct model_descriptor descriptors[MODEL_OBJECTS];
    struct model_queue *queues[MODEL_OBJECTS];
    struct model_list {
        unsigned length;
        struct model_entry *entries[MODEL_OBJECTS];
    } lists[MODEL_PORTALS];
    struct model_rule {
        ptl_process_id_t source;
        ptl_uid_t uid;
        ptl_jid_t jid;
        ptl_pt_index_t portal;
    } rules[MODEL_ACCESS];
} model;

/*
 * A call has two halves. The first gives its faults and changes nothing; the second is for when
 * there are none, and is told the handle that the library chose.
 */

/* queues.c */
struct model_queue *model_queue(ptl_handle_eq_t handle);
void model_make_queue(ptl_handle_eq_t handle, ptl_size_t count);
model_results model_free_queue(ptl_handle_eq_t handle, bool is_cray);
model_results model_condition_faults(ptl_handle_eq_t handle);
void model_log(struct model_queue *queue, ptl_event_t event, ptl_event_kind_t kind);
int model_read(ptl_handle_eq_t handle, ptl_event_t *event, bool takes);

/* objects.c */
void model_open(ptl_process_id_t id, ptl_jid_t jid, unsigned capacity, const uint8_t *memory);
void model_close(void);
void model_count(enum ptl_status_register group, int change);
struct model_entry *model_entry(ptl_handle_me_t handle);
struct model_descriptor *model_descriptor(ptl_handle_md_t handle);
bool model_is_active(const struct model_descriptor *descriptor);
ptl_pt_index_t model_first_empty_portal(void);
model_results model_entry_faults(ptl_pt_index_t portal);
void model_make_entry(struct model_entry entry, const struct model_entry *base, bool is_after);
model_results model_md_faults(const ptl_md_t *md);
void model_make_descriptor(ptl_handle_md_t handle, const ptl_md_t *md, bool unlinks, bool is_cray,
                           struct model_entry *entry);
void model_update(struct model_descriptor *descriptor, const ptl_md_t *md, bool is_cray);
void model_remove(struct model_descriptor *descriptor);
model_results model_unlink_entry(ptl_handle_me_t handle);
model_results model_unlink_descriptor(ptl_handle_md_t handle);
model_results model_set_access(ptl_ac_index_t index, struct model_rule rule);

/* messages.c */
model_results model_request_faults(const struct model_message *request);
struct model_operation model_send(const struct model_message *request);
bool model_arrive(const struct model_message *message, struct model_operation *operation);
void model_finish(const struct model_operation *operation, bool failed);

#endif
