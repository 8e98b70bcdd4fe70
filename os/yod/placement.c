#include "os/yod/placement.h"

#include <stdlib.h>
#include <sys/param.h>

#include "os/yod/support.h"

static char *share_out(struct placement *placement, const struct options *options,
                       const uint32_t *node_counts)
{
    for (uint32_t i = 0; i < options->part_count; i++) {
        const struct part *part = &options->parts[i];
        uint64_t ranks =
            part->takes_all ? (uint64_t)node_counts[i] * part->ranks_per_node : part->ranks;
        if (placement->ranks + ranks > INT32_MAX)
            return text_of("a job has at most %d ranks", INT32_MAX);
        placement->shares[placement->part_count++] = (struct share){
            placement->node_count, node_counts[i], placement->ranks, (uint32_t)ranks};
        placement->node_count += node_counts[i];
        placement->ranks += ranks;
    }
    return NULL;
}

/* Whatever the order, only a part's last node can be short of ranks. */
static void size_nodes(struct placement *placement, const struct share *share,
                       uint32_t ranks_per_node, const uint32_t *nids)
{
    for (uint32_t i = 0; i < share->nodes; i++) {
        uint32_t node = share->first_node + i, before = i * ranks_per_node;
        placement->nodes[node] = (struct job_node){nids[node], share->first_rank + before,
                                                   MIN(ranks_per_node, share->ranks - before)};
    }
}

static void deal(struct placement *placement, const struct share *share, bool folds)
{
    const struct job_node *nodes = placement->nodes + share->first_node;
    uint32_t rank = share->first_rank;
    for (uint32_t round = 0; round < nodes[0].ranks; round++) {
        for (uint32_t i = 0; i < share->nodes; i++) {
            const struct job_node *node = &nodes[folds && round % 2 ? share->nodes - 1 - i : i];
            if (round < node->ranks)
                placement->slots[node->first_slot + round] = rank++;
        }
    }
}

static char *fill_slots(struct placement *placement, const struct rank_order *order)
{
    if (order->method == ORDER_CUSTOM)
        return rank_order_list(order, placement->ranks, placement->slots);
    for (uint32_t slot = 0; slot < placement->ranks; slot++)
        placement->slots[slot] = slot;
    for (uint32_t i = 0; order->method != ORDER_SMP && i < placement->part_count; i++)
        deal(placement, &placement->shares[i], order->method == ORDER_FOLDED);
    return NULL;
}

static char *seat_ranks(struct placement *placement, const struct rank_order *order)
{
    for (uint32_t node = 0; node < placement->node_count; node++) {
        for (uint32_t place = 0; place < placement->nodes[node].ranks; place++) {
            uint32_t slot = placement->nodes[node].first_slot + place;
            uint32_t rank = placement->slots[slot];
            if (part_of_rank(placement, rank) != part_of_rank(placement, slot))
                return text_of("%s puts rank %u on a node of another program", order->path, rank);
            placement->seats[rank] = (struct seat){node, place};
        }
    }
    return NULL;
}

char *placement_make(struct placement *placement, const struct options *options,
                     const struct rank_order *order, const uint32_t *node_counts,
                     const uint32_t *nids)
{
    *placement = (struct placement){0};
    char *complaint = share_out(placement, options, node_counts);
    if (complaint)
        return complaint;
    placement->nodes = allocate(placement->node_count, sizeof *placement->nodes);
    placement->slots = allocate(placement->ranks, sizeof *placement->slots);
    placement->seats = allocate(placement->ranks, sizeof *placement->seats);
    for (uint32_t i = 0; i < placement->part_count; i++)
        size_nodes(placement, &placement->shares[i], options->parts[i].ranks_per_node, nids);
    return fill_slots(placement, order) ?: seat_ranks(placement, order);
}

void placement_free(struct placement *placement)
{
    free(placement->nodes);
    free(placement->slots);
    free(placement->seats);
}

uint32_t part_of_rank(const struct placement *placement, uint32_t rank)
{
    uint32_t part = placement->part_count - 1;
    while (rank < placement->shares[part].first_rank)
        part--;
    return part;
}

/* How many ranks in a row, from this one, lie on `node`. */
static uint32_t run_on(const struct placement *placement, uint32_t rank, uint32_t node)
{
    uint32_t length = 0;
    while (rank + length < placement->ranks && placement->seats[rank + length].node == node)
        length++;
    return length;
}

/* Each triple takes the next ranks: from this node, on so many nodes in turn, so many on each. */
char *placement_mapping(const struct placement *placement)
{
    struct buffer text = {0};
    buffer_print(&text, "(vector");
    for (uint32_t rank = 0; rank < placement->ranks;) {
        uint32_t first = placement->seats[rank].node, nodes = 0;
        uint32_t each = run_on(placement, rank, first);
        for (; run_on(placement, rank, first + nodes) == each; nodes++)
            rank += each;
        buffer_print(&text, ",(%u,%u,%u)", first, nodes, each);
    }
    buffer_print(&text, ")");
    return text.bytes;
}
