/*
 * A periodic mesh in which each cell of a coarse grid is either whole or split into eight. The
 * solvers see only a list of cells and a list of the faces between them.
 */
#ifndef SAGE_MESH_H
#define SAGE_MESH_H

#include "shared/halo.h"
#include "shared/links.h"

#define CHILDREN 8

struct face {
    int low, high, axis;
    double area, distance; /* the latter between the cells' centres */
};

struct mesh {
    struct grid grid;
    struct halo halo;
    double *is_split; /* by coarse cell, 0 or 1. The caller sets it, and then builds */
    int *first;       /* by coarse cell: its cell, or its first child */

    int cells, cells_and_ghosts, capacity;
    double *volume;
    int face_count;
    struct face *faces;
    struct links links;
};

/* Exchanges will have up to `words` doubles for a cell. */
void mesh_prepare(struct mesh *mesh, int edge, int words);

/* Numbers the cells, and lists the faces and the links. Collective. */
void mesh_build(struct mesh *mesh);

static inline int mesh_parts(const struct mesh *mesh, long coarse)
{
    return mesh->is_split[coarse] != 0 ? CHILDREN : 1;
}

/* The centre of one part of a coarse cell, in cells from the coarse one's. */
double mesh_offset(const struct mesh *mesh, long coarse, int part, int axis);

#endif
