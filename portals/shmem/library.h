/*
 * Inside the SHMEM library.
 *
 * Each region of symmetric memory is a match entry that logs nothing, so a target's process takes
 * no part in a put, get or atomic operation. A remote address is a region's number and an offset,
 * so the PEs' layouts may differ. The prefix, after Cray's libsma, keeps these names from a static
 * program's own.
 */
#ifndef SHMEM_LIBRARY_H
#define SHMEM_LIBRARY_H

#include <portals3.h>
#include <shmemx.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>
#include <sys/queue.h>

#pragma GCC visibility push(hidden)

#define SMA_PORTAL     16
#define REGION_MASK    0xffULL /* of the match bits; the rest name the initiator's operation */
#define BLOCK_BYTES    8192    /* the most that one operation copies, to spare its caller a wait */
#define NOTE_BYTES     24      /* with its label, a note rides in a Portals header */
#define LOCK_NODES     4096
#define MOST_PES       ((int)(UINT32_MAX / LOCK_NODES))
#define HEAP_ALIGNMENT (2UL << 20)

/* A set of operations under way, with a bit for each. */
typedef uint64_t ticket_t;

struct shmem_context {
    LIST_ENTRY(shmem_context) link;
    ticket_t operations;
    int *unconfirmed; /* the PEs that have been sent a put since the last quiet */
    int unconfirmed_count;
    bool *is_unconfirmed; /* by PE */
};

/* The routine that the program called. */
struct call {
    const char *name;
    shmem_ctx_t context;
};

struct region {
    char *start;
    size_t bytes;
    bool is_writable;
    ptl_handle_md_t md; /* for this PE's own requests */
};

struct place {
    int pe;
    unsigned region;
    size_t offset;
};

enum access {
    TO_READ,
    TO_WRITE,
};

/* Where a reply's elements go from an operation's block. The steps are in bytes. */
struct delivery {
    char *dest;
    size_t count, size;
    ptrdiff_t dest_step, block_step;
};

struct operation {
    ptl_event_kind_t last_event;
    struct delivery delivery;
    int pe;
    char *block;
    ptl_size_t block_offset;
    ptl_match_bits_t bits;
};

/* A PE's place in the queue for a lock. */
struct lock_node {
    uint32_t successor;
    uint32_t is_granted;
};

struct note {
    char payload[NOTE_BYTES];
    uint64_t label; /* twice its number, plus 1 if it is an intent */
};

/* The library's own symmetric memory. */
struct control {
    struct {
        int claims; /* on PE 0 */
        int answers;
        struct exit_notice {
            int status, sender;
            int is_given;
        } notice;
    } global_exit;
    struct lock_node lock_nodes[LOCK_NODES];
    struct inbox {
        uint64_t signals;
        struct note notes[2];
    } inboxes[]; /* by sender */
};

/* The PEs of a collective routine, which it numbers from 0. */
struct active_set {
    struct call call;
    int start, stride, size, own;
    bool sends_intents; /* its notes are not data */
};

struct sma_library {
    bool is_running;
    bool is_one_program;
    int pe, pes;
    ptl_handle_ni_t ni;
    ptl_process_id_t *ids;
    ptl_handle_eq_t events;
    ptl_handle_md_t blocks_md, silent_blocks_md;
    struct control *control;
    struct shmem_context *default_context;
    struct shmem_context *own_context; /* of what the library sends for itself; never quieted */
};

extern struct sma_library sma;

#define CALL_IN(ctx) ((struct call){__func__, ctx})
#define CALL         CALL_IN(SHMEM_CTX_DEFAULT)

/* support.c */
void sma_say(const char *routine, const char *format, ...) __attribute__((format(printf, 2, 3)));
_Noreturn void sma_fail(const char *routine, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void sma_require(const char *routine, int result, const char *what);
void *sma_allocate(const char *routine, size_t count, size_t size);
size_t sma_bytes(struct call call, size_t count, size_t size);
void sma_flush_streams(void);

/* settings.c */
size_t sma_wanted_heap_bytes(const char *routine);
void sma_announce(const char *routine);
bool sma_is_debugging(void);

/* regions.c */
void sma_expose(struct call call, void *start, size_t bytes, const char *what);
uint32_t sma_expose_program(struct call call);
void sma_close_regions(struct call call);
const struct region *sma_find_region(const void *address, size_t bytes);
bool sma_is_reachable(const void *address, int pe);
void sma_check_pe(struct call call, int pe);
struct place sma_locate(struct call call, const void *address, size_t bytes, int pe,
                        enum access access);

/* heap.c */
enum heap_result {
    HEAP_OK = 0, /* these are Fortran's codes */
    HEAP_BAD_LENGTH = -1,
    HEAP_FULL = -2,
    HEAP_OUTSIDE = -3,
    HEAP_ALREADY_FREE = -4,
    HEAP_NOT_A_START = -5,
};

void sma_open_heap(struct call call);
void sma_close_heap(bool keeps_memory);
enum heap_result sma_heap_allocate(struct call call, size_t bytes, size_t alignment, void **block);
enum heap_result sma_heap_resize(struct call call, size_t bytes, void **block);
enum heap_result sma_heap_free(struct call call, void *block);
_Noreturn void sma_heap_fail(struct call call, enum heap_result result, const void *block,
                             size_t bytes);

/* operations.c */
void sma_open_operations(struct call call);
void sma_close_operations(struct call call);
ptl_md_t sma_descriptor(const void *start, size_t bytes, ptl_handle_eq_t events);
void sma_lock(void);
void sma_unlock(void);
struct operation *sma_begin(ptl_event_kind_t last_event);
ticket_t sma_launch(struct call call, struct operation *operation, int pe, int result);
void sma_progress(void);
void sma_await(ticket_t ticket);

/* context.c */
void sma_open_contexts(struct call call);
void sma_close_contexts(void);
void sma_note_put(struct call call, int pe);
void sma_quiet(struct call call);
void sma_quiet_every_context(struct call call);

/* transfer.c. The ticket is of what still uses the caller's buffer. */
enum urgency {
    BLOCKING,
    NON_BLOCKING,
};

ticket_t sma_start_put(struct call call, void *dest, const void *source, size_t bytes, int pe,
                       enum urgency urgency);
ticket_t sma_start_get(struct call call, void *dest, const void *source, size_t bytes, int pe);
void sma_put(struct call call, void *dest, const void *source, size_t bytes, int pe);
void sma_get(struct call call, void *dest, const void *source, size_t bytes, int pe);

/* The strides count elements. */
struct strides {
    ptrdiff_t dest, source;
    size_t count, size;
};

void sma_strided_put(struct call call, void *dest, const void *source, struct strides strides,
                     int pe);
void sma_strided_get(struct call call, void *dest, const void *source, struct strides strides,
                     int pe);

/* atomics.c. With no place for the old value, sma_atomic does not wait. */
void sma_atomic(struct call call, ptl_atomic_t atomic, void *dest, const void *operands,
                size_t width, void *old, int pe);
void sma_atomic_fetch(struct call call, const void *source, size_t width, void *value, int pe);
void sma_atomic_set(struct call call, void *dest, const void *value, size_t width, int pe);

/* locks.c */
void sma_close_locks(void);

/* signals.c. Collective routines name PEs by their number in the set. */
void sma_open_signals(struct call call);
void sma_close_signals(void);
struct active_set sma_enter_set(struct call call, int start, int log_stride, int size);
void sma_leave_set(void);
void sma_signal(const struct active_set *set, int to);
void sma_await_signal(const struct active_set *set, int from);
void sma_send_note(const struct active_set *set, int to, const void *payload, size_t bytes);
void sma_receive_note(const struct active_set *set, int from, void *payload, size_t bytes);

/* barrier.c */
enum purpose {
    FOR_BARRIER,
    FOR_SYNC,
    FOR_START,
    FOR_END,
    FOR_ALLOCATION,
    FOR_RESIZING,
    FOR_FREEING,
};

struct intent {
    uint32_t purpose;
    uint32_t is_shared; /* by every PE that the sender has heard of */
    uint64_t arguments[2];
};

bool sma_agree(struct call call, struct intent intent);
void sma_meet(struct call call, struct intent intent);
_Noreturn void sma_fail_to_meet(struct call call);

/* collectives.c */
void sma_spread(const struct active_set *set, void *dest, const void *source, size_t bytes,
                int root);

/* reduce.c. A combiner sets each of `into` to the result of it and one of `other`, in that order.
 */
typedef void combiner_t(void *into, const void *other, size_t count);

struct reduction {
    void *dest;
    const void *source;
    int count;
    size_t size;
    combiner_t *combine;
};

void sma_reduce(struct call call, struct reduction reduction, int start, int log_stride, int size);

/* ending.c */
void sma_watch_exit(void);
void sma_obey_notice(void);
bool sma_is_ending(void); /* by a global exit, so that the other PEs will meet nobody */
_Noreturn void sma_end_at_once(void);

/* life.c */
void sma_finish(struct call call, bool is_exiting);

static inline void sma_check_running(struct call call)
{
    if (!sma.is_running)
        sma_fail(call.name, "called before shmem_init, or after shmem_finalize");
}

static inline struct shmem_context *sma_context(struct call call)
{
    if (!call.context)
        sma_fail(call.name, "the context is null");
    return call.context == SHMEM_CTX_DEFAULT ? sma.default_context : call.context;
}

/* The same call, for what the library sends on its behalf. */
static inline struct call sma_own(struct call call)
{
    return (struct call){call.name, sma.own_context};
}

static inline int sma_member(const struct active_set *set, int number)
{
    return set->start + number * set->stride;
}

#define LOAD(word) __atomic_load_n(&(word), __ATOMIC_ACQUIRE)

/* Weak, since an old program may bring its own copy of an old name. */
#define ALIAS_OF(routine) __attribute__((weak, alias(#routine)))

#pragma GCC visibility pop

#endif
