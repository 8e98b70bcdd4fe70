/* A job of one program in SMP order, for the tests of yod's parts. */
#ifndef TESTS_UNIT_SMALL_JOB_H
#define TESTS_UNIT_SMALL_JOB_H

#include "os/yod/placement.h"

/* On nodes 5, 9, 13 and 17, or as many of those as it needs. It lasts until the next call. */
static inline const struct placement *small_job(uint32_t ranks, uint32_t ranks_per_node)
{
    static struct placement placement;
    static struct options options = {.part_count = 1};
    options.parts[0] = (struct part){ranks, .ranks_per_node = ranks_per_node};
    placement_free(&placement);
    placement_make(&placement, &options, &(struct rank_order){.method = ORDER_SMP},
                   (uint32_t[]){nodes_needed(options.parts)}, (uint32_t[]){5, 9, 13, 17});
    return &placement;
}

#endif
