/* Opening and closing the network interface, and the way of every command to the core. */
#include "portals/user/library.h"

#define SPINS_BEFORE_YIELD 1000
#define MAILBOX_RETRY_NS   50000 /* no event announces room in the mailbox */

struct ptl_library ptl_library;
static struct ptl_library *const library = &ptl_library;

static void lock(void)
{
    for (int spins = 0; __atomic_exchange_n(&library->lock, 1, __ATOMIC_ACQUIRE); spins++)
        if (spins >= SPINS_BEFORE_YIELD)
            ptl_host_yield();
}

int ptl_leave(int result)
{
    __atomic_store_n(&library->lock, 0, __ATOMIC_RELEASE);
    return result;
}

int ptl_enter(int if_closed)
{
    lock();
    if (library->open)
        return PTL_OK;
    return ptl_leave(library->initialised ? if_closed : PTL_NO_INIT);
}

int ptl_enter_ni(ptl_handle_ni_t ni)
{
    int result = ptl_enter(PTL_NI_INVALID);

    return result == PTL_OK && ni != PTL_THE_NI ? ptl_leave(PTL_NI_INVALID) : result;
}

int ptl_post_to_mailbox(const struct ptl_command *command)
{
    struct nic_command *place = nic_next_command(library->mailbox);

    if (!place)
        return PTL_MAILBOX_FULL;
    place->portals = *command;
    nic_post(library->mailbox, place, NIC_PORTALS);
    return PTL_OK;
}

static void wait_for_nic(uint32_t activity, int64_t timeout_ns)
{
    ptl_wait(activity, timeout_ns);
    if (library->settings.bridge->progress)
        library->settings.bridge->progress();
}

/* A kernel gives the result at once. The NIC gives one only if the command asks for it. */
int ptl_submit(const struct ptl_command *command)
{
    const struct ptl_shared *shared = library->shared;
    uint32_t results = shared->results;
    int result;

    while ((result = library->settings.bridge->submit(command)) == PTL_MAILBOX_FULL)
        wait_for_nic(ptl_activity(), MAILBOX_RETRY_NS);
    if (!library->mailbox || !command->wants_result)
        return result;
    for (;;) {
        uint32_t activity = ptl_activity();

        if (__atomic_load_n(&shared->results, __ATOMIC_ACQUIRE) != results)
            return (int)shared->result;
        wait_for_nic(activity, PTL_NO_LIMIT);
    }
}

int PtlInit(int *max_interfaces)
{
    if (!max_interfaces)
        return PTL_SEGV;
    *max_interfaces = 1;
    lock();
    library->initialised = true;
    return ptl_leave(PTL_OK);
}

void PtlFini(void)
{
    PtlNIFini(PTL_THE_NI);
    lock();
    library->initialised = false;
    ptl_leave(PTL_OK);
}

/* One allocation holds what is shared with the core, the tables of handles, and the extents. */
static size_t state_bytes(void)
{
    uint32_t capacity = library->settings.capacity;

    return ptl_shared_bytes(capacity) +
           (4 * sizeof(uint32_t) + sizeof(struct ptl_extent)) * capacity;
}

static int open_interface(void)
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
    library->freed_seen = 0;
    library->mailbox = NULL;

    int result = library->settings.bridge ? library->settings.bridge->open() : PTL_IFACE_INVALID;
    library->open = result == PTL_OK;
    if (!library->open)
        ptl_host_free(library->shared, state_bytes());
    return result;
}

static void close_interface(void)
{
    library->settings.bridge->close();
    for (struct ptl_reader *reader = library->readers; reader < library->readers + PTL_QUEUES;
         reader++) {
        if (reader->events)
            ptl_host_free(reader->events, reader->count * sizeof *reader->events);
        reader->events = NULL;
    }
    ptl_host_free(library->shared, state_bytes());
    library->open = false;
}

static ptl_ni_limits_t limits(void)
{
    int capacity = (int)library->settings.capacity;

    return (ptl_ni_limits_t){
        .max_mes = capacity,
        .max_mds = capacity,
        .max_eqs = PTL_QUEUES,
        .max_pt_index = PTL_PORTALS - 1,
        .max_me_list = capacity,
    };
}

int PtlNIInit(ptl_interface_t interface, ptl_pid_t pid, ptl_ni_limits_t *wanted,
              ptl_ni_limits_t *granted, ptl_handle_ni_t *ni)
{
    (void)wanted;
    lock();
    if (!library->initialised)
        return ptl_leave(PTL_NO_INIT);
    if (!ni)
        return ptl_leave(PTL_SEGV);
    if (interface != PTL_IFACE_DEFAULT)
        return ptl_leave(PTL_IFACE_INVALID);

    bool was_open = library->open;
    int result = was_open ? PTL_OK : open_interface();
    if (result != PTL_OK)
        return ptl_leave(result);
    if (pid != PTL_PID_ANY && pid != library->id.pid) {
        if (!was_open)
            close_interface();
        return ptl_leave(PTL_PID_INVALID);
    }
    if (granted)
        *granted = limits();
    *ni = PTL_THE_NI;
    return ptl_leave(PTL_OK);
}

int PtlNIFini(ptl_handle_ni_t ni)
{
    int result = ptl_enter_ni(ni);

    if (result != PTL_OK)
        return result;
    close_interface();
    return ptl_leave(PTL_OK);
}

static int copy_out(ptl_handle_ni_t ni, void *out, const void *value, size_t bytes)
{
    int result = ptl_enter_ni(ni);

    if (result != PTL_OK)
        return result;
    if (out)
        __builtin_memcpy(out, value, bytes);
    return ptl_leave(out ? PTL_OK : PTL_SEGV);
}

int PtlNIStatus(ptl_handle_ni_t ni, ptl_sr_index_t index, ptl_sr_value_t *value)
{
    int result = ptl_enter_ni(ni);

    if (result != PTL_OK)
        return result;
    if (index != PTL_SR_DROP_COUNT)
        return ptl_leave(PTL_SR_INDEX_INVALID);
    if (value)
        *value = __atomic_load_n(&library->shared->drops, __ATOMIC_RELAXED);
    return ptl_leave(value ? PTL_OK : PTL_SEGV);
}

int PtlGetId(ptl_handle_ni_t ni, ptl_process_id_t *id)
{
    return copy_out(ni, id, &library->id, sizeof *id);
}

int PtlGetUid(ptl_handle_ni_t ni, ptl_uid_t *uid)
{
    return copy_out(ni, uid, &library->uid, sizeof *uid);
}

int PtlGetJid(ptl_handle_ni_t ni, ptl_jid_t *jid)
{
    return copy_out(ni, jid, &library->jid, sizeof *jid);
}
