/* The Portals interface: opening it, reading its events and leaving it. */
#include <stdlib.h>

#include "provider.h"

#define JOB_SIZE_LIMIT 65536

/* The most events read from one queue at a time, so that a flood cannot keep the caller here. */
#define EVENT_BATCH 256

/* A descriptor that is used once logs at most its send, the answer and its removal. */
#define EVENTS_PER_OPERATION 3

struct network network;

ptl_md_t descriptor(const void *start, size_t length, int threshold, unsigned options,
                    ptl_handle_eq_t eq, void *owner)
{
    return (ptl_md_t){
        .start = length ? (void *)start : NULL,
        .length = length,
        .threshold = threshold,
        .options = options | PTL_MD_EVENT_START_DISABLE,
        .user_ptr = owner,
        .eq_handle = eq,
    };
}

/* Appends an entry that only marks a place in a portal's list, until it is given a descriptor. */
ptl_handle_me_t attach_anchor(enum portal portal)
{
    ptl_handle_me_t anchor;
    require(PtlMEAttach(network.ni, portal, ANY_PROCESS, 0, 0, PTL_RETAIN, PTL_INS_AFTER, &anchor),
            "attach a match entry");
    return anchor;
}

/* Inserts, after the anchor, an entry that logs the headers of puts and keeps no data. */
void attach_catcher(ptl_handle_me_t anchor, ptl_match_bits_t bits, ptl_match_bits_t ignore,
                    ptl_handle_eq_t eq)
{
    ptl_md_t md = descriptor(NULL, 0, PTL_MD_THRESH_INF,
                             PTL_MD_OP_PUT | PTL_MD_TRUNCATE | PTL_MD_ACK_DISABLE, eq, NULL);
    ptl_handle_me_t entry;
    ptl_handle_md_t handle;
    require(PtlMEMDPost(network.ni, anchor, ANY_PROCESS, bits, ignore, PTL_RETAIN, PTL_INS_AFTER,
                        md, PTL_RETAIN, &entry, &handle, PTL_EQ_NONE),
            "post a match entry");
}

/*
 * Room for every peer must be ready before our address is published, and libfabric names the peers
 * only afterwards. So their number comes from the launcher, which tells every rank the same.
 */
static unsigned job_size(void)
{
    const char *text = getenv("PMI_SIZE");
    if (!text)
        return 1;
    char *end;
    unsigned long size = strtoul(text, &end, 10);
    if (*end || size < 1 || size > JOB_SIZE_LIMIT)
        fatal("PMI_SIZE is '%s', not a number from 1 to %d", text, JOB_SIZE_LIMIT);
    return size;
}

static ptl_handle_eq_t open_queue(size_t events)
{
    ptl_handle_eq_t eq;
    require(PtlEQAlloc(network.ni, events, PTL_EQ_HANDLER_NONE, &eq), "allocate an event queue");
    return eq;
}

/* Each queue holds all the events that the credits and the limits allow, so none can overflow. */
static void open_queues(void)
{
    size_t messages = (size_t)network.job_size * credit_window();
    size_t receives = MIN(messages + 1, POSTED_LIMIT);
    network.unexpected = open_queue(messages + slabs_event_limit());
    network.matched = open_queue(2 * receives + control_event_limit());
    network.outgoing =
        open_queue(BOUNCE_BLOCKS + EVENTS_PER_OPERATION * (EXPOSED_LIMIT + TRANSFER_LIMIT));
}

/* The interface outlives the provider if SHMEM is using it too. */
static void close_queues(void)
{
    require(PtlEQFree(network.unexpected), "free an event queue");
    require(PtlEQFree(network.matched), "free an event queue");
    require(PtlEQFree(network.outgoing), "free an event queue");
}

int network_open(void)
{
    if (network.job_size)
        return -FI_EBUSY;

    int result = PtlNIJoin(&network.ni);
    if (result != PTL_OK)
        fatal("there is no Portals interface (%s): start MPI programs with yod",
              PtlErrorStr(result));
    require(PtlGetId(network.ni, &network.self), "read this process's address");
    network.job_size = job_size();

    open_queues();
    peers_open();
    control_open();
    receive_open(slabs_open());
    bounce_open();
    expose_open();
    regions_open();
    return 0;
}

static void check_drops(void)
{
    ptl_sr_value_t drops;
    require(PtlNIStatus(network.ni, PTL_SR_DROP_COUNT, &drops), "read the count of drops");
    if (drops)
        fatal("Portals dropped %lu incoming request(s), such as an access outside a window", drops);
}

void network_close(void)
{
    while (send_backlogged() || bounce_busy() || transfer_busy()) {
        network_idle();
        network_progress();
    }
    control_barrier();
    check_drops();
    close_queues();
    require(PtlNILeave(network.ni, PORTAL_MESSAGE, PORTAL_CONTROL), "leave the interface");

    untagged_close();
    unexpected_close();
    receive_close();
    slabs_close();
    peers_close();
    network = (struct network){0};
}

/* False if the queue is empty. */
static inline bool handle_next(ptl_handle_eq_t eq, void (*handle)(const ptl_event_t *event))
{
    ptl_event_t event;
    int result = PtlEQGet(eq, &event);
    if (result == PTL_EQ_EMPTY)
        return false;
    require(result, "read every event");
    if (event.ni_fail_type != PTL_NI_OK)
        fatal("a transfer failed in the network (%s)", PtlEventKindStr(event.type));
    handle(&event);
    return true;
}

static inline void drain(ptl_handle_eq_t eq, void (*handle)(const ptl_event_t *event))
{
    for (int count = 0; count < EVENT_BATCH; count++)
        if (!handle_next(eq, handle))
            return;
    network.is_settled = false;
}

static void matched_event(const ptl_event_t *event)
{
    if (event->md.user_ptr)
        receive_event(event);
    else
        control_event(event);
}

static void outgoing_event(const ptl_event_t *event)
{
    struct operation *operation = event->md.user_ptr;
    if (!operation)
        bounce_event(event);
    else if (event->type == PTL_EVENT_UNLINK)
        operation->finish(operation);
}

/* Handles what has happened, then starts whatever that has made room for. Never waits. */
void network_progress(void)
{
    drain(network.matched, matched_event);
    drain(network.unexpected, slab_event);
    drain(network.outgoing, outgoing_event);
    receive_progress();
    transfer_progress();
    send_progress();
}

/*
 * A poll that follows one which completed nothing. A message's latency includes half of such a
 * poll and the whole of the next, so the first looks at one word and the second stops at a match.
 */
void network_poll_again(void)
{
    ptl_seq_t activity = PtlIdle(network.ni);
    if (network.is_settled && activity == network.settled_at && !receive_waits() &&
        !transfer_waits() && !send_backlogged())
        return;
    network.is_settled = false;
    if (handle_next(network.matched, matched_event) && completion_ready() && !send_backlogged())
        return;
    network.is_settled = true;
    network.settled_at = activity;
    check_drops();
    network_progress();
}

/* Comes just before any other poll when the last one found nothing. */
void network_idle(void)
{
    check_drops();
    PtlIdle(network.ni);
}
