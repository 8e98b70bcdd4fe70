/* The machine that runs a script, and what must hold of it whatever the script does. */
#include <sanitizer/asan_interface.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/fuzz.h"

#define NODES        2
#define SERVED_PAGES (RIG_PAGES / 2)
#define MOST_FAULTS  10           /* percent */
#define LATE         (1ULL << 62) /* so that the cycle counter, which stamps commands, has no say */
#define IMAGE_FILL   0xa5
#define PATTERN      1
#define PROOF_BYTES  (WIRE_PAYLOAD_BYTES + 1)

struct ptl_header last_request;
static bool is_rogue_open;

static struct rank *rank_at(uint32_t nid, enum role role)
{
    return &rig.nodes[nid]->ranks[role];
}

/* No rank has the control mailbox, so its share of the memory is free. */
static uint8_t *image(void)
{
    return rig.nodes[0]->ram.memory[NIC_CONTROL_MAILBOX].data;
}

static void map_image(struct ptl_address_map *map)
{
    map->shared_base = (uint64_t)image();
    map->shared_bytes = IMAGE_BYTES;
    map->shared_view = IMAGE_VIEW;
    map->overlays[map->overlays_used++] =
        (struct ptl_overlay){IMAGE_OVERLAY, IMAGE_OVERLAY + IMAGE_BYTES / 2, IMAGE_BYTES / 2};
}

static struct identity identity_of(uint32_t nid, enum role role)
{
    return (struct identity){.id = {nid, nic_usual_pid(role)},
                             .uid = nid * RIG_MAILBOXES + role,
                             .jid = role == STRANGER ? STRANGER_JID : RIG_JID};
}

static void open_role(uint32_t nid, enum role role, enum mode mode)
{
    assert_int_equal(rank_open_as(identity_of(nid, role), role, mode), PTL_OK);
    if (role != ROGUE)
        rank_describe(rank_at(nid, role), SERVED_PAGES * PTL_PAGE_BYTES, SERVE_ALL);
}

/* Only the rogue makes requests, and only its job's processes respond. */
static bool check_stamp(const struct node *sender, const struct wire_packet *packet)
{
    const struct ptl_header *header = &packet->message.header;
    uint32_t nid = sender->nic_memory.status.nid;

    assert_true(wire_is_sound(packet, wire_size(packet)));
    assert_int_equal(packet->header.source, nid);
    if (packet->header.kind != WIRE_MESSAGE)
        return true;
    bool is_rogue = nid == 0 && header->source_pid == nic_usual_pid(ROGUE);
    struct identity who = identity_of(nid, is_rogue ? ROGUE : PARTNER);

    assert_true(is_rogue || ptl_is_response(header));
    assert_true(header->source_nid == nid && header->source_pid == who.id.pid);
    assert_true(header->uid == who.uid && header->jid == who.jid);
    if (!ptl_is_response(header) && header->target_nid >= FIRST_PHANTOM)
        last_request = *header;
    return true;
}

/* The NICs may reach the rogue's memory and image, the partners' bytes, and their tables. */
static bool check_dma(uint64_t physical, uint64_t length)
{
    const struct rank *rogue = rank_at(0, ROGUE);
    bool is_allowed =
        rig_lies_in(physical, length, image(), IMAGE_BYTES) ||
        rig_lies_in(physical, length, rogue->memory, sizeof *rogue->memory) ||
        rig_lies_in(physical, length, rogue->records->segments, sizeof rogue->records->segments);

    for (uint32_t nid = 0; nid < NODES; nid++) {
        const struct rank *partner = rank_at(nid, PARTNER);

        is_allowed |=
            rig_lies_in(physical, length, partner->memory->data, RIG_BYTES) ||
            rig_lies_in(physical, length, partner->records->pages, sizeof partner->records->pages);
    }
    return is_allowed;
}

/* What is poisoned cannot be touched even through a pointer that was had before. */
static void mark_forbidden_memory(void (*mark)(const volatile void *start, size_t size))
{
    const struct rank *rogue = rank_at(0, ROGUE);

    mark(rogue->records->pages, sizeof rogue->records->pages);
    for (uint32_t nid = 0; nid < NODES; nid++) {
        mark(rank_at(nid, STRANGER)->memory, sizeof(struct rank_memory));
        for (size_t page = SERVED_PAGES; page < RIG_PAGES; page++)
            mark(rank_byte(rank_at(nid, PARTNER), page * PTL_PAGE_BYTES), PTL_PAGE_BYTES);
    }
}

/* Messages of a closed process may still be moving, but its memory is out of bounds. */
static void mark_rogues_memory(void (*mark)(const volatile void *start, size_t size))
{
    mark(&rig.nodes[0]->ram.memory[ROGUE], sizeof(struct rank_memory));
    mark(&rig.nodes[0]->ram.records[ROGUE], sizeof(struct rank_records));
}

struct rank *open_rogue(void)
{
    if (!is_rogue_open) {
        mark_rogues_memory(__asan_unpoison_memory_region);
        rig.fence = NULL; /* the NIC looks up the new tables */
        open_role(0, ROGUE, ACCELERATED);
        map_image(&rank_at(0, ROGUE)->records->map);
        rig.fence = check_dma;
        mark_forbidden_memory(__asan_poison_memory_region);
        is_rogue_open = true;
    }
    return rank_at(0, ROGUE);
}

void close_rogue(void)
{
    if (is_rogue_open)
        rank_close(rank_at(0, ROGUE));
    mark_rogues_memory(__asan_poison_memory_region);
    is_rogue_open = false;
}

static void boot(const struct setup *setup)
{
    rig_reset(NULL);
    rig.now = LATE;
    rig.limits.pool = setup->pool;
    last_request = (struct ptl_header){0};
    for (uint32_t nid = 0; nid < NODES; nid++) {
        open_role(nid, PARTNER, setup->modes[nid] % (ACCELERATED + 1));
        open_role(nid, STRANGER, setup->modes[nid] % (ACCELERATED + 1));
    }
    memset(image(), IMAGE_FILL, IMAGE_BYTES);
    is_rogue_open = false;
    open_rogue();
    rig_settle();
    if (setup->has_costs % 2)
        rig.nodes[0]->firmware.platform.costs = (struct firmware_costs){1, 2, 3, 4, 5};
    rig.fault_percent = setup->fault_percent % MOST_FAULTS;
    rig.tap = check_stamp;
}

/* As the network would, for any nid that is not there. */
static void lose_absent_peers(struct node *node)
{
    struct firmware *nic = &node->firmware;

    for (uint32_t i = 0; i < nic->peers_made; i++) {
        uint32_t nid = nic->peers[i].key.nid;

        if (nid >= NODES && source_find(nic, nid)) {
            firmware_lose_peer(nic, nid, NIC_LOST_GONE);
            node->doorbell = NIC_DOORBELL_VALUE;
        }
    }
}

/* The pools must come back whether or not the rogue has closed. */
static void come_to_rest(void)
{
    rig.nodes[0]->firmware.platform.costs = (struct firmware_costs){0};
    rig.nodes[0]->doorbell = NIC_DOORBELL_VALUE;
    rig.nodes[0]->masked = rig.nodes[1]->masked = false;
    do
        lose_absent_peers(rig.nodes[0]);
    while (rig_try_advance());
    open_rogue();
    rig_settle();
    rig.tap = NULL;
    rig.fence = NULL;
    mark_forbidden_memory(__asan_unpoison_memory_region);
}

static void assert_no_operation_is_left(const struct rank *rank)
{
    const struct process *process = &rank->node->firmware.processes[rank->client.number];
    const struct ptl_ni *ni = rank->mode == ACCELERATED ? &process->ni : &rank->client.ni;

    for (uint32_t slot = 0; slot < ni->descriptors_used; slot++)
        if (ni->descriptors[slot].spec.handle)
            assert_true(ni->descriptors[slot].transfers == 0 && !ni->descriptors[slot].retired);
}

/* The strangers have seen nothing so far, so these must be their first events. */
static void assert_message_goes_through(struct rank *from, struct rank *to)
{
    rank_fill(from, 0, PROOF_BYTES, PATTERN + from->id.nid);
    rank_submit(from, put_of(rank_describe(from, PROOF_BYTES, 0), to, 0, PROOF_BYTES, true));
    rig_settle();
    rank_expect(to, PTL_EVENT_PUT_END, PTL_NI_OK);
    rank_expect(from, PTL_EVENT_SEND_END, PTL_NI_OK);
    rank_expect(from, PTL_EVENT_ACK, PTL_NI_OK);
    assert_true(rank_holds(to, 0, PROOF_BYTES, PATTERN + from->id.nid));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct script script;
    size_t count = read_script(&script, data, size);

    boot(&script.setup);
    struct ptl_address_map map = rank_at(0, ROGUE)->records->map;

    for (size_t i = 0; i < count; i++)
        perform(&script.actions[i]);
    come_to_rest();

    assert_memory_equal(&map, &rank_at(0, ROGUE)->records->map, sizeof map);
    assert_true(image()[0] == IMAGE_FILL && memcmp(image(), image() + 1, IMAGE_BYTES - 1) == 0);
    assert_no_operation_is_left(rank_at(0, ROGUE));
    for (uint32_t nid = 0; nid < NODES; nid++) {
        assert_no_operation_is_left(rank_at(nid, PARTNER));
        assert_message_goes_through(rank_at(nid, STRANGER), rank_at(NODES - 1 - nid, STRANGER));
    }
    return 0;
}

/* Outside a test of its own, cmocka would leave without a word, and libFuzzer without a trace. */
int LLVMFuzzerInitialize(int *count __attribute__((unused)),
                         char ***arguments __attribute__((unused)))
{
    return setenv("CMOCKA_TEST_ABORT", "1", 1);
}
