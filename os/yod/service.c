#include "os/yod/service.h"

#include <stddef.h>
#include <stdlib.h>

#include "os/yod/call.h"
#include "os/yod/support.h"
#include "os/yod/trace.h"

#define KILLED_PATIENCE (2 * SECOND) /* with a file call, once the job is being killed */

enum stage {
    STAGE_FETCH, /* get the bytes of a long write */
    STAGE_PERFORM,
    STAGE_REPLY,
};

/* A request on its way to its reply: in the service's list, or else in the network's hands. */
struct exchange {
    TAILQ_ENTRY(exchange) link;
    struct service *service;
    struct listener listener;
    ptl_process_id_t sender;
    uint64_t lane;
    bool is_own; /* nobody awaits a reply: yod made the request, or has cut its rank off */
    milliseconds cut_off_at;
    enum stage stage;
    char *fetched;
    int64_t result;
    struct call call;
};

static struct client *client_of(const struct exchange *exchange)
{
    return &exchange->service->clients[exchange->call.rank];
}

static void discard(struct exchange *exchange)
{
    free(exchange->fetched);
    call_finish(&exchange->call);
    free(exchange);
}

static void drop(struct exchange *exchange)
{
    TAILQ_REMOVE(&exchange->service->runnable, exchange, link);
    discard(exchange);
}

static struct exchange *make_exchange(struct service *service, uint32_t rank)
{
    struct exchange *exchange = allocate(1, sizeof *exchange);
    exchange->service = service;
    exchange->stage = STAGE_PERFORM;
    exchange->call.streams = &service->streams;
    exchange->call.handles = &service->clients[rank].handles;
    exchange->call.workers = service->workers;
    exchange->call.rank = rank;
    return exchange;
}

static void answer_with(struct exchange *exchange, int64_t result)
{
    struct service *service = exchange->service;
    losses_note(&service->losses, &exchange->call, result);
    if (service->streams.has_trace && !exchange->is_own)
        trace_call(&exchange->call, result);
    exchange->result = result;
    exchange->stage = STAGE_REPLY;
}

/* The network has finished with a reply's payload, or has fetched a long write. */
static void hear_transfer(void *context, const ptl_event_t *event)
{
    struct exchange *exchange = context;
    bool failed = event->ni_fail_type != PTL_NI_OK;
    if (exchange->stage == STAGE_FETCH && event->type != PTL_EVENT_REPLY_END)
        return;
    PtlMDUnlink(event->md_handle);
    if (exchange->stage == STAGE_REPLY) {
        discard(exchange);
        return;
    }
    exchange->call.data = exchange->fetched;
    exchange->stage = STAGE_PERFORM;
    if (failed || event->mlength != call_bytes_to_fetch(&exchange->call))
        answer_with(exchange, -EFAULT);
    TAILQ_INSERT_TAIL(&exchange->service->runnable, exchange, link);
}

/* Binds memory for a transfer, and takes the exchange off the list. False if it has to wait. */
static bool hand_over(struct exchange *exchange, void *bytes, size_t length, ptl_handle_md_t *md)
{
    struct service *service = exchange->service;
    *md = length ? network_bind(service->network, bytes, length, &exchange->listener)
                 : service->nothing;
    if (*md == PTL_INVALID_HANDLE)
        return false;
    TAILQ_REMOVE(&service->runnable, exchange, link);
    return true;
}

static void fetch(struct exchange *exchange)
{
    size_t length = call_bytes_to_fetch(&exchange->call);
    exchange->fetched = resize(exchange->fetched, length, 1);
    ptl_handle_md_t md;
    if (hand_over(exchange, exchange->fetched, length, &md))
        PtlGet(md, exchange->sender, IO_DATA_PORTAL, 0, exchange->lane, 0);
}

static void send_result(const struct exchange *exchange, ptl_handle_md_t md, int64_t result)
{
    client_of(exchange)->lane_busy[exchange->lane % IO_LANES] = false;
    PtlPut(md, PTL_NO_ACK_REQ, exchange->sender, IO_REPLY_PORTAL, 0, exchange->lane, 0,
           (ptl_hdr_data_t)result);
}

static void reply(struct exchange *exchange)
{
    ptl_handle_md_t md;
    if (!hand_over(exchange, exchange->call.output, exchange->call.output_bytes, &md))
        return;
    send_result(exchange, md, exchange->result);
    if (exchange->call.output_bytes == 0)
        discard(exchange);
}

/* Linux cannot kill a rank that is in a file call, so one that hangs is failed. It still goes on.
 */
static void cut_off_if_killed(struct exchange *exchange, struct waits *waits)
{
    const struct service *service = exchange->service;
    const struct handle *handle =
        handles_find(exchange->call.handles, exchange->call.request.handle);
    if (!service->streams.draining || !service->nodes_own_files || exchange->is_own ||
        (handle && handle->kind == HANDLE_STREAM))
        return;
    exchange->cut_off_at = exchange->cut_off_at ?: now() + KILLED_PATIENCE;
    if (now() < exchange->cut_off_at && !client_of(exchange)->is_cut_off) {
        wait_until(waits, exchange->cut_off_at);
        return;
    }
    if (service->streams.has_trace)
        trace_call(&exchange->call, CALL_WAITS);
    client_of(exchange)->is_cut_off = exchange->is_own = true;
    send_result(exchange, service->nothing, -EIO);
}

/* The trace's lines are output too, and a slow reader holds up those who cause them. */
static bool trace_is_backed_up(const struct service *service)
{
    return service->streams.has_trace && output_is_full(&service->streams.output) &&
           !service->streams.draining && !simulation_is_repeatable(&service->simulation);
}

/*
 * Only a barrier or the rank's own request can end a wait for PMI. Were such reads tried again at
 * every turn, a barrier would cost yod the square of the job's size.
 */
static void sleep_if_awaiting_pmi(struct exchange *exchange)
{
    struct client *client = client_of(exchange);
    const struct handle *handle = handles_find(&client->handles, exchange->call.request.handle);
    if (client->asleep || !handle || handle->kind != HANDLE_STREAM || handle->stream != IO_PMI)
        return;
    TAILQ_REMOVE(&exchange->service->runnable, exchange, link);
    client->asleep = exchange;
}

static void wake(struct service *service, uint32_t rank)
{
    struct client *client = &service->clients[rank];
    if (client->asleep)
        TAILQ_INSERT_TAIL(&service->runnable, client->asleep, link);
    client->asleep = NULL;
}

static void wake_all(struct service *service)
{
    for (uint32_t rank = 0; rank < service->ranks; rank++)
        wake(service, rank);
    service->barriers_seen = service->streams.pmi.barriers_opened;
}

/* Returns whether the request took effect, and so may have ended another's wait. */
static bool advance(struct exchange *exchange, struct waits *waits)
{
    if (exchange->stage == STAGE_FETCH) {
        fetch(exchange);
        return false;
    }
    bool performing = exchange->stage == STAGE_PERFORM;
    if (performing) {
        if (!exchange->call.is_away && trace_is_backed_up(exchange->service))
            return false;
        exchange->call.waits = waits;
        int64_t result = simulation_perform(&exchange->service->simulation, &exchange->call);
        if (result == CALL_WAITS) {
            cut_off_if_killed(exchange, waits);
            sleep_if_awaiting_pmi(exchange);
            return false;
        }
        answer_with(exchange, result);
        wake(exchange->service, exchange->call.rank);
    }
    if (exchange->is_own)
        drop(exchange);
    else
        reply(exchange);
    return performing;
}

void service_progress(struct service *service, struct waits *waits)
{
    output_flush(&service->streams.output, 0);
    workers_hush(service->workers);
    for (bool changed = true; changed;) {
        changed = false;
        if (service->barriers_seen != service->streams.pmi.barriers_opened)
            wake_all(service);
        struct exchange *next;
        for (struct exchange *exchange = TAILQ_FIRST(&service->runnable); exchange;
             exchange = next) {
            next = TAILQ_NEXT(exchange, link);
            changed |= advance(exchange, waits);
        }
    }
    /* How soon a line falls due depends on the host, and the order of the output would too. */
    if (!simulation_is_repeatable(&service->simulation))
        streams_release_lines(&service->streams, waits);
    output_wait(&service->streams.output, waits);
}

/* What breaks the rules of the lanes gets no answer, since it has no lane to be answered on. */
static void hear_request(void *context, const ptl_event_t *event)
{
    struct service *service = context;
    uint64_t lane = event->offset / sizeof(struct io_request);
    uint64_t rank = lane / IO_LANES;
    if (event->ni_fail_type != PTL_NI_OK || event->offset % sizeof(struct io_request) != 0 ||
        event->mlength > sizeof(struct io_request) || rank >= service->ranks)
        return;
    struct client *client = &service->clients[rank];
    if (event->jid != service->job || event->initiator.nid != client->nid ||
        client->lane_busy[lane % IO_LANES])
        return;
    client->lane_busy[lane % IO_LANES] = true;

    struct exchange *exchange = make_exchange(service, (uint32_t)rank);
    exchange->listener = (struct listener){hear_transfer, exchange};
    exchange->sender = event->initiator;
    exchange->lane = lane;
    struct call *call = &exchange->call;
    call->request_bytes = event->mlength;
    memcpy(&call->request, &service->lanes[lane], event->mlength);
    exchange->stage = call_bytes_to_fetch(call) ? STAGE_FETCH : STAGE_PERFORM;
    TAILQ_INSERT_TAIL(&service->runnable, exchange, link);
}

void service_open(struct service *service, struct network *network, uint32_t job,
                  const struct options *options, const struct placement *placement)
{
    size_t lane_count = (size_t)placement->ranks * IO_LANES;
    *service = (struct service){
        .network = network,
        .job = job,
        .ranks = placement->ranks,
        .nodes_own_files = options->target != TARGET_CNW,
        .workers = workers_open(),
        .clients = allocate(placement->ranks, sizeof(struct client)),
        .lanes = allocate(lane_count, sizeof(struct io_request)),
        .listener = {hear_request, service},
        .nothing = network_bind(network, NULL, 0, NULL),
        .simulation.exact = options->exact_clock,
    };
    TAILQ_INIT(&service->runnable);
    for (uint32_t rank = 0; rank < placement->ranks; rank++) {
        service->clients[rank].nid = nid_of_rank(placement, rank);
        struct handles *handles = &service->clients[rank].handles;
        handles_open(handles);
        handles->seeded = options->seeded;
        handles->random_state = options->seed << 32 | rank;
    }
    streams_open(&service->streams, job, placement, options->label);
    service->streams.has_trace = options->strace;
    network_expose(network, IO_REQUEST_PORTAL, 0, service->lanes,
                   lane_count * sizeof(struct io_request), PTL_MD_OP_PUT | PTL_MD_MANAGE_REMOTE,
                   &service->listener);
}

/* Closing a file can block, and can fail, so yod asks for it as a rank would. */
static void close_files(struct service *service, uint32_t rank)
{
    const struct handles *handles = &service->clients[rank].handles;
    for (int32_t number = 0; number < handles->count; number++) {
        if (!handles_find(handles, number))
            continue;
        struct exchange *exchange = make_exchange(service, rank);
        exchange->is_own = true;
        exchange->call.request.operation = IO_CLOSE;
        exchange->call.request.handle = number;
        exchange->call.request_bytes = offsetof(struct io_request, payload);
        TAILQ_INSERT_TAIL(&service->runnable, exchange, link);
    }
}

void service_end_rank(struct service *service, uint32_t rank)
{
    struct handles *handles = &service->clients[rank].handles;
    for (int32_t number = 0; number < handles->count; number++)
        if (handles->table[number].kind == HANDLE_STREAM)
            handle_close(&handles->table[number]);
    if (!service->nodes_own_files)
        close_files(service, rank);
    service->clients[rank].ended = true;
    wake(service, rank);
    streams_end_rank(&service->streams, rank);
}

/* With the network gone, only closing goes on. Returns whether the exchange is over. */
static bool wind_down(struct exchange *exchange, struct waits *waits)
{
    struct call *call = &exchange->call;
    bool closes = exchange->is_own && call->request.operation == IO_CLOSE;
    call->waits = waits;
    int64_t result = closes || call->is_away ? call_perform(call) : CALL_WAITS;
    if (result != CALL_WAITS)
        answer_with(exchange, result);
    else if (closes || call->is_away)
        return false;
    else if (exchange->service->streams.has_trace && !exchange->is_own &&
             exchange->stage != STAGE_REPLY)
        trace_call(call, CALL_WAITS);
    drop(exchange);
    return true;
}

/* Returns whether every exchange is over. */
static bool drain(struct service *service, milliseconds deadline)
{
    struct waits waits = {.deadline = NEVER};
    while (!TAILQ_EMPTY(&service->runnable)) {
        bool changed = false;
        workers_hush(service->workers);
        for (struct exchange *exchange = TAILQ_FIRST(&service->runnable), *next; exchange;
             exchange = next) {
            next = TAILQ_NEXT(exchange, link);
            changed |= wind_down(exchange, &waits);
        }
        if (!changed && now() >= deadline)
            break;
        wait_until(&waits, changed ? now() : deadline);
        waits_sleep(&waits);
    }
    free(waits.descriptors);
    return TAILQ_EMPTY(&service->runnable);
}

static char *give_up_on_calls(struct service *service)
{
    struct buffer message = {0};
    struct exchange *exchange;
    TAILQ_FOREACH(exchange, &service->runnable, link)
    {
        const struct call *call = &exchange->call;
        if (service->streams.has_trace && !exchange->is_own)
            trace_call(call, CALL_WAITS);
        if (!call->is_away || message.bytes)
            continue;
        buffer_print(&message, "the file system never answered rank %u's ", call->rank);
        trace_describe(&message, call);
        if (call->held.name)
            buffer_print(&message, ", of %s", call->held.name);
    }
    return message.bytes;
}

char *service_finish(struct service *service, milliseconds deadline)
{
    wake_all(service);
    if (drain(service, deadline)) {
        for (uint32_t rank = 0; rank < service->ranks; rank++)
            close_files(service, rank);
        drain(service, deadline);
    }
    return give_up_on_calls(service);
}

void service_close(struct service *service)
{
    streams_close(&service->streams);
    losses_free(&service->losses);
    free(service->lanes);
    if (!TAILQ_EMPTY(&service->runnable))
        return; /* a worker that is stuck may yet use the rest */
    workers_close(service->workers);
    for (uint32_t rank = 0; rank < service->ranks; rank++)
        handles_close(&service->clients[rank].handles);
    free(service->clients);
}
