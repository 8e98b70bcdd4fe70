/*
 * A machine in one thread: nodes with the real firmware and generic mode, on a wire in memory.
 * A NIC runs only on a doorbell, a packet or its deadline, so a missed wake-up shows as a stall.
 */
#ifndef TESTS_RIG_H
#define TESTS_RIG_H

#include "portals/firmware/state.h"
#include "portals/generic/generic.h"
#include "tests/unit/unit.h"

#define RIG_NODES     16
#define RIG_MAILBOXES 4 /* all but the first can be opened */
#define RIG_CAPACITY  16
#define RIG_JID       40
#define RIG_QUEUE     ((ptl_handle_eq_t)PTL_KIND_EQ << PTL_KIND_SHIFT)

/* The fuzzer asks for less of both, as it starts afresh for each input. */
#ifndef RIG_PAGES
#define RIG_PAGES  128UL
#define RIG_EVENTS 4096
#endif
#define RIG_BYTES (RIG_PAGES * PTL_PAGE_BYTES)

enum mode {
    GENERIC,
    PAGED, /* generic, with its pages scattered as on Linux */
    ACCELERATED,
};

/* A process's address space. */
struct rank_memory {
    _Alignas(PTL_PAGE_BYTES) uint8_t data[RIG_BYTES];
    ptl_event_t events[RIG_EVENTS];
    uint64_t shared[(sizeof(struct ptl_shared) / sizeof(uint64_t)) + RIG_CAPACITY];
};

/* What a kernel keeps for a process, out of its reach. */
struct rank_records {
    struct ptl_address_map map;
    uint64_t pages[RIG_PAGES];
    struct ptl_segment segments[RIG_CAPACITY];
    uint64_t tables[RIG_CAPACITY * (sizeof(struct ptl_entry) + sizeof(struct ptl_descriptor)) / 8];
};

struct rank {
    struct generic_client client;
    struct node *node;
    struct rank_memory *memory;
    struct rank_records *records;
    enum mode mode;
    ptl_process_id_t id;
    uint32_t handles, consumed, wakes;
    unsigned holds;     /* pieces of memory that its kernel has pinned */
    unsigned pins_left; /* if set, the pin that takes it to 0 fails */
};

struct node {
    struct nic_memory nic_memory;
    struct {
        struct nic_host host;
        struct rank_records records[RIG_MAILBOXES];
        struct rank_memory memory[RIG_MAILBOXES];
    } ram;
    struct firmware firmware;
    struct generic_nic kernel;
    struct rank ranks[RIG_MAILBOXES];
    uint64_t deadline;
    uint32_t doorbell, interrupts;
    bool raised, masked, unplugged;
};

extern struct rig {
    struct node *nodes[RIG_NODES];
    unsigned fault_percent; /* of packets lost; as many are repeated, damaged and sent ahead */
    unsigned faults, timeouts;
    struct firmware_limits limits; /* of the nodes that boot from now on */
    uint64_t now, seed;

    /* If set, the first sees each packet sent, and says whether it goes on. DMA needs the second's
     * leave. */
    bool (*tap)(const struct node *sender, const struct wire_packet *packet);
    bool (*fence)(uint64_t physical, uint64_t length);
} rig;

/* rig.c. rig_reset is cmocka's set-up and tear-down. */
int rig_reset(void **state);
uint64_t rig_random(void);
struct node *rig_node(uint32_t nid); /* booted when first named */
bool rig_step(void);                 /* false if nothing could happen without time passing */
void rig_run(void);                  /* steps until then */
bool rig_try_advance(void); /* one step, or a wait for a time-out; false if neither is left */
void rig_advance(void);     /* the same, but fails on deadlock */
void rig_settle(void);      /* advances until nothing is left; every pool must be whole */
bool rig_lies_in(uint64_t start, uint64_t length, const void *area, size_t size);
void rig_lose(struct node *node, uint32_t nid, enum nic_loss reason);
void rig_restart(uint32_t nid); /* as a node that has booted again, with no ranks */

/* rig_rank.c. A rank has one queue, and END events only. Addresses count from its `data`. */
struct rank *rank_open(uint32_t nid, uint32_t mailbox, enum mode mode);
void rank_close(struct rank *rank); /* checks that every hold was released */

/* The same for a chosen identity. Returns a Portals result; the rank is the node's, by mailbox. */
struct identity {
    ptl_process_id_t id;
    ptl_uid_t uid;
    ptl_jid_t jid;
};
int rank_open_as(struct identity who, uint32_t mailbox, enum mode mode);

struct ptl_shared *rank_shared(const struct rank *rank);
bool rank_try(struct rank *rank, struct ptl_command command); /* false if the mailbox is full */
void rank_submit(struct rank *rank, struct ptl_command command);
int rank_call(struct rank *rank, struct ptl_command command); /* waits for the result */

/* A descriptor of the first bytes, on portal 0 for any sender if it serves any. */
ptl_handle_md_t rank_describe(struct rank *rank, uint64_t length, unsigned options);
struct ptl_command post_of(struct rank *rank, uint64_t length, unsigned options); /* its command */

/* The same of a segment array. rank_stage only gives the core the segments. */
struct span {
    uint64_t start, length;
};
ptl_handle_md_t rank_describe_spans(struct rank *rank, const struct span *spans, uint32_t count,
                                    unsigned options);
void rank_stage(struct rank *rank, const struct span *spans, uint32_t count);

/* Requests for the same offset at both ends. A put's header data is that offset too. */
struct ptl_command put_of(ptl_handle_md_t md, const struct rank *target, uint64_t offset,
                          uint64_t length, bool wants_ack);
struct ptl_command get_of(ptl_handle_md_t md, const struct rank *target, uint64_t offset,
                          uint64_t length);

const ptl_event_t *rank_poll(struct rank *rank); /* NULL if there is no event */
const ptl_event_t *rank_expect(struct rank *rank, ptl_event_kind_t kind, ptl_ni_fail_t failure);

uint8_t *rank_byte(const struct rank *rank, uint64_t address);

/* Seed 0 stands for zeros. */
void rank_fill(struct rank *rank, uint64_t offset, uint64_t length, unsigned seed);
bool rank_holds(const struct rank *rank, uint64_t offset, uint64_t length, unsigned seed);

#define SERVE_ALL (PTL_MD_OP_PUT | PTL_MD_OP_GET | PTL_MD_MANAGE_REMOTE | PTL_MD_TRUNCATE)

/* Runs the tests once for each pair of modes, which they find in these two. */
extern enum mode initiator_mode, target_mode;
int rig_run_tests(const struct CMUnitTest *tests, size_t count);

#define RIG_TEST(name) cmocka_unit_test_setup_teardown(name, rig_reset, rig_reset)

#endif
