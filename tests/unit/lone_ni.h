/*
 * The real library over the real core, with no NIC. The test is the rest of the world: it reads
 * what was sent, and makes up what arrives. Addresses are the test's own.
 */
#ifndef TESTS_LONE_NI_H
#define TESTS_LONE_NI_H

#include "portals/user/library.h"
#include "tests/unit/unit.h"

#define LONE_CAPACITY 16
#define LONE_EVENTS   128
#define LONE_NID      7
#define LONE_PID      2
#define LONE_JID      40
#define PEER_NID      9
#define PEER_PID      3

extern struct lone_ni {
    struct nic_mailbox mailbox; /* for results alone: every command runs at once */
    bool is_accelerated;
    struct ptl_ni core;
    ptl_handle_ni_t ni;
    ptl_handle_eq_t eq;
    int holds; /* pieces of memory that the core has yet to release */
    struct ptl_transfer sent[64];
    unsigned sent_count, sent_taken;
} lone;

extern const struct ptl_memory lone_memory;

/* cmocka's set-up and tear-down. The second checks that every hold was released. */
int lone_open(void **state);
int lone_close(void **state);

/* If accelerated, the library takes the core to be in a NIC, and foresees what results it can. */
int lone_open_as(bool is_accelerated);

/* The oldest put or get not yet taken. It stays under way until lone_finish. */
struct ptl_transfer lone_take_sent(void);
void lone_finish(const struct ptl_transfer *transfer);

/* A header from the peer to portal 0, and the peer's answer to one of ours. */
struct ptl_header lone_request(enum ptl_message_kind kind, ptl_match_bits_t bits, uint32_t length);
struct ptl_header lone_response(const struct ptl_header *request, uint32_t length);

/* Delivers a whole message; the payload may be NULL. Returns whether a descriptor took its bytes.
 */
bool lone_arrive(struct ptl_header header, const void *payload);

/* Reads the next event, which must be of this kind. */
ptl_event_t lone_event(ptl_event_kind_t kind);
void lone_assert_no_event(void);

uint64_t lone_drops(void);

#endif
