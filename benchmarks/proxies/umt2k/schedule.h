/*
 * An order in which to solve each zone in each direction, after the zones upwind of it. In a round
 * each rank solves all that it can, and then tells its neighbours. Convex zones have no cycles.
 */
#ifndef UMT2K_SCHEDULE_H
#define UMT2K_SCHEDULE_H

#include "mesh.h"
#include "shared/links.h"

/* A task is `direction * zones_and_ghosts + zone`. */
struct round {
    struct item_list tasks;
    struct links links;
};

struct schedule {
    int round_count;
    struct round *rounds;
};

/* Only a direction's X and Y matter. A task's result is `words` doubles. Collective. */
struct schedule schedule_create(const struct mesh *mesh, const double (*directions)[AXES],
                                int count, int words);

/* Positive where particles leave. The two zones of a border get exact opposites. */
static inline double outflow(const struct border *border, const double direction[AXES])
{
    return border->normal[X] * direction[X] + border->normal[Y] * direction[Y];
}

#endif
