/* Whole jobs, from placement to the last node's rest, on up to 100,000 simulated nodes. */
#include "tests/unit/unit.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "os/load/keys.h"
#include "os/yod/image.h"
#include "os/yod/launch.h"
#include "tests/unit/many_nodes.h"

/* An offer, READY, START, a receipt for each of two rounds of keys, END and IDLE, at most. */
#define MESSAGES_A_NODE 7

static struct options options;
static struct placement placement;
static struct job_image *images[MOST_PARTS];
static struct network network = {.nid = YOD_NID};
static struct service served;
static struct launch launch;

void service_end_rank(struct service *service, uint32_t rank)
{
    service->clients[rank].ended = true;
}

uint64_t simulation_now(const struct simulation *simulation __attribute__((unused)))
{
    return 0;
}

void simulation_note_start(struct simulation *simulation __attribute__((unused)))
{
}

void simulation_note_end(struct simulation *simulation __attribute__((unused)))
{
}

/* The job has the nodes in reverse, so that no index passes for a nid. */
static void pack(void)
{
    static struct program_file file = {"/a.out", "text", .size = 4};
    const struct program program = {"/", &file, .file_count = 1};
    uint32_t counts[MOST_PARTS], total = 0;
    for (uint32_t i = 0; i < options.part_count; i++)
        total += counts[i] = nodes_needed(&options.parts[i]);
    uint32_t *nids = allocate(total, sizeof *nids);
    for (uint32_t i = 0; i < total; i++)
        nids[i] = total - 1 - i;
    assert_null(placement_make(&placement, &options, &(struct rank_order){.method = ORDER_FOLDED},
                               counts, nids));
    free(nids);
    for (uint32_t i = 0; i < options.part_count; i++)
        images[i] = image_build(&options, &placement, i, &program, &(struct environment){"", 0});
}

static void settle(void)
{
    launch.deadline = NEVER;
    launch_progress(&launch, &(struct waits){0});
    many_nodes_settle();
}

static void load(void)
{
    many_nodes_boot(placement.node_count);
    served = (struct service){&network, .job = 7};
    served.clients = allocate(placement.ranks, sizeof *served.clients);
    pmi_open(&served.streams.pmi, served.job, &placement);
    launch_begin(&launch, &options, &served, &placement, images);
    settle();
    assert_int_equal(launch.phase, PHASE_RUNNING);
    for (uint32_t rank = 0; rank < placement.ranks; rank++) {
        const struct simulated_node *node = &simulated_nodes[nid_of_rank(&placement, rank)];
        const uint32_t *slots = job_at(node->job.image, node->job.image->ranks.offset);
        assert_true(node->is_running && node->gets_served <= LOAD_FAN_OUT);
        assert_ptr_equal(node->job.image, images[part_of_rank(&placement, rank)]);
        assert_int_equal(slots[node->job.node->first_slot + placement.seats[rank].place], rank);
    }
}

static void assert_answered_on_node(uint32_t asker, int round, uint32_t owner)
{
    char request[100], answer[KEYS_ANSWER_BYTES + 1] = {0}, expected[100];
    snprintf(request, sizeof request, "cmd=get kvsname=job_7 key=-allgather-%d-%u\n", round, owner);
    snprintf(expected, sizeof expected, "cmd=get_result rc=0 value=%016X\n", owner);
    keys_answer(simulated_nodes[nid_of_rank(&placement, asker)].job.image, request, strlen(request),
                answer);
    assert_string_equal(answer, expected);
}

/* As MPICH does, each rank puts its address and enters a barrier. Then it asks for another's. */
static void exchange_addresses(int round)
{
    struct pmi *pmi = &served.streams.pmi;
    char text[100];
    for (uint32_t rank = 0; rank < placement.ranks; rank++) {
        snprintf(text, sizeof text, "cmd=put key=-allgather-%d-%u value=%016X\ncmd=barrier_in\n",
                 round, rank, rank);
        pmi_write(pmi, rank, text, strlen(text));
    }
    assert_true(pmi_holds_barrier(pmi));
    settle();
    for (uint32_t rank = 0; rank < placement.ranks; rank++) {
        text[pmi_read(pmi, rank, text, sizeof text - 1)] = '\0';
        assert_string_equal(text, "cmd=put_result rc=0\ncmd=barrier_out rc=0\n");
        assert_int_equal(simulated_nodes[nid_of_rank(&placement, rank)].key_rounds, round);
        assert_answered_on_node(rank, round, placement.ranks - 1 - rank);
    }
}

/* Returns the depth of the deepest tree. */
static uint32_t finish(void)
{
    uint32_t depth = 0;
    uint64_t image_bytes = 0;
    for (uint32_t rank = 0; rank < placement.ranks; rank++)
        many_nodes_end_rank(nid_of_rank(&placement, rank), rank);
    settle();
    assert_int_equal(launch.phase, PHASE_OVER);
    assert_false(launch.verdict.decided);
    for (uint32_t nid = 0; nid < placement.node_count; nid++) {
        assert_false(simulated_nodes[nid].is_reserved);
        depth = MAX(depth, simulated_nodes[nid].depth);
    }
    for (uint32_t i = 0; i < options.part_count; i++) {
        image_bytes += images[i]->size;
        free(images[i]);
    }
    print_message("%u nodes, %u ranks: a tree %u deep; yod handled %" PRIu64
                  " messages, and served "
                  "%" PRIu64 " bytes for images of %" PRIu64 "\n",
                  placement.node_count, placement.ranks, depth, yod_traffic.messages,
                  yod_traffic.bytes_served, image_bytes);
    assert_true(yod_traffic.messages <=
                MESSAGES_A_NODE * placement.node_count + placement.ranks + 5 * options.part_count);
    assert_true(yod_traffic.bytes_served <= 3 * image_bytes);
    launch_close(&launch);
    pmi_close(&served.streams.pmi);
    free(served.clients);
    placement_free(&placement);
    many_nodes_shut_down();
    return depth;
}

static void add_part(uint32_t ranks, uint32_t ranks_per_node)
{
    static char *command[] = {"a.out", NULL};
    options.parts[options.part_count++] =
        (struct part){ranks, .ranks_per_node = ranks_per_node, .command = command};
}

TEST(a_hundred_thousand_nodes)
{
    options.part_count = 0;
    add_part(400000, 4);
    pack();
    load();
    exchange_addresses(1);
    assert_int_equal(finish(), 10);
}

TEST(thirty_two_programs_and_two_exchanges)
{
    options.part_count = 0;
    for (uint32_t i = 1; i <= MOST_PARTS; i++)
        add_part(i * i, 1 + i % 5);
    pack();
    load();
    exchange_addresses(1);
    exchange_addresses(2);
    assert_int_equal(finish(), 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hundred_thousand_nodes),
        cmocka_unit_test(thirty_two_programs_and_two_exchanges),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
