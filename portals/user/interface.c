/* Opening and closing the network interface. */
#include "portals/user/library.h"

#define SPINS_BEFORE_YIELD  1000
#define BUSY_ENTRY_RETRY_NS 50000 /* a transfer may end with no event */

struct ptl_library ptl_library;
static struct ptl_library *const library = &ptl_library;

void ptl_lock_slowly(void)
{
    for (int spins = 0; !ptl_try_lock(); spins++)
        if (spins >= SPINS_BEFORE_YIELD)
            ptl_host_yield();
}

int PtlInit(int *max_interfaces)
{
    if (!max_interfaces)
        return PTL_SEGV;
    *max_interfaces = 1;
    ptl_lock();
    library->initialised = true;
    return ptl_leave(PTL_OK);
}

void PtlFini(void)
{
    PtlNIFini(PTL_THE_NI);
    ptl_lock();
    library->initialised = false;
    ptl_leave(PTL_OK);
}

/* One allocation holds what is shared with the core, and the library's tables. */
static size_t state_bytes(void)
{
    uint32_t capacity = library->settings.capacity;

    return ptl_shared_bytes(capacity) +
           (4 * sizeof(uint32_t) + sizeof(struct ptl_extent) + 1) * capacity;
}

static int open_interface(ptl_interface_t interface, ptl_pid_t pid)
{
    library->settings = ptl_host_settings();
    library->shared = ptl_host_allocate(state_bytes());
    if (!library->shared)
        return PTL_NO_SPACE;

    size_t capacity = library->settings.capacity;
    uint32_t *tables = library->shared->freed + 2 * capacity;
    library->entries = (struct ptl_handles){.slots = tables, .free = tables + capacity};
    tables += 2 * capacity;
    library->descriptors = (struct ptl_handles){.slots = tables, .free = tables + capacity};
    library->extents = (struct ptl_extent *)(tables + 2 * capacity);
    library->entry_states = (uint8_t *)(library->extents + capacity);
    library->freed_seen = 0;
    library->mailbox = NULL;
    library->doorbell = NULL;
    library->sleeps = library->settings.is_runtime;

    const struct ptl_bridge *bridge = library->settings.bridge;
    int result = bridge ? bridge->open(interface, pid) : PTL_IFACE_INVALID;
    library->sleeps |= library->id.pid == NIC_SYSTEM_PID;
    library->open = result == PTL_OK;
    if (!library->open)
        ptl_host_free(library->shared, state_bytes());
    return result;
}

/* What the caller has sent is first given time to leave its mailbox. */
static void close_interface(void)
{
    ptl_sync();
    library->settings.bridge->close();
    for (struct ptl_reader *reader = library->readers; reader < library->readers + PTL_QUEUES;
         reader++) {
        if (reader->events)
            ptl_host_free(reader->events, reader->count * sizeof *reader->events);
        reader->events = NULL;
    }
    ptl_host_free(library->shared, state_bytes());
    library->open = false;
    library->members = 0;
}

static ptl_ni_limits_t limits(void)
{
    int capacity = (int)library->settings.capacity;

    return (ptl_ni_limits_t){
        .max_mes = capacity,
        .max_mds = capacity,
        .max_eqs = PTL_QUEUES,
        .max_ac_index = PTL_ACCESS_ENTRIES - 1,
        .max_pt_index = PTL_PORTALS - 1,
        .max_md_iovecs = PTL_MAX_SEGMENTS,
        .max_me_list = (int)ptl_longest_list(capacity),
        .max_getput_md = PTL_INLINE_BYTES,
    };
}

static bool is_ours(ptl_interface_t interface)
{
    return interface == PTL_IFACE_SYSTEM ||
           (interface < IFACE_FROM_BRIDGE_AND_NALID(PTL_BRIDGE_K, 0) &&
            NALID_FROM_IFACE(interface) <= PTL_IFACE_SS_ACCEL);
}

/* PtlNIInit, with the result that a dialect gives for an interface that was open already. */
int ptl_open(ptl_interface_t interface, ptl_pid_t pid, ptl_ni_limits_t *granted,
             ptl_handle_ni_t *ni, int if_open)
{
    ptl_lock();
    if (!library->initialised)
        return ptl_leave(PTL_NO_INIT);
    if (!ni)
        return ptl_leave(PTL_SEGV);
    if (!is_ours(interface))
        return ptl_leave(PTL_IFACE_INVALID);
    if (pid != PTL_PID_ANY && (pid > PTL_MAX_PID || (library->open && pid != library->id.pid)))
        return ptl_leave(PTL_PID_INVALID);

    int result = library->open ? if_open : open_interface(interface, pid);
    if (!library->open)
        return ptl_leave(result);
    if (granted)
        *granted = limits();
    *ni = PTL_THE_NI;
    return ptl_leave(result);
}

int PtlNIInit(ptl_interface_t interface, ptl_pid_t pid, ptl_ni_limits_t *wanted,
              ptl_ni_limits_t *granted, ptl_handle_ni_t *ni)
{
    (void)wanted;
    return ptl_open(interface, pid, granted, ni, PTL_OK);
}

int PtlNIFini(ptl_handle_ni_t ni)
{
    int result = ptl_enter_ni(ni);

    if (result != PTL_OK)
        return result;
    close_interface();
    return ptl_leave(PTL_OK);
}

int PtlNIJoin(ptl_handle_ni_t *ni)
{
    int interfaces;

    PtlInit(&interfaces);
    int result = ptl_open(PTL_IFACE_DEFAULT, PTL_PID_ANY, NULL, ni, PTL_OK);

    if (result != PTL_OK)
        return result;
    ptl_lock();
    library->members++;
    return ptl_leave(PTL_OK);
}

static void empty_portal(ptl_pt_index_t portal)
{
    struct ptl_command first = {
        .operation = PTL_OP_INSPECT,
        .wants_result = true,
        .post = {.me = PTL_HANDLE_NONE, .portal = portal},
    };
    struct ptl_command removal = {.operation = PTL_OP_ME_UNLINK, .wants_result = true};

    while (ptl_submit(&first) == PTL_OK) {
        removal.handle = library->shared->entry.handle;
        if (ptl_submit(&removal) == PTL_ME_IN_USE)
            ptl_wait(ptl_activity(), BUSY_ENTRY_RETRY_NS);
    }
}

int PtlNILeave(ptl_handle_ni_t ni, ptl_pt_index_t first_portal, ptl_pt_index_t last_portal)
{
    int result = ptl_enter_ni(ni);

    if (result != PTL_OK)
        return result;
    if (first_portal > last_portal || last_portal >= PTL_PORTALS)
        return ptl_leave(PTL_PT_INDEX_INVALID);
    if (library->members <= 1) {
        close_interface();
        return ptl_leave(PTL_OK);
    }
    for (ptl_pt_index_t portal = first_portal; portal <= last_portal; portal++)
        empty_portal(portal);
    library->members--;
    return ptl_leave(PTL_OK);
}
