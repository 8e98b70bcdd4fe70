/*
 * Portals 3.3 as a program sees it: in Sandia's dialect, or with -DCRAY in Cray's.
 *
 * Ranks are paired, and both of a pair run the same case, so what a case sends is also what it
 * gets. After each case its objects are removed, and it fails if it has left an event unread, a
 * byte of `incoming` unchecked, or a drop that it did not expect.
 */
#ifndef CONFORMANCE_SUITE_H
#define CONFORMANCE_SUITE_H

#ifdef CRAY
#include <portals/portals3.h>
#define IS_CRAY true
#else
#include <portals3.h>
#define IS_CRAY false
#endif

#include <catamount/cnos_mpi_os.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)      EQUAL(!!(condition), true)
#define EQUAL(found, wanted)  expect(found, wanted, #found, __FILE__, __LINE__)
#define GIVES(call, result)   expect_result(call, result, #call, __FILE__, __LINE__)
#define OK(call)              expect_result(call, PTL_OK, #call, __FILE__, __LINE__)
#define AWAIT(eq, kind)       await(eq, PTL_EVENT_##kind, __FILE__, __LINE__)
#define AWAIT_PAIR(eq, kind)  await_pair(eq, PTL_EVENT_##kind##_START, __FILE__, __LINE__)
#define IS_EMPTY(eq)          GIVES(PtlEQGet(eq, &(ptl_event_t){0}), PTL_EQ_EMPTY)
#define HOLDS(at, from, size) CHECK(take_bytes(incoming + (at), theirs + (from), size))
#define COUNT_OF(array)       (sizeof(array) / sizeof *(array))

/* clang-format off */
#define CASE(function) {#function, function}
/* clang-format on */

#define KIB          1024UL
#define LONGEST_COPY (512 * KIB) /* within a node, GP sends anything longer by the NIC */
#define BUFFER_BYTES (5 * LONGEST_COPY)
#define PORTAL       37 /* the cases' own; the suite has the next */
#define ALL_BITS     (~(ptl_match_bits_t)0)

#define PUTS      (PTL_MD_OP_PUT | PTL_MD_EVENT_START_DISABLE)
#define GETS      (PTL_MD_OP_GET | PTL_MD_EVENT_START_DISABLE)
#define ANYTHING  (PUTS | PTL_MD_OP_GET)
#define ENDS_ONLY PTL_MD_EVENT_START_DISABLE

struct test_case {
    const char *name;
    void (*run)(void);
};

/* Each list ends with an empty case. */
extern const struct test_case job_cases[], argument_cases[], event_cases[], matching_cases[],
    region_cases[], unlinking_cases[], update_cases[], queue_cases[], swap_cases[], traffic_cases[],
    cray_cases[], other_dialect_cases[], lifetime_cases[];

struct exposure {
    ptl_handle_me_t me;
    ptl_handle_md_t md;
};

extern const char *current_case;
extern int rank, ranks, partner_rank;
extern const ptl_process_id_t anyone;
extern ptl_process_id_t self, partner;
extern ptl_handle_ni_t ni;
extern ptl_ni_limits_t limits;
extern ptl_handle_eq_t sent, served; /* for what this rank starts, and for what its peers do */
extern ptl_handle_md_t source;       /* all of `ours`, with no queue */
extern char *ours, *theirs;          /* this rank's bytes and its partner's; none is zero */
extern char incoming[BUFFER_BYTES];
extern unsigned expected_drops;

/* checks.c */
void expect(uint64_t found, uint64_t wanted, const char *text, const char *file, int line);
void expect_result(int found, int wanted, const char *text, const char *file, int line);
ptl_event_t await(ptl_handle_eq_t eq, ptl_event_kind_t kind, const char *file, int line);

/* An operation's START and END, of which it returns the second. */
ptl_event_t await_pair(ptl_handle_eq_t eq, ptl_event_kind_t start, const char *file, int line);

/* Compares, and clears what was found. */
bool take_bytes(char *found, const char *wanted, size_t length);
bool is_same_process(ptl_process_id_t first, ptl_process_id_t second);

/* fixture.c */
void make_bytes(void);
char *bytes_of(int owner);
ptl_process_id_t id_of(int owner);
void open_interface(ptl_pid_t pid);
void finish_case(void);
ptl_sr_value_t status(ptl_sr_index_t index);

/* Closes the interface once no rank needs it, and with it all that the case has made. */
void close_interface(void);

/* Returns once each of the pair has had all that the other sent before it called this. */
void meet(void);
void meet_everyone(void);

/* Descriptions of memory. `max_size` is rubbish, as it is in many programs. */
ptl_md_t region(void *start, ptl_size_t length, unsigned options, ptl_handle_eq_t eq);
ptl_md_t inbox(ptl_size_t length, unsigned options); /* in `incoming`, logged in `served` */
ptl_md_t limited(ptl_md_t md, int threshold);

/* What these make lasts until the case ends, at most. Entries go at the end of PORTAL's list. */
ptl_handle_me_t add_entry(ptl_process_id_t id, ptl_match_bits_t bits, ptl_match_bits_t ignore,
                          ptl_unlink_t unlink);
ptl_handle_md_t attach(ptl_handle_me_t me, ptl_md_t md, ptl_unlink_t unlink);
ptl_handle_md_t bind_md(ptl_md_t md, ptl_unlink_t unlink);
struct exposure expose(ptl_match_bits_t bits, ptl_md_t md, ptl_unlink_t unlink);

/* PtlMEUnlink, repeated while the entry is in use, as by a get whose end is not logged. */
int unlink_when_idle(ptl_handle_me_t me);

/* Sends the start of `ours` to the partner's PORTAL, and logs nothing here. */
void put(ptl_match_bits_t bits, ptl_size_t length, ptl_size_t remote_offset);

/* Gets from the partner's PORTAL into `incoming`, and returns the REPLY_END. */
ptl_event_t fetch(ptl_match_bits_t bits, ptl_size_t length, ptl_size_t remote_offset);

/* lifetime.c */
void before_init(void);

#endif
