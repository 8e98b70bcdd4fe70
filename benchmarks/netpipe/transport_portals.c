/*
 * Messages by Portals 3.3. The source and the sink each have one descriptor, on a portal with one
 * match entry, from `open` to `close`. With puts the sender acts, and the receiver only waits.
 * With gets the receiver acts, and to send is to wait until the source has been read.
 *
 * The interface is shared with MPI, which closes it.
 */
#include <mpi.h>
#include <portals3.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/benchmark.h"
#include "transport.h"

/* Clear of the portals that MPI uses. */
#define SOURCE_PORTAL 20
#define SINK_PORTAL   21

#define EVENT_KINDS        (PTL_EVENT_UNLINK + 1)
#define EVENTS_PER_MESSAGE 2 /* a rank may both send and receive in a turn */

static ptl_process_id_t peer;
static ptl_handle_eq_t queue;
static ptl_handle_md_t source, sink;
static long unclaimed[EVENT_KINDS]; /* events that came while another kind was awaited */
static long unsettled_puts;

/* The peer may be waiting for a message that will never come, so the whole job must end. */
static _Noreturn void give_up(const char *action, const char *cause)
{
    fprintf(stderr, "netpipe: rank %d: cannot %s: %s\n", world_rank, action, cause);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

static void require(int result, const char *action)
{
    if (result != PTL_OK)
        give_up(action, PtlErrorStr(result));
}

static ptl_handle_md_t expose(ptl_handle_ni_t interface, ptl_pt_index_t portal, void *start,
                              size_t bytes, unsigned operation)
{
    ptl_md_t description = {
        .start = start,
        .length = bytes,
        .threshold = PTL_MD_THRESH_INF,
        .options = operation | PTL_MD_MANAGE_REMOTE | PTL_MD_EVENT_START_DISABLE,
        .eq_handle = queue,
    };
    ptl_handle_me_t entry;
    ptl_handle_md_t descriptor;
    require(PtlMEAttach(interface, portal, peer, 0, 0, PTL_UNLINK, PTL_INS_AFTER, &entry),
            "attach a match entry");
    require(PtlMDAttach(entry, description, PTL_RETAIN, &descriptor), "attach a descriptor");
    return descriptor;
}

static void open_channel(const struct channel *channel)
{
    int interfaces = 0;
    ptl_handle_ni_t interface;
    ptl_process_id_t self;
    require(PtlInit(&interfaces), "start Portals");
    require(PtlNIInit(PTL_IFACE_DEFAULT, PTL_PID_ANY, NULL, NULL, &interface), "open Portals");
    require(PtlGetId(interface, &self), "learn its own address");
    MPI_Sendrecv(&self, sizeof self, MPI_BYTE, channel->peer, 0, &peer, sizeof peer, MPI_BYTE,
                 channel->peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);

    /* Nothing holds a stream of puts back, so the queue has room for all of it. */
    ptl_size_t events = EVENTS_PER_MESSAGE * channel->backlog;
    require(PtlEQAlloc(interface, events, PTL_EQ_HANDLER_NONE, &queue), "allocate an event queue");
    source = expose(interface, SOURCE_PORTAL, channel->source, channel->capacity, PTL_MD_OP_GET);
    sink = expose(interface, SINK_PORTAL, channel->sink, channel->capacity, PTL_MD_OP_PUT);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* Each entry goes with its descriptor. */
static void close_channel(void)
{
    require(PtlMDUnlink(source), "unlink a descriptor");
    require(PtlMDUnlink(sink), "unlink a descriptor");
    require(PtlEQFree(queue), "free the event queue");
}

static void await_event(ptl_event_kind_t kind)
{
    while (!unclaimed[kind]) {
        ptl_event_t event;
        require(PtlEQWait(queue, &event), "read an event");
        if (event.ni_fail_type != PTL_NI_OK)
            give_up("move a message", "the network failed");
        unclaimed[event.type]++;
    }
    unclaimed[kind]--;
}

/* The source never changes, so the next put need not wait for this one to leave. */
static void put(long bytes)
{
    require(PtlPutRegion(source, 0, bytes, PTL_NO_ACK_REQ, peer, SINK_PORTAL, 0, 0, 0, 0), "put");
    unsettled_puts++;
}

static void expect_put(long bytes)
{
    (void)bytes;
}

static void await_put(void)
{
    await_event(PTL_EVENT_PUT_END);
}

static void settle(void)
{
    for (; unsettled_puts; unsettled_puts--)
        await_event(PTL_EVENT_SEND_END);
}

static void serve_get(long bytes)
{
    (void)bytes;
    await_event(PTL_EVENT_GET_END);
}

static void get(long bytes)
{
    require(PtlGetRegion(sink, 0, bytes, peer, SOURCE_PORTAL, 0, 0, 0), "get");
}

static void await_reply(void)
{
    await_event(PTL_EVENT_REPLY_END);
}

const struct transport put_transport = {
    .name = "put",
    .open = open_channel,
    .close = close_channel,
    .send = put,
    .expect = expect_put,
    .await = await_put,
    .settle = settle,
};

const struct transport get_transport = {
    .name = "get",
    .open = open_channel,
    .close = close_channel,
    .send = serve_get,
    .expect = get,
    .await = await_reply,
    .settle = settle,
};
