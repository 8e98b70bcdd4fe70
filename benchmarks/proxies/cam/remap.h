/* Moves columns from the ranks of the dynamics to those of the physics, and back. */
#ifndef CAM_REMAP_H
#define CAM_REMAP_H

#include <mpi.h>

#include "shared/proxy.h"

/* A rank's columns on one side, in order of the rank that has them on the other. */
struct holding {
    int columns;
    int *column;           /* the number of each, on the whole sphere */
    int *counts, *offsets; /* by that rank, in doubles */
    double *data;
};

struct remap {
    bool is_balanced, is_point_to_point;
    int words; /* of a column */
    struct holding dynamics, physics;
    MPI_Request *requests;
    MPI_Status *statuses;
};

/*
 * Fills the members after `words`. `owners` has the dynamics' rank for each latitude. Without
 * balance a column stays there; with it, the columns are dealt around all ranks like cards.
 */
void remap_prepare(struct remap *remap, const int *owners, int latitudes, int longitudes);

/* From one of the remap's two holdings to the other. Collective. */
void remap_run(const struct remap *remap, const struct holding *from, const struct holding *to);

/* One run each way. */
void remap_declare(const struct remap *remap, struct signature *signature);

#endif
