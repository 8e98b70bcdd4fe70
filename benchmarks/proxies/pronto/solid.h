/*
 * Two elastic plates of bricks, each with one point of integration and a stiffness against its
 * hourglass modes (Flanagan and Belytschko, 1981). A brick at rest is a cube of side and mass 1.
 */
#ifndef PRONTO_SOLID_H
#define PRONTO_SOLID_H

#include "shared/halo.h"

#define BRICK_NODES 8
#define LAME        1.0 /* both of his constants */

enum {
    LOWER,
    UPPER,
    PLATES
};

/* The grid is of nodes, and its Z has the lower plate's layers and then the upper's. */
struct solid {
    struct grid grid;
    struct halo halo;
    int layers; /* of bricks in a plate */
    int brick_count;
    int (*bricks)[BRICK_NODES]; /* bit `axis` of a node's number is its side */
    double *position, *velocity, *force, *mass;
    double strain_energy; /* of this rank's bricks, with that of the hourglass modes */
};

void solid_prepare(struct solid *solid, int edge, int layers);

static inline int solid_plate(const struct solid *solid, const struct cell *node)
{
    return node->at[Z] > solid->layers ? UPPER : LOWER;
}

/* Whether a brick has this node for its lowest. */
bool solid_has_brick(const struct solid *solid, const struct cell *node);

/* Sets the force from the positions, ghosts and all. Some of it is left in the ghosts. */
void solid_find_forces(struct solid *solid);

#endif
