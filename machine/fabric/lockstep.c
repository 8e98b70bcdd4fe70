/*
 * Nodes in lockstep. Two things alternate. The NICs and the network do, in order of time, all that
 * no node can any longer forestall. Then each node runs as far as no NIC can any longer disturb
 * it. Both limits come from the model's delays: a doorbell takes time to reach its NIC, and a
 * packet to leave one. So every byte and interrupt reaches a node at its own simulated time, while
 * the nodes stand still, and the host's scheduling has no say in anything.
 */
#include "machine/fabric/lockstep.h"
#include "machine/emulator/link.h"
#include "machine/fabric/service.h"
#include "os/include/lot.h"

#include <err.h>
#include <stdlib.h>
#include <sys/param.h>

#define NS_PER_SECOND    1000000000LL
#define LONGEST_ORDER_NS 1000000       /* so that news from outside is never kept waiting long */
#define LONGEST_PHASE_NS NS_PER_SECOND /* as slow as any of a kernel's usual rhythms */
#define SHORTEST_LEAP_NS (2 * NS_PER_SECOND)
#define LEAP_SPEED       2000    /* times real time */
#define LISTEN_EVERY_NS  1000000 /* real time, as is the next */
#define PATIENCE_NS      20000000

// NOLINTNEXTLINE(misc-redundant-expression)
_Static_assert(LOCKSTEP_NIC_MAGIC == NIC_MAGIC && LOCKSTEP_NIC_BYTES == NIC_MEMORY_BYTES &&
                   LOCKSTEP_NEVER == NEVER,
               "the emulator has its own copies of these");

/* Times here are the network's. */
struct exact_node {
    struct node node;
    struct lockstep_link *link;
    uint32_t orders;
    bool owes_report;
    struct lockstep_order order;
    int64_t next_work;
    int64_t later_ring; /* when a second doorbell reaches the NIC; NEVER if none is on its way */
    int64_t paused_ns;
};

static struct {
    struct lockstep_board *board;
    int board_fd;
    struct exact_node *nodes[LOCKSTEP_NODES];
    uint32_t node_count;
    int64_t least_receive_ns;
    bool is_phased;
} machine = {.least_receive_ns = NEVER};

#define FOR_EACH_LIVE_NODE(each)                                                                   \
    for (struct exact_node **at = machine.nodes, *(each); ((each) = *at) != NULL; at++)            \
        if (!(each)->node.port.lost)

static int64_t later(int64_t time, int64_t delay)
{
    return time == NEVER ? NEVER : time + delay;
}

static int64_t doorbell_ns(const struct exact_node *node)
{
    return (int64_t)node->node.platform.costs.doorbell;
}

static void interrupt(void *context)
{
    struct exact_node *node = context;

    node->order.interrupt = true;
}

void lockstep_attach(struct network *network, uint32_t nid, const struct node_spec *spec)
{
    struct exact_node *node = calloc(1, sizeof *node);

    model_check(&spec->model);
    if (!node || nid + 1 >= LOCKSTEP_NODES || nid >= torus_routers(&spec->model))
        errx(EXIT_FAILURE, "there is no room for node %u", nid);
    if (!machine.board) {
        machine.board_fd = make_shared_memory("cnw-lockstep", sizeof *machine.board);
        machine.board = map_shared_memory(machine.board_fd, sizeof *machine.board);
    }
    node_attach(&node->node, network, nid, spec, interrupt);
    node->link = &machine.board->links[nid];
    node->owes_report = true;
    node->later_ring = NEVER;
    node->order.doorbell_ns = doorbell_ns(node);
    machine.nodes[machine.node_count++] = node;
    machine.least_receive_ns = MIN(machine.least_receive_ns, (int64_t)spec->model.costs.receive);
    node_tell_device(&node->node, &nid, sizeof nid, (int[]){machine.board_fd, node->node.memory_fd},
                     2);
}

/* Of the rings between the first and the last, the firmware learns from the commands' own times. */
static void take_report(struct exact_node *node)
{
    const struct lockstep_report *report = &node->link->report;
    struct port *port = &node->node.port;

    if (node->orders == 0) { /* it has just been restored, and its present is the network's 0 */
        node->node.clock_ahead = report->next_work;
        node_start(&node->node);
    }
    int64_t ahead = node->node.clock_ahead;

    node->owes_report = false;
    node->next_work = later(report->next_work, -ahead);
    port->network->paused_ns += report->paused_ns - node->paused_ns;
    node->paused_ns = report->paused_ns;
    if (report->first_ring != NEVER) {
        port->deadline = MIN(port->deadline, report->first_ring - ahead + doorbell_ns(node));
        node->later_ring = report->last_ring - ahead + doorbell_ns(node);
    }
}

/* Takes the reports that have come. Returns how many live nodes still owe one. */
static uint32_t take_reports(void)
{
    uint32_t owed = 0;

    FOR_EACH_LIVE_NODE (node) {
        if (node->owes_report &&
            __atomic_load_n(&node->link->reports, __ATOMIC_ACQUIRE) == node->orders + 1)
            take_report(node);
        owed += node->owes_report;
    }
    return owed;
}

static void lose_the_stalled(void)
{
    FOR_EACH_LIVE_NODE (node)
        if (node->owes_report)
            node_lose(&node->node, NIC_LOST_STALLED);
}

/*
 * A node that has died or stalled is left behind. Only time spent here with no report from any node
 * counts against it. The count to await is worked out afresh, since a lost node may yet raise it.
 */
static void await_reports(const struct model *model, const bool *finished)
{
    const struct timespec patience = {.tv_nsec = PATIENCE_NS};

    for (int64_t silence = 0; machine.board && !*finished;) {
        struct lockstep_count *count = &machine.board->reports;
        uint32_t seen = __atomic_load_n(&count->value, __ATOMIC_SEQ_CST);
        uint32_t owed = take_reports();

        if (!owed)
            return;
        if (silence > (int64_t)model->stall_seconds * NS_PER_SECOND) {
            lose_the_stalled();
        } else if (!lockstep_await(count, seen + owed, &patience)) {
            watch_wait(0);
            silence = lockstep_has_reached(count, seen + 1) ? 0 : silence + PATIENCE_NS;
        }
    }
}

/* Whether every node is past all that it could have done to bear on the network at that time. */
static bool is_settled(int64_t time)
{
    FOR_EACH_LIVE_NODE (node)
        if (time > later(node->next_work, doorbell_ns(node)) ||
            (time > node->next_work && time >= port_next_event(&node->node.port)))
            return false;
    return true;
}

static bool has_woken_a_core(const struct exact_node *node)
{
    const struct lockstep_report *report = &node->link->report;

    for (uint32_t i = 0; i < report->watch_count; i++)
        if (*(const uint32_t *)(node->node.ram + report->watches[i].offset) !=
            report->watches[i].value)
            return true;
    return false;
}

/* A NIC that runs may have given its node something to do. */
static void after_nic(struct exact_node *node, int64_t time)
{
    struct port *port = &node->node.port;

    node->order.nic_acted = time + node->node.clock_ahead;
    if (node->order.interrupt || has_woken_a_core(node))
        node->next_work = MIN(node->next_work, time);
    if (node->later_ring <= time)
        node->later_ring = NEVER;
    port->deadline = MIN(port->deadline, node->later_ring);
}

static void run_network(struct network *network)
{
    struct exact_node *acting[LOCKSTEP_NODES];

    for (int64_t time; !network->holders && (time = network_next_event(network)) != NEVER;) {
        uint32_t count = 0;

        if (!is_settled(time))
            return;
        if (network_move(network, time))
            continue; /* a packet may have arrived for a node that is not there yet */
        FOR_EACH_LIVE_NODE (node)
            if (port_next_event(&node->node.port) <= time)
                acting[count++] = node;
        network_serve(network);
        while (count)
            after_nic(acting[--count], time);
    }
}

/*
 * The earliest that a packet which a port has yet to send could touch another's node. A NIC with
 * nothing under way can only begin a message, which costs time at both ends.
 */
static int64_t earliest_effect(const struct port *port)
{
    int64_t acts = port->next_use;

    if (port->is_on_torus) {
        const struct exact_node *node = (const struct exact_node *)port;
        int64_t delay = doorbell_ns(node);

        if (firmware_is_quiet(node->node.firmware))
            delay += (int64_t)node->node.platform.costs.send + machine.least_receive_ns;
        acts = MIN(acts, later(node->next_work, delay));
    }
    return port->lost ? NEVER : later(acts, port->outwards.latency_ns);
}

static void give_order(struct exact_node *node, int64_t until)
{
    struct network *network = node->node.port.network;

    node->order.from = node->next_work + node->node.clock_ahead;
    node->order.until = until + node->node.clock_ahead;
    node->link->order = node->order;
    node->order.interrupt = false;
    node->orders++;
    node->owes_report = true;
    network->frontier = MAX(network->frontier, until);
    lockstep_raise(&node->link->orders);
}

/* Returns false if no node has anything to do. A node stops for its own doorbell by itself. */
static bool run_nodes(struct network *network)
{
    const struct port *soonest = NULL;
    int64_t first = NEVER, second = NEVER;
    bool any = false;

    network_foresee(network);
    for (const struct port *port = network->ports; port; port = port->next) {
        int64_t effect = earliest_effect(port);

        second = MIN(second, MAX(first, effect));
        if (effect < first) {
            first = effect;
            soonest = port;
        }
    }
    FOR_EACH_LIVE_NODE (node) {
        const struct port *port = &node->node.port;
        int64_t until = MIN(port->next_use, port == soonest ? second : first);

        if (node->next_work < until) {
            give_order(node, MIN(until, node->next_work + LONGEST_ORDER_NS));
            any = true;
        }
    }
    return any;
}

/*
 * Nodes restored from one snapshot would tick in phase, which hides how noise adds up. So once all
 * are ready, each lives through a span of its own, drawn from the seed, before the job comes.
 */
static void shift_phases(uint64_t *lot)
{
    FOR_EACH_LIVE_NODE (node) {
        int64_t phase = (int64_t)(draw(lot) % LONGEST_PHASE_NS);

        node->node.clock_ahead += phase;
        node->next_work = later(node->next_work, -phase);
    }
    machine.is_phased = true;
}

static bool is_booted(const struct network *network)
{
    FOR_EACH_LIVE_NODE (node)
        if (!node->node.is_ready)
            return false;
    return network_next_event(network) == NEVER;
}

/*
 * A job that waits for the real world, as for a terminal, would otherwise leap through all the time
 * that there is. So a long leap takes a little real time. Returns false if news came meanwhile.
 */
static bool may_leap(const struct network *network)
{
    int64_t next = network_next_event(network);

    FOR_EACH_LIVE_NODE (node)
        next = MIN(next, node->next_work);
    if (next == NEVER || next - network->frontier < SHORTEST_LEAP_NS)
        return true;
    return !watch_wait((next - network->frontier) / LEAP_SPEED);
}

void lockstep_run(struct network *network, const struct model *model, const bool *finished)
{
    uint64_t lot = model->seed;
    int64_t listened = 0;

    FOR_EACH_LIVE_NODE (node)
        node->order.seed = draw(&lot);
    while (await_reports(model, finished), !*finished) {
        bool is_moving = false;

        if (!machine.is_phased || network->services)
            run_network(network);
        if (!machine.is_phased && is_booted(network)) {
            shift_phases(&lot);
            service_open();
        }
        if (!network->holders && (!machine.is_phased || network->services))
            is_moving = !may_leap(network) || run_nodes(network);
        if (!is_moving || wall_clock() - listened > LISTEN_EVERY_NS) {
            watch_wait(is_moving ? 0 : -1);
            listened = wall_clock();
        }
    }
}
