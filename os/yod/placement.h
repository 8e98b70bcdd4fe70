/* Where each rank runs. Parts take ranks, nodes and slots in turn; a slot is a place on a node. */
#ifndef YOD_PLACEMENT_H
#define YOD_PLACEMENT_H

#include "os/yod/options.h"
#include "os/yod/rank_order.h"

struct seat {
    uint32_t node;  /* an index into the job's nodes */
    uint32_t place; /* among that node's ranks */
};

/* What one part has. Its slots have the same numbers as its ranks. */
struct share {
    uint32_t first_node, nodes;
    uint32_t first_rank, ranks;
};

struct placement {
    uint32_t ranks, node_count, part_count;
    struct share shares[MOST_PARTS];
    struct job_node *nodes;
    uint32_t *slots;    /* the rank in each */
    struct seat *seats; /* by rank */
};

/* For a part that does not take all. */
static inline uint32_t nodes_needed(const struct part *part)
{
    return (part->ranks - 1) / part->ranks_per_node + 1;
}

/* Each part has so many of the nids. Returns NULL, or a complaint that the caller frees. */
char *placement_make(struct placement *placement, const struct options *options,
                     const struct rank_order *order, const uint32_t *node_counts,
                     const uint32_t *nids);
void placement_free(struct placement *placement);

static inline uint32_t nid_of_rank(const struct placement *placement, uint32_t rank)
{
    return placement->nodes[placement->seats[rank].node].nid;
}

uint32_t part_of_rank(const struct placement *placement, uint32_t rank);

/* Which ranks share a node, as PMI_process_mapping has it. The caller frees it. */
char *placement_mapping(const struct placement *placement);

#endif
