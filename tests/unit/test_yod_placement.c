/* Which rank runs where. */
#include "tests/unit/unit.h"

#include <stdlib.h>

#include "os/yod/placement.h"
#include "os/yod/support.h"
#include "tests/unit/saved_file.h"

#define MOST_NODES 128

static struct options options;
static struct placement placement;

static void ask(uint32_t part, uint32_t ranks, uint32_t ranks_per_node)
{
    options.parts[part] = (struct part){ranks, .ranks_per_node = ranks_per_node};
    options.part_count = part + 1;
}

static char *place(const char *method)
{
    uint32_t counts[MOST_PARTS], nids[MOST_NODES] = {0};
    struct rank_order order;
    for (uint32_t i = 0; i < options.part_count; i++)
        counts[i] = nodes_needed(&options.parts[i]);
    placement_free(&placement);
    placement = (struct placement){0};
    char *complaint = rank_order_read(&order, method, SAVED_PATH)
                          ?: placement_make(&placement, &options, &order, counts, nids);
    free(order.ranges);
    return complaint;
}

/* `expected` is each node's ranks, or else the complaint. */
static void assert_placed(const char *method, const char *expected)
{
    struct buffer text = {.bytes = place(method)};
    uint32_t nodes = text.bytes ? 0 : placement.node_count;
    for (const struct job_node *node = placement.nodes; nodes--; node++)
        for (uint32_t i = 0; i < node->ranks; i++)
            buffer_print(&text, "%s%u",
                         i             ? ","
                         : text.length ? "/"
                                       : "",
                         placement.slots[node->first_slot + i]);
    assert_string_equal(text.bytes, expected);
    buffer_free(&text);
}

TEST(the_three_rules)
{
    ask(0, 8, 2);
    assert_placed("0", "0,4/1,5/2,6/3,7");
    assert_placed("1", "0,1/2,3/4,5/6,7");
    assert_placed(NULL, "0,1/2,3/4,5/6,7");
    assert_placed("Folded", "0,7/1,6/2,5/3,4");
    assert_placed("4", "MPICH_RANK_REORDER_METHOD must be 0 (wrap), 1 (SMP), 2 (folded) or "
                       "3 (custom), not '4'");
}

TEST(each_program_has_nodes_of_its_own_and_only_its_last_is_short)
{
    ask(0, 7, 3);
    ask(1, 3, 2);
    assert_placed("0", "0,3,5/1,4,6/2/7,9/8");
    assert_placed("2", "0,4,5/1,3,6/2/7,9/8");
    assert_true(part_of_rank(&placement, 6) == 0 && part_of_rank(&placement, 7) == 1);
    SAVE("0-5,7,6,8,9");
    assert_placed("3", SAVED_PATH " puts rank 7 on a node of another program");
}

TEST(a_custom_order_has_every_rank_once)
{
    ask(0, 6, 2);
    SAVE("\xef\xbb\xbf# by hand\r\n3, 0,\r\n\r\n2-1\t4-5 # the rest");
    assert_placed("3", "3,0/2,1/4,5");
    SAVE("0-4");
    assert_placed("3", SAVED_PATH " does not list rank 5");
    SAVE("0-4,2");
    assert_placed("3", SAVED_PATH " lists rank 2 twice");
    SAVE("0-2147483647");
    assert_placed("3", SAVED_PATH " lists rank 6, and the job's last is 5");
    SAVE("0\n1-\n");
    assert_placed("3", SAVED_PATH ", line 2: '1-' is not a rank, or a range such as 0-3");
}

TEST(ranks_are_limited_by_a_signed_integer)
{
    ask(0, INT32_MAX, INT32_MAX);
    ask(1, 1, 1);
    assert_placed("1", "a job has at most 2147483647 ranks");
}

static void assert_mapping_agrees(void)
{
    char *mapping = placement_mapping(&placement), *next = mapping + strlen("(vector");
    uint32_t rank = 0;
    for (; *next == ','; next++) {
        uint32_t first = strtoul(next + 2, &next, 10), nodes = strtoul(next + 1, &next, 10);
        uint32_t each = strtoul(next + 1, &next, 10);
        for (uint32_t i = 0; i < nodes * each; i++)
            assert_int_equal(placement.seats[rank++].node, first + i / each);
    }
    assert_string_equal(next, ")");
    assert_int_equal(rank, placement.ranks);
    free(mapping);
}

TEST(seats_slots_and_the_mapping_agree_for_any_job)
{
    srandom(1);
    for (int trial = 0; trial < 1000; trial++) {
        for (uint32_t part = 0, parts = 1 + random() % 4; part < parts; part++)
            ask(part, 1 + random() % 30, 1 + random() % 8);
        assert_null(place((const char *[]){"0", "1", "2"}[trial % 3]));
        for (uint32_t rank = 0; rank < placement.ranks; rank++) {
            struct seat seat = placement.seats[rank];
            assert_true(seat.place < placement.nodes[seat.node].ranks);
            assert_int_equal(placement.slots[placement.nodes[seat.node].first_slot + seat.place],
                             rank);
        }
        assert_mapping_agrees();
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_three_rules),
        cmocka_unit_test(each_program_has_nodes_of_its_own_and_only_its_last_is_short),
        cmocka_unit_test(a_custom_order_has_every_rank_once),
        cmocka_unit_test(ranks_are_limited_by_a_signed_integer),
        cmocka_unit_test(seats_slots_and_the_mapping_agree_for_any_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
