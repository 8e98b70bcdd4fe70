/* The rig's nodes, wire and clock. */
#include "tests/unit/rig.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/queue.h>

#define SILENT     (NIC_DOORBELL_VALUE + 1)
#define MOST_STEPS 1000000

struct flight {
    STAILQ_ENTRY(flight) link;
    size_t size;
    struct wire_packet packet;
};

struct rig rig;
enum mode initiator_mode, target_mode;
static STAILQ_HEAD(, flight) wire = STAILQ_HEAD_INITIALIZER(wire);
static unsigned steps;

uint64_t rig_random(void)
{
    rig.seed ^= rig.seed << 13;
    rig.seed ^= rig.seed >> 7;
    rig.seed ^= rig.seed << 17;
    return rig.seed;
}

bool rig_lies_in(uint64_t start, uint64_t length, const void *area, size_t size)
{
    return start - (uint64_t)area <= size && length <= size - (start - (uint64_t)area);
}

static void *reach(void *context, uint64_t physical, uint64_t length)
{
    struct node *node = context;

    assert_true(!rig.fence || rig.fence(physical, length));
    return rig_lies_in(physical, length, &node->ram, sizeof node->ram) ? (void *)physical : NULL;
}

static void interrupt(void *context)
{
    struct node *node = context;

    node->raised = true;
    node->interrupts++;
}

static bool strikes(void)
{
    bool struck = rig_random() % 100 < rig.fault_percent;

    rig.faults += struck;
    return struck;
}

static void transmit(void *context, const struct wire_packet *packet)
{
    if (context && rig.tap && !rig.tap(context, packet))
        return;
    for (int copies = 1 - strikes() + strikes(); copies > 0; copies--) {
        struct flight *flight = malloc(sizeof *flight);

        flight->size = wire_size(packet);
        memcpy(&flight->packet, packet, flight->size);
        if (strikes())
            ((uint8_t *)&flight->packet)[rig_random() % flight->size] ^= 1 << rig_random() % 8;
        if (strikes())
            STAILQ_INSERT_HEAD(&wire, flight, link);
        else
            STAILQ_INSERT_TAIL(&wire, flight, link);
    }
}

struct node *rig_node(uint32_t nid)
{
    if (rig.nodes[nid])
        return rig.nodes[nid];
    struct node *node =
        mmap(NULL, sizeof *node, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(node, MAP_FAILED);
    struct firmware_platform platform = {
        .nid = nid,
        .epoch = 1,
        .memory = &node->nic_memory,
        .context = node,
        .host_memory = reach,
        .interrupt = interrupt,
        .transmit = transmit,
        .limits = rig.limits,
    };

    firmware_start(&node->firmware, &platform);
    node->kernel.memory = &node->nic_memory;
    node->kernel.doorbell = &node->doorbell;
    node->kernel.host = &node->ram.host;
    assert_true(generic_start(&node->kernel, (uint64_t)&node->ram.host));
    return rig.nodes[nid] = node;
}

static struct node *live_node(uint32_t nid)
{
    return nid < RIG_NODES && rig.nodes[nid] && !rig.nodes[nid]->unplugged ? rig.nodes[nid] : NULL;
}

static void carry_first_packet(void)
{
    struct flight *flight = STAILQ_FIRST(&wire);
    struct node *node = live_node(flight->packet.header.target);

    STAILQ_REMOVE_HEAD(&wire, link);
    if (node) {
        firmware_receive(&node->firmware, &flight->packet, flight->size);
        node->deadline = 0;
    }
    free(flight);
}

static bool run_nics(void)
{
    bool ran = false;

    assert_true(++steps < MOST_STEPS);
    while (!STAILQ_EMPTY(&wire))
        carry_first_packet();
    for (uint32_t nid = 0; nid < RIG_NODES; nid++) {
        struct node *node = live_node(nid);

        if (node && (node->doorbell != SILENT || node->deadline <= rig.now)) {
            node->doorbell = SILENT;
            node->deadline = firmware_run(&node->firmware, rig.now);
            ran = true;
        }
    }
    return ran;
}

bool rig_step(void)
{
    bool ran = false;

    for (uint32_t nid = 0; nid < RIG_NODES; nid++) {
        struct node *node = live_node(nid);

        if (node && node->raised && !node->masked) {
            node->raised = false;
            generic_interrupt(&node->kernel);
            ran = true;
        }
    }
    return run_nics() || ran;
}

void rig_run(void)
{
    while (rig_step())
        continue;
}

static bool await_timeout(void)
{
    uint64_t next = FIRMWARE_IDLE;

    for (uint32_t nid = 0; nid < RIG_NODES; nid++)
        if (live_node(nid) && rig.nodes[nid]->deadline < next)
            next = rig.nodes[nid]->deadline;
    if (next == FIRMWARE_IDLE)
        return false;
    rig.now = next;
    rig.timeouts++;
    return true;
}

void generic_relax(void)
{
    assert_true(run_nics() || await_timeout());
}

bool rig_try_advance(void)
{
    return rig_step() || await_timeout();
}

void rig_advance(void)
{
    assert_true(rig_try_advance());
}

/* Walks the free lists, since the firmware's own counts could hide a loss. */
static void assert_pools_whole(const struct firmware *nic)
{
    uint32_t pendings = 0, packets = 0, sources = 0;

    for (const struct pending *pending = nic->free_pendings; pending; pending = pending->next)
        assert_true(++pendings <= nic->pending_limit && pending->role == PENDING_FREE);
    for (const struct held_packet *held = nic->free_packets; held; held = held->next)
        assert_true(++packets <= nic->packet_limit);
    for (const struct hashed *source = nic->free_sources; source; source = source->next)
        assert_true(++sources <= nic->source_limit);
    for (uint32_t mailbox = 0; mailbox < RIG_MAILBOXES; mailbox++)
        assert_true(!nic->processes[mailbox].open || nic->processes[mailbox].sends == 0);
    assert_int_equal(pendings, nic->pending_limit);
    assert_int_equal(packets, nic->packets_made);
    assert_int_equal(sources + nic->sources_used, nic->sources_made);
    assert_true(nic->packets_used == 0 && nic->fifo_length == 0 && !nic->fifo.first);
    assert_true(firmware_is_quiet(nic));
}

void rig_settle(void)
{
    while (rig_try_advance())
        continue;
    for (uint32_t nid = 0; nid < RIG_NODES; nid++)
        if (live_node(nid))
            assert_pools_whole(&rig.nodes[nid]->firmware);
}

void rig_lose(struct node *node, uint32_t nid, enum nic_loss reason)
{
    struct wire_packet packet = {.header.kind = WIRE_LOST,
                                 .header.source = nid,
                                 .header.target = node->nic_memory.status.nid,
                                 .header.sequence = reason};

    rig.nodes[nid]->unplugged = true;
    wire_seal(&packet);
    transmit(NULL, &packet);
}

void rig_restart(uint32_t nid)
{
    uint32_t epoch = rig.nodes[nid]->firmware.platform.epoch;

    munmap(rig.nodes[nid], sizeof(struct node));
    rig.nodes[nid] = NULL;
    rig_node(nid)->firmware.platform.epoch = epoch + 1;
}

int rig_reset(void **state __attribute__((unused)))
{
    for (uint32_t nid = 0; nid < RIG_NODES; nid++)
        if (rig.nodes[nid])
            munmap(rig.nodes[nid], sizeof(struct node));
    rig = (struct rig){.now = 1, .seed = 0x9e3779b97f4a7c15};
    while (!STAILQ_EMPTY(&wire))
        carry_first_packet();
    steps = 0;
    return 0;
}

int rig_run_tests(const struct CMUnitTest *tests, size_t count)
{
    static const struct {
        const char *name;
        enum mode initiator, target;
    } pairs[] = {
        {"GP to GP with page lists", PAGED, PAGED},
        {"GP to AP", GENERIC, ACCELERATED},
        {"AP to GP", ACCELERATED, GENERIC},
        {"AP to AP", ACCELERATED, ACCELERATED},
    };
    int failures = 0;

    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        print_message("%s\n", pairs[i].name);
        initiator_mode = pairs[i].initiator;
        target_mode = pairs[i].target;
        failures += _cmocka_run_group_tests(pairs[i].name, tests, count, NULL, NULL);
    }
    return failures;
}
