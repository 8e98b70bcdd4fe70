/*
 * Inside the Portals library. It turns calls into commands, and a bridge takes them to wherever
 * this process's copy of the core runs. All but the hosted files are freestanding, so that the PCT
 * and the personality use the same library as programs do.
 */
#ifndef PORTALS_USER_LIBRARY_H
#define PORTALS_USER_LIBRARY_H

#include "portals/core/address_map.h"
#include "portals/firmware/nic.h"

#include <portals3.h>

/* The priority that runs after every other, in a static program too. */
#define PTL_LAST_DESTRUCTOR 101

#pragma GCC visibility push(hidden)

#define PTL_THE_NI          ((ptl_handle_ni_t)PTL_KIND_NI << PTL_KIND_SHIFT)
#define PTL_NO_LIMIT        (-1)
#define PTL_FABRIC_VARIABLE "CNW_FABRIC" /* names the socket of a fabric, on the service node */

struct ptl_bridge {
    /* Sets the library's identity, and its mailbox if it has one. Returns a Portals result. */
    int (*open)(ptl_interface_t interface, ptl_pid_t pid);
    void (*close)(void);
    int (*submit)(const struct ptl_command *command);

    /* Returns when `activity` has changed or the time is up, and perhaps sooner. */
    void (*sleep)(uint32_t activity, int64_t timeout_ns);

    void (*progress)(void);                           /* optional: runs a NIC that lives here */
    int (*watch)(uint32_t activity, int *timeout_ms); /* optional: returns a descriptor to poll */
};

/* What a rank that polls in vain does for its host's sake. */
enum ptl_rest {
    PTL_REST_NEVER,
    PTL_REST_HALT,        /* by the wall clock, on a host with too few cores */
    PTL_REST_HINT,        /* by the exact clock */
    PTL_REST_HINT_SHARED, /* the same, where ranks also talk through shared memory */
};

struct ptl_settings {
    const struct ptl_bridge *bridge;
    uint32_t capacity;
    bool is_runtime; /* the PCT or the personality, not a program */
    enum ptl_rest rest;
};

/* The handles of one kind. A free slot keeps its generation, without the kind. */
struct ptl_handles {
    ptl_handle_any_t *slots;
    uint32_t *free;
    uint32_t free_count, used;
};

#define PTL_ENDLESS UINT32_MAX

/*
 * What the library remembers of a descriptor and of an entry. Where the NIC runs the core, a call
 * waits for its result unless these show that it cannot fail.
 */
struct ptl_extent {
    uint64_t bytes;
    uint32_t sure_uses; /* it stays active for at least this many, or PTL_ENDLESS */
    bool writable;
    bool is_served; /* it has an entry, so peers can use it up */
    bool has_asked; /* for a response, at some time */
    bool is_cray;
};

enum ptl_entry_state {
    PTL_ENTRY_GOES = 0x1,       /* with its descriptor */
    PTL_ENTRY_TAKEN = 0x2,      /* it may have a descriptor */
    PTL_ENTRY_MAY_VANISH = 0x4, /* at any time */
};

struct ptl_reader {
    ptl_handle_eq_t handle;
    ptl_event_t *events; /* NULL if this is not in use */
    uint32_t count, consumed;
    ptl_eq_handler_t handler;
};

struct ptl_library {
    int lock;
    bool initialised, open;
    struct ptl_settings settings;
    bool sleeps; /* when it waits, as the system's and the service node's processes do */
    unsigned debug_mask;
    unsigned members; /* libraries that have joined the interface and not left it */
    struct ptl_shared *shared;
    ptl_process_id_t id;
    ptl_uid_t uid;
    ptl_jid_t jid;
    struct nic_mailbox *mailbox;               /* set if the NIC runs the core */
    const struct ptl_address_map *address_map; /* and what it will check buffers against */
    volatile uint32_t *doorbell;               /* if set, a command needs nothing of the bridge */
    uint32_t freed_seen, handles_made;
    struct ptl_handles entries, descriptors;
    struct ptl_extent *extents; /* these two by slot */
    uint8_t *entry_states;
    struct ptl_reader readers[PTL_QUEUES];
};

extern struct ptl_library ptl_library;
extern const struct ptl_bridge ptl_qk_bridge, ptl_device_bridge, ptl_service_bridge;

/* What the library needs of its surroundings: hosted.c, or the PCT's and personality's runtime. */
struct ptl_settings ptl_host_settings(void);
void *ptl_host_allocate(size_t bytes); /* zeroed and page-aligned, or NULL */
void ptl_host_free(void *memory, size_t bytes);
uint64_t ptl_host_now(void); /* nanoseconds */
void ptl_host_yield(void);

/* interface.c */
void ptl_lock_slowly(void);
int ptl_open(ptl_interface_t interface, ptl_pid_t pid, ptl_ni_limits_t *granted,
             ptl_handle_ni_t *ni, int if_open);

/* submit.c. Under the lock, these return a Portals result; the first perhaps PTL_MAILBOX_FULL. */
int ptl_post_to_mailbox(const struct ptl_command *command);
int ptl_submit(const struct ptl_command *command);
int ptl_sync(void);

/* handles.c */
ptl_handle_any_t ptl_next_generation(ptl_handle_any_t last, enum ptl_handle_kind kind,
                                     uint32_t slot);
ptl_handle_any_t ptl_new_handle(enum ptl_handle_kind kind);
void ptl_forget_handle(ptl_handle_any_t handle);
void ptl_collect_freed(void);

/* descriptors.c. Under the lock, before the command that makes or updates a descriptor. */
int ptl_prepare_descriptor(struct ptl_command *command, const ptl_md_t *md,
                           struct ptl_extent *extent);

/* events.c */
bool ptl_has_unread_event(void);
int ptl_release_queue(ptl_handle_eq_t eq, enum ptl_operation operation);
int ptl_poll(const ptl_handle_eq_t *eqs, int count, ptl_time_t timeout, ptl_event_t *event,
             int *which, void (*before_look)(const ptl_handle_eq_t *eqs, int count));

/* wait.c */
void ptl_wait(uint32_t activity, int64_t timeout_ns);

static inline uint32_t ptl_activity(void)
{
    return __atomic_load_n(&ptl_library.shared->activity, __ATOMIC_ACQUIRE);
}

static inline bool ptl_try_lock(void)
{
    return !__atomic_exchange_n(&ptl_library.lock, 1, __ATOMIC_ACQUIRE);
}

static inline void ptl_lock(void)
{
    if (__builtin_expect(!ptl_try_lock(), 0))
        ptl_lock_slowly();
}

/* Gives the lock back, and returns its argument. */
static inline int ptl_leave(int result)
{
    __atomic_store_n(&ptl_library.lock, 0, __ATOMIC_RELEASE);
    return result;
}

/* This and the other ways to enter keep the lock if they return PTL_OK. */
static inline int ptl_enter(int if_closed)
{
    ptl_lock();
    if (ptl_library.open)
        return PTL_OK;
    return ptl_leave(ptl_library.initialised ? if_closed : PTL_NO_INIT);
}

static inline int ptl_enter_ni(ptl_handle_ni_t ni)
{
    int result = ptl_enter(PTL_NI_INVALID);

    return result == PTL_OK && ni != PTL_THE_NI ? ptl_leave(PTL_NI_INVALID) : result;
}

static inline bool ptl_is_live(ptl_handle_any_t handle, enum ptl_handle_kind kind)
{
    const struct ptl_handles *table =
        kind == PTL_KIND_ME ? &ptl_library.entries : &ptl_library.descriptors;

    if (ptl_library.freed_seen !=
        __atomic_load_n(&ptl_library.shared->freed_count, __ATOMIC_RELAXED))
        ptl_collect_freed();
    return ptl_kind(handle) == kind && ptl_slot(handle) < table->used &&
           table->slots[ptl_slot(handle)] == handle;
}

static inline int ptl_enter_with(ptl_handle_any_t handle, enum ptl_handle_kind kind)
{
    int invalid = kind == PTL_KIND_ME ? PTL_ME_INVALID : PTL_MD_INVALID;
    int result = ptl_enter(invalid);

    return result == PTL_OK && !ptl_is_live(handle, kind) ? ptl_leave(invalid) : result;
}

static inline struct ptl_reader *ptl_find_reader(ptl_handle_eq_t handle)
{
    struct ptl_reader *reader = &ptl_library.readers[ptl_slot(handle) % PTL_QUEUES];

    return reader->events && reader->handle == handle ? reader : NULL;
}

/* ptl_post_to_mailbox, for a command of which only the first bytes matter. */
PTL_ALWAYS_INLINE int ptl_post_part(const struct ptl_command *command, size_t bytes)
{
    struct nic_mailbox *mailbox = ptl_library.mailbox;
    volatile uint32_t *doorbell = ptl_library.doorbell;
    struct nic_command *place = nic_next_command(mailbox);

    if (!place)
        return PTL_MAILBOX_FULL;
    __builtin_memcpy(&place->portals, command, bytes);
    nic_post(mailbox, place, NIC_PORTALS);
    if (doorbell)
        *doorbell = NIC_DOORBELL_VALUE;
    return PTL_OK;
}

/* Whether an id, wildcards and all, could be a process's. */
static inline bool ptl_is_pattern(ptl_process_id_t id)
{
    return id.pid <= PTL_MAX_PID || id.pid == PTL_PID_ANY;
}

#pragma GCC visibility pop

#endif
