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

#pragma GCC visibility push(hidden)

#define PTL_THE_NI          ((ptl_handle_ni_t)PTL_KIND_NI << PTL_KIND_SHIFT)
#define PTL_NO_LIMIT        (-1)
#define PTL_FABRIC_VARIABLE "CNW_FABRIC" /* names the socket of a fabric, on the service node */

struct ptl_bridge {
    /* Sets the library's identity, and its mailbox if it has one. Returns a Portals result. */
    int (*open)(void);
    void (*close)(void);
    int (*submit)(const struct ptl_command *command);

    /* Returns when `activity` has changed or the time is up, and perhaps sooner. No lock is held.
     */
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

/* What the library remembers of a descriptor. */
struct ptl_extent {
    uint64_t length : 63;
    uint64_t writable : 1;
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
    struct ptl_shared *shared;
    ptl_process_id_t id;
    ptl_uid_t uid;
    ptl_jid_t jid;
    struct nic_mailbox *mailbox;               /* set if the NIC runs the core */
    const struct ptl_address_map *address_map; /* and what it will check buffers against */
    uint32_t freed_seen, handles_made;
    struct ptl_handles entries, descriptors;
    struct ptl_extent *extents; /* by slot */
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

/* interface.c. ptl_enter takes the lock if it returns PTL_OK; ptl_leave returns its argument. */
int ptl_enter(int if_closed);
int ptl_leave(int result);
int ptl_enter_ni(ptl_handle_ni_t ni);
int ptl_submit(const struct ptl_command *command);
int ptl_post_to_mailbox(const struct ptl_command *command);

/* handles.c */
ptl_handle_any_t ptl_next_generation(ptl_handle_any_t last, enum ptl_handle_kind kind,
                                     uint32_t slot);
ptl_handle_any_t ptl_new_handle(enum ptl_handle_kind kind);
void ptl_forget_handle(ptl_handle_any_t handle);
bool ptl_is_live(ptl_handle_any_t handle, enum ptl_handle_kind kind);

/* events.c */
struct ptl_reader *ptl_find_reader(ptl_handle_eq_t handle);
bool ptl_has_unread_event(void);

/* wait.c */
void ptl_wait(uint32_t activity, int64_t timeout_ns);

static inline uint32_t ptl_activity(void)
{
    return __atomic_load_n(&ptl_library.shared->activity, __ATOMIC_ACQUIRE);
}

#pragma GCC visibility pop

#endif
