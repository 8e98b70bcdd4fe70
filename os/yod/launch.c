#include "os/yod/launch.h"

#include <signal.h>
#include <stdlib.h>

#define LOAD_PATIENCE         (120 * SECOND)
#define GRACE_AFTER_EXIT      (3 * SECOND)
#define GRACE_AFTER_INTERRUPT (10 * SECOND)
#define KILL_PATIENCE         (10 * SECOND)
#define FREE_PATIENCE         (20 * SECOND)

/* On the exact clock, a node's work takes the host far longer than it takes the node. */
#define EXACT_SLOWNESS 20
#define EXACT_GRACE_NS (100 * NANOSECONDS_PER_MILLISECOND)
#define EXACT_EPOCH_NS (1199145600 * NANOSECONDS_PER_SECOND) /* 1 January 2008, 00:00 UTC */

static struct simulation *simulation_of(const struct launch *launch)
{
    return &launch->service->simulation;
}

static uint32_t nid_of(const struct launch *launch, uint32_t node)
{
    return launch->placement->nodes[node].nid;
}

static void enter(struct launch *launch, enum phase phase, milliseconds patience)
{
    if (patience != NEVER && phase != PHASE_GRACE && simulation_of(launch)->exact)
        patience *= EXACT_SLOWNESS;
    launch->phase = phase;
    launch->deadline = patience == NEVER ? NEVER : now() + patience;
}

static void queue_signal(struct launch *launch, int signal)
{
    launch->signals |= 1ULL << (signal - 1);
}

static void send_signals(struct launch *launch, bool wants_receipt)
{
    agents_send(&launch->agents,
                (struct load_message){LOAD_SIGNAL, .signal = {launch->signals, wants_receipt}});
    launch->signals = 0;
}

/* For the few signals with which yod ends a job, which must not wait for a node that hangs. */
static void signal_at_once(struct launch *launch, int signal)
{
    queue_signal(launch, signal);
    send_signals(launch, false);
}

static void start_ranks(struct launch *launch)
{
    struct simulation *simulation = simulation_of(launch);
    uint64_t epoch_ns = simulation->exact ? EXACT_EPOCH_NS : nanoseconds_by(CLOCK_REALTIME);
    simulation_note_start(simulation);
    times_note(&launch->times, simulation, MOMENT_STARTED);
    launch->drift.start_ns = drift_now();
    agents_send(&launch->agents, (struct load_message){LOAD_START, .start.epoch_ns = epoch_ns});
    enter(launch, PHASE_RUNNING, NEVER);
    if (launch->options->time_limit)
        simulation_of(launch)->time_limit = now() + launch->options->time_limit * SECOND;
}

static void begin_grace(struct launch *launch)
{
    launch->grace_began_ns = launch->grace_seen_ns = simulation_now(simulation_of(launch));
    enter(launch, PHASE_GRACE, GRACE_AFTER_EXIT);
}

static void free_nodes(struct launch *launch)
{
    if (launch->phase >= PHASE_FREEING)
        return;
    launch->drift.end_ns = drift_now();
    agents_send(&launch->agents, (struct load_message){.kind = LOAD_END});
    enter(launch, PHASE_FREEING, FREE_PATIENCE);
}

/* LOAD_END would kill the ranks too, but with them any output that is still on their nodes. */
static void stop_job(struct launch *launch)
{
    if (launch->phase == PHASE_LOADING) {
        free_nodes(launch);
    } else if (launch->phase < PHASE_KILLING) {
        launch->service->streams.draining = true;
        signal_at_once(launch, SIGKILL);
        enter(launch, PHASE_KILLING, KILL_PATIENCE);
    }
}

static int failure_status(const struct launch *launch)
{
    return launch->phase == PHASE_LOADING ? STATUS_NOT_STARTED : STATUS_FAILED;
}

void launch_fail(struct launch *launch, char *reason)
{
    verdict_fail(&launch->verdict, failure_status(launch), reason);
    stop_job(launch);
}

static bool has_ended(const struct launch *launch, uint32_t rank)
{
    return launch->service->clients[rank].ended;
}

static bool has_finalized(const struct launch *launch, uint32_t rank)
{
    return launch->service->streams.pmi.clients[rank].finalized;
}

static void note_run_end(struct launch *launch)
{
    if (launch->times.latest < MOMENT_FINALIZED)
        times_note(&launch->times, simulation_of(launch), MOMENT_FINALIZED);
}

static void count_end(struct launch *launch, uint32_t rank)
{
    service_end_rank(launch->service, rank);
    if (++launch->ranks_ended == launch->placement->ranks) {
        simulation_note_end(simulation_of(launch));
        note_run_end(launch);
        times_note(&launch->times, simulation_of(launch), MOMENT_ENDED);
        free_nodes(launch);
    }
}

static void hear_rank_end(struct launch *launch, const struct load_rank_end *end)
{
    if (end->signal && end->signal == launch->interruption) {
        verdict_interrupted(&launch->verdict, end->signal);
    } else if (end->signal) {
        verdict_rank_failed(&launch->verdict, end, false);
        stop_job(launch);
    } else if (end->status) {
        verdict_rank_failed(&launch->verdict, end, launch->placement->ranks == 1);
        if (launch->phase == PHASE_RUNNING)
            begin_grace(launch);
    } else if (!has_finalized(launch, end->rank) && !launch->deserted) {
        launch->deserted = true;
        launch->deserter = end->rank;
    }
    count_end(launch, end->rank);
}

static void finish_node(struct launch *launch, uint32_t node)
{
    if (launch->nodes[node] == NODE_DONE)
        return;
    launch->nodes[node] = NODE_DONE;
    if (++launch->nodes_done == launch->placement->node_count)
        enter(launch, PHASE_OVER, NEVER);
}

static void check_clock(struct launch *launch, uint32_t node, const struct load_idle *idle)
{
    if (simulation_of(launch)->exact)
        return;
    char *complaint = drift_check(&launch->drift, drift_now(), nid_of(launch, node), idle);
    if (complaint)
        verdict_fail(&launch->verdict, STATUS_FAILED, complaint);
}

static bool runs_on(const struct launch *launch, uint32_t rank, uint32_t node)
{
    return rank < launch->placement->ranks && launch->placement->seats[rank].node == node &&
           !has_ended(launch, rank);
}

static void hear_message(void *context, const struct load_message *message)
{
    struct launch *launch = context;
    uint32_t node = message->node;
    bool loading = launch->phase == PHASE_LOADING;
    if (message->kind == LOAD_READY && loading && launch->nodes[node] == NODE_LOADING) {
        launch->nodes[node] = NODE_READY;
        if (++launch->nodes_ready == launch->placement->node_count)
            start_ranks(launch);
    } else if (message->kind == LOAD_RECEIPT && launch->receipts_due > 0) {
        if (--launch->receipts_due == 0 && launch->keys_are_out) {
            if (launch->times.latest <= MOMENT_ACQUAINTED)
                times_note(&launch->times, simulation_of(launch), MOMENT_ACQUAINTED);
            pmi_open_barrier(&launch->service->streams.pmi);
        }
    } else if (message->kind == LOAD_REFUSED) {
        verdict_refused(&launch->verdict, nid_of(launch, node), message);
        free_nodes(launch);
    } else if (message->kind == LOAD_RANK_ENDED && runs_on(launch, message->ended.rank, node)) {
        if (launch->stats)
            launch->stats[message->ended.rank] = message->ended.stats;
        hear_rank_end(launch, &message->ended);
    } else if (message->kind == LOAD_IDLE && launch->phase == PHASE_FREEING) {
        check_clock(launch, node, &message->idle);
        finish_node(launch, node);
    }
}

static void hear_loss(void *context, uint32_t node, enum nic_loss loss)
{
    struct launch *launch = context;
    if (launch->nodes[node] == NODE_DONE)
        return;
    verdict_lost(&launch->verdict, failure_status(launch), nid_of(launch, node), loss);
    if (loss != NIC_LOST_PANIC)
        simulation_spoil(simulation_of(launch), "a node was lost");
    if (loss == NIC_LOST_FABRIC) {
        enter(launch, PHASE_OVER, NEVER);
        return;
    }
    stop_job(launch);
    const struct job_node *lost = &launch->placement->nodes[node];
    for (uint32_t slot = lost->first_slot; slot < lost->first_slot + lost->ranks; slot++)
        if (!has_ended(launch, launch->placement->slots[slot]))
            count_end(launch, launch->placement->slots[slot]);
    finish_node(launch, node);
}

static bool is_running(const struct launch *launch)
{
    return launch->phase == PHASE_RUNNING || launch->phase == PHASE_GRACE;
}

static void interrupt(struct launch *launch, int signal)
{
    launch->interruption = signal;
    signal_at_once(launch, signal);
    enter(launch, PHASE_GRACE, GRACE_AFTER_INTERRUPT);
}

/* Each request to end the job is firmer than the last: the signal, SIGKILL, then LOAD_END. */
void launch_signal(struct launch *launch, int signal)
{
    bool running = is_running(launch);
    if (launch->phase < PHASE_FREEING)
        simulation_spoil(simulation_of(launch), SIMULATION_SIGNALED);
    if (signal == SIGUSR1 || signal == SIGUSR2) {
        if (running)
            queue_signal(launch, signal);
        return;
    }
    if (running && !launch->interruption) {
        interrupt(launch, signal);
        return;
    }
    verdict_interrupted(&launch->verdict, signal);
    if (launch->phase < PHASE_KILLING)
        stop_job(launch);
    else if (launch->phase == PHASE_KILLING)
        free_nodes(launch);
    else
        enter(launch, PHASE_OVER, NEVER);
}

/* Ranks that are past MPI_Finalize wait for nobody, and may be writing the job's results. */
static bool survivors_are_independent(const struct launch *launch)
{
    for (uint32_t rank = 0; rank < launch->placement->ranks; rank++)
        if (!has_ended(launch, rank) && !has_finalized(launch, rank))
            return false;
    return true;
}

/* A slow host must not cut the grace short. But while the clock stands still, no rank can end. */
static bool grace_goes_on(struct launch *launch)
{
    uint64_t seen_ns = launch->grace_seen_ns;
    launch->grace_seen_ns = simulation_now(simulation_of(launch));
    return launch->grace_seen_ns > seen_ns &&
           launch->grace_seen_ns - launch->grace_began_ns < EXACT_GRACE_NS;
}

static void end_grace(struct launch *launch)
{
    if (launch->interruption) {
        verdict_interrupted(&launch->verdict, launch->interruption);
        stop_job(launch);
    } else if (survivors_are_independent(launch)) {
        launch->deadline = NEVER;
    } else if (grace_goes_on(launch)) {
        enter(launch, PHASE_GRACE, GRACE_AFTER_EXIT);
    } else if (launch->deserted) {
        launch_fail(launch,
                    text_of("rank %u exited without calling MPI_Finalize", launch->deserter));
    } else {
        stop_job(launch);
    }
}

/* Blames the first node that has not reached `state`. */
static void blame_laggard(struct launch *launch, enum node_state state, const char *task)
{
    uint32_t node = 0;
    while (launch->nodes[node] >= state)
        node++;
    verdict_silent(&launch->verdict, failure_status(launch), nid_of(launch, node), task);
}

static void miss_deadline(struct launch *launch)
{
    switch (launch->phase) {
    case PHASE_LOADING:
        blame_laggard(launch, NODE_READY, "load the job");
        free_nodes(launch);
        break;
    case PHASE_GRACE:
        end_grace(launch);
        break;
    case PHASE_KILLING:
        free_nodes(launch);
        break;
    default:
        blame_laggard(launch, NODE_DONE, "clean up after the job");
        enter(launch, PHASE_OVER, NEVER);
    }
}

/* A barrier that an ended rank has not entered can never open. */
static void watch_barrier(struct launch *launch, const struct pmi *pmi)
{
    if (launch->phase != PHASE_RUNNING || pmi->in_barrier == 0 || launch->ranks_ended == 0)
        return;
    for (uint32_t rank = 0; rank < launch->placement->ranks; rank++) {
        if (has_ended(launch, rank) && !pmi->clients[rank].in_barrier) {
            launch_fail(launch, text_of("rank %u exited while others wait in a barrier", rank));
            return;
        }
    }
}

/* Returns false if the nodes are not ready for more. */
static bool expect_receipts(struct launch *launch, bool for_keys)
{
    if (launch->receipts_due > 0 || !is_running(launch))
        return false;
    launch->receipts_due = launch->placement->node_count;
    launch->keys_are_out = for_keys;
    return true;
}

/* While they wait, signals of one number merge, as they do in a process. */
static void pass_on_signals(struct launch *launch, struct pmi *pmi)
{
    launch->signals |= pmi->signals;
    pmi->signals = 0;
    if (launch->signals && expect_receipts(launch, false))
        send_signals(launch, true);
}

/* Every image has the same room for keys, and no node is reading it now. */
static void publish_keys(struct launch *launch, const struct pmi *pmi)
{
    struct load_message message = {.kind = LOAD_KEYS};
    if (!pmi_holds_barrier(pmi) || !expect_receipts(launch, true))
        return;
    for (uint32_t i = 0; i < launch->placement->part_count; i++) {
        struct job_image *image = launch->agents.images[i];
        message.keys.bytes =
            pmi_export(pmi, (void *)job_at(image, image->keys.offset), image->keys.count);
    }
    agents_send(&launch->agents, message);
}

static void watch_streams(struct launch *launch)
{
    struct streams *streams = &launch->service->streams;
    struct pmi *pmi = &streams->pmi;
    if (pmi->abort_reason) {
        verdict_fail(&launch->verdict, pmi->abort_status, text_of("%s", pmi->abort_reason));
        stop_job(launch);
    }
    if (streams->output.error) {
        simulation_spoil(simulation_of(launch), "the output could not be written");
        verdict_output_failed(&launch->verdict, &streams->output);
        stop_job(launch);
    }
    if (launch->deserted && pmi->in_use && launch->phase == PHASE_RUNNING)
        begin_grace(launch);
    if (pmi->finalized == pmi->ranks)
        note_run_end(launch);
    watch_barrier(launch, pmi);
    publish_keys(launch, pmi); /* first, or endless signals would keep a barrier shut */
    pass_on_signals(launch, pmi);
}

/* The limit is in the host's seconds by either clock, since it is there to end what hangs. */
static void watch_time(struct launch *launch, struct waits *waits)
{
    milliseconds limit = simulation_of(launch)->time_limit ?: NEVER;
    if (!is_running(launch) || launch->interruption)
        return;
    wait_until(waits, limit);
    if (now() < limit)
        return;
    simulation_spoil(simulation_of(launch), SIMULATION_DEADLINE);
    verdict_fail(
        &launch->verdict, STATUS_TIMED_OUT,
        text_of("the job was ended at its time limit of %u s", launch->options->time_limit));
    interrupt(launch, SIGTERM);
}

void launch_progress(struct launch *launch, struct waits *waits)
{
    enum phase before = launch->phase;
    watch_streams(launch);
    watch_time(launch, waits);
    if (now() >= launch->deadline) {
        enum phase late = launch->phase;
        miss_deadline(launch);
        if (launch->phase != late)
            simulation_spoil(simulation_of(launch), SIMULATION_DEADLINE);
    }
    wait_until(waits, launch->phase == before ? launch->deadline : now());
}

void launch_begin(struct launch *launch, const struct options *options, struct service *service,
                  const struct placement *placement, struct job_image *const *images)
{
    *launch = (struct launch){.options = options, .placement = placement, .service = service};
    launch->nodes = allocate(placement->node_count, sizeof *launch->nodes);
    agents_open(&launch->agents, service->network, service->job, placement, images,
                (struct agents_audience){hear_message, hear_loss, launch});
    times_note(&launch->times, simulation_of(launch), MOMENT_OFFERED);
    agents_send(&launch->agents, (struct load_message){.kind = LOAD_OFFER});
    enter(launch, PHASE_LOADING, LOAD_PATIENCE);
}

void launch_close(struct launch *launch)
{
    agents_close(&launch->agents);
    free(launch->nodes);
}
