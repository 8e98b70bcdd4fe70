/*
 * An unstructured mesh of triangles, each the foot of a column of prisms. It is made from a grid by
 * moving the nodes, cutting each square along either diagonal, and shuffling the numbers.
 */
#ifndef UMT2K_MESH_H
#define UMT2K_MESH_H

#include "shared/grid.h"

#define CORNERS 3
#define VACUUM  (-1)

struct border {
    int beyond;       /* a zone, a ghost or VACUUM */
    double normal[2]; /* outwards, and as long as the border */
    double middle[2];
};

struct zone {
    struct border borders[CORNERS];
    double area, centre[2];
    long identity;
};

/* The zones along one side of the rank's patch, and their ghosts, in an order that both ranks
 * share. */
struct seam {
    int peer, length;
    int first_ghost;
    int *zones;
};

struct mesh {
    struct grid grid;
    int zone_count, zones_and_ghosts;
    struct zone *zones;
    struct seam seams[2 * SIDES];
};

void mesh_create(struct mesh *mesh, int edge);

#endif
