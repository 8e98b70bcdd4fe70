/* Event queues, from the reader's side. */
#include "portals/user/library.h"

#define NS_PER_MS 1000000LL

static void free_events(struct ptl_reader *reader)
{
    ptl_host_free(reader->events, reader->count * sizeof *reader->events);
    reader->events = NULL;
}

static int make_queue(ptl_size_t count, ptl_eq_handler_t handler, ptl_handle_eq_t *eq)
{
    uint32_t slot = 0;

    while (slot < PTL_QUEUES && ptl_library.readers[slot].events)
        slot++;
    if (slot == PTL_QUEUES || count > PTL_MAX_EVENTS)
        return PTL_NO_SPACE;

    struct ptl_reader *reader = &ptl_library.readers[slot];
    *reader = (struct ptl_reader){
        .handle = ptl_next_generation(reader->handle, PTL_KIND_EQ, slot),
        .count = 2,
        .handler = handler,
    };
    while (reader->count < count)
        reader->count *= 2;
    reader->events = ptl_host_allocate(reader->count * sizeof *reader->events);
    if (!reader->events)
        return PTL_NO_SPACE;

    int result = ptl_submit(&(struct ptl_command){
        .operation = PTL_OP_EQ_ALLOC,
        .wants_result = true,
        .queue = {(uint64_t)reader->events, reader->count, reader->handle},
    });
    if (result == PTL_OK)
        *eq = reader->handle;
    else
        free_events(reader);
    return result;
}

int PtlEQAlloc(ptl_handle_ni_t ni, ptl_size_t count, ptl_eq_handler_t handler, ptl_handle_eq_t *eq)
{
    int result = ptl_enter_ni(ni);

    if (result != PTL_OK)
        return result;
    if (!eq)
        return ptl_leave(PTL_SEGV);
    *eq = PTL_EQ_NONE;
    return ptl_leave(count ? make_queue(count, handler, eq) : PTL_OK);
}

int ptl_release_queue(ptl_handle_eq_t eq, enum ptl_operation operation)
{
    int result = ptl_enter(PTL_EQ_INVALID);

    if (result != PTL_OK)
        return result;
    struct ptl_reader *reader = ptl_find_reader(eq);
    if (!reader)
        return ptl_leave(PTL_EQ_INVALID);
    result = ptl_submit(
        &(struct ptl_command){.operation = operation, .wants_result = true, .handle = eq});
    if (result == PTL_OK)
        free_events(reader);
    return ptl_leave(result);
}

int PtlEQFree(ptl_handle_eq_t eq)
{
    return ptl_release_queue(eq, PTL_OP_EQ_FREE);
}

static const ptl_event_t *next_event(const struct ptl_reader *reader)
{
    return &reader->events[reader->consumed & (reader->count - 1)];
}

/* How far the next slot's event is beyond the one awaited; negative if that has yet to come. */
static int32_t lead(const struct ptl_reader *reader)
{
    ptl_seq_t sequence = __atomic_load_n(&next_event(reader)->sequence, __ATOMIC_ACQUIRE);

    return (int32_t)(sequence - (reader->consumed + 1));
}

static inline int read_event(struct ptl_reader *reader, ptl_event_t *event)
{
    int result = PTL_OK;

    for (int32_t ahead; (ahead = lead(reader)) >= 0; reader->consumed++) {
        if (ahead == 0) {
            *event = *next_event(reader);
            __atomic_thread_fence(__ATOMIC_ACQUIRE);
            if (lead(reader) == 0) {
                reader->consumed++;
                return result;
            }
        }
        result = PTL_EQ_DROPPED; /* this one was overwritten, so newer ones are sure to follow */
    }
    return PTL_EQ_EMPTY;
}

static bool are_queues(const ptl_handle_eq_t *eqs, int count)
{
    for (int i = 0; i < count; i++)
        if (!ptl_find_reader(eqs[i]))
            return false;
    return count > 0;
}

static int read_any(const ptl_handle_eq_t *eqs, int count, ptl_event_t *event, int *which)
{
    for (int i = 0; i < count; i++) {
        int result = read_event(ptl_find_reader(eqs[i]), event);

        if (result != PTL_EQ_EMPTY) {
            *which = i;
            return result;
        }
    }
    return PTL_EQ_EMPTY;
}

/* Looks at the queues once. If they are empty, `activity` is what to wait on. */
static int poll_once(const ptl_handle_eq_t *eqs, int count, ptl_event_t *event, int *which,
                     uint32_t *activity)
{
    int result = ptl_enter(PTL_EQ_INVALID);

    if (result != PTL_OK)
        return result;
    if (!eqs || !event || !which)
        return ptl_leave(PTL_SEGV);
    if (!are_queues(eqs, count))
        return ptl_leave(PTL_EQ_INVALID);
    *activity = ptl_activity();
    result = read_any(eqs, count, event, which);
    if (result == PTL_EQ_EMPTY && ptl_library.settings.bridge->progress) {
        ptl_library.settings.bridge->progress();
        result = read_any(eqs, count, event, which);
    }
    bool has_event = result == PTL_OK || result == PTL_EQ_DROPPED;
    ptl_eq_handler_t handler = has_event ? ptl_find_reader(eqs[*which])->handler : NULL;

    ptl_leave(result);
    if (handler)
        handler(event);
    return result;
}

static __attribute__((noinline)) int get_slowly(ptl_handle_eq_t eq, ptl_event_t *event)
{
    uint32_t activity;
    int which;

    return poll_once(&eq, 1, event, &which, &activity);
}

/* The usual cases come first: an empty queue, which needs no lock, and one with no handler. */
int PtlEQGet(ptl_handle_eq_t eq, ptl_event_t *event)
{
    struct ptl_reader *reader = ptl_find_reader(eq);

    if (!reader || !event)
        return get_slowly(eq, event);
    uint32_t consumed = __atomic_load_n(&reader->consumed, __ATOMIC_RELAXED);
    const ptl_event_t *next = &reader->events[consumed & (reader->count - 1)];
    ptl_seq_t sequence = __atomic_load_n(&next->sequence, __ATOMIC_ACQUIRE);

    if ((int32_t)(sequence - consumed) <= 0 && !ptl_library.settings.bridge->progress)
        return PTL_EQ_EMPTY;
    if (sequence != consumed + 1 || reader->handler)
        return get_slowly(eq, event);
    *event = *next;
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    if (!ptl_try_lock())
        return get_slowly(eq, event);
    bool is_ours = reader->consumed == consumed && next->sequence == sequence;

    reader->consumed += is_ours; /* unless another thread took it, or the core overwrote it */
    ptl_leave(PTL_OK);
    return is_ours ? PTL_OK : get_slowly(eq, event);
}

int PtlEQPeek(ptl_handle_eq_t eq, ptl_event_t *event)
{
    int result = ptl_enter(PTL_EQ_INVALID);

    if (result != PTL_OK)
        return result;
    const struct ptl_reader *reader = ptl_find_reader(eq);
    if (!reader || !event)
        return ptl_leave(reader ? PTL_SEGV : PTL_EQ_INVALID);
    if (ptl_library.settings.bridge->progress)
        ptl_library.settings.bridge->progress();
    struct ptl_reader copy = *reader;

    return ptl_leave(read_event(&copy, event));
}

static uint64_t deadline_of(ptl_time_t timeout)
{
    return timeout == 0 || timeout == PTL_TIME_FOREVER ? 0 : ptl_host_now() + timeout * NS_PER_MS;
}

/* One turn of a wait. Returns false if the time is up. */
static bool wait_on(uint32_t activity, ptl_time_t timeout, uint64_t deadline)
{
    int64_t left = deadline ? (int64_t)(deadline - ptl_host_now()) : PTL_NO_LIMIT;

    if (timeout == 0 || (deadline && left <= 0))
        return false;
    ptl_wait(activity, left);
    return true;
}

/* PtlEQPoll, with something that a dialect does before each look at the queues. */
int ptl_poll(const ptl_handle_eq_t *eqs, int count, ptl_time_t timeout, ptl_event_t *event,
             int *which, void (*before_look)(const ptl_handle_eq_t *eqs, int count))
{
    uint64_t deadline = deadline_of(timeout);
    uint32_t activity = 0;
    int result;

    do {
        if (before_look)
            before_look(eqs, count);
        result = poll_once(eqs, count, event, which, &activity);
    } while (result == PTL_EQ_EMPTY && wait_on(activity, timeout, deadline));
    return result;
}

int PtlEQPoll(ptl_handle_eq_t *eqs, int count, ptl_time_t timeout, ptl_event_t *event, int *which)
{
    return ptl_poll(eqs, count, timeout, event, which, NULL);
}

int PtlEQWait(ptl_handle_eq_t eq, ptl_event_t *event)
{
    int which;

    return ptl_poll(&eq, 1, PTL_TIME_FOREVER, event, &which, NULL);
}

int PtlProgress(ptl_handle_any_t handle, ptl_time_t timeout)
{
    uint64_t deadline = deadline_of(timeout);
    ptl_handle_ni_t ni;
    int result = PtlNIHandle(handle, &ni);
    uint32_t activity = result == PTL_OK ? ptl_activity() : 0;

    while (result == PTL_OK && (result = ptl_enter_ni(ni)) == PTL_OK) {
        if (ptl_library.settings.bridge->progress)
            ptl_library.settings.bridge->progress();
        if (ptl_leave(ptl_has_unread_event() || ptl_activity() != activity) ||
            !wait_on(activity, timeout, deadline))
            break;
    }
    return result;
}

bool ptl_has_unread_event(void)
{
    for (int slot = 0; slot < PTL_QUEUES; slot++)
        if (ptl_library.readers[slot].events && lead(&ptl_library.readers[slot]) >= 0)
            return true;
    return false;
}

int PtlPollFd(ptl_handle_ni_t ni, int *fd, int *timeout_ms)
{
    int result = ptl_enter_ni(ni);

    if (result != PTL_OK)
        return result;
    if (!fd || !timeout_ms)
        return ptl_leave(PTL_SEGV);
    if (!ptl_library.settings.bridge->watch)
        return ptl_leave(PTL_FAIL);
    *fd = ptl_library.settings.bridge->watch(ptl_activity(), timeout_ms);
    if (ptl_has_unread_event())
        *timeout_ms = 0;
    return ptl_leave(PTL_OK);
}
