/*
 * One group of particles on a box, by discrete ordinates and diamond differences. The ranks own
 * columns along Z, and a wavefront crosses them a few planes at a time (Koch, Baker and Alcouffe).
 */
#ifndef PARTISN_SWEEP_H
#define PARTISN_SWEEP_H

#include "shared/ordinates.h"
#include "shared/proxy.h"

#define TOTAL_CROSS_SECTION 0.5 /* for a cell's width */

/* The scalar flux and the current; for a source, its mean and its slope in direction. */
enum {
    SCALAR,
    CURRENT,
    MOMENTS = CURRENT + AXES
};

struct sweep {
    const struct grid *grid;
    int angles, planes; /* in an octant; in a message */
    /* What enters at a point of the boundary, in cells from the corner. NULL for a vacuum. */
    double (*inflow)(const double point[AXES]);

    double *source, *flux; /* of MOMENTS variables */
    double leakage;        /* through this rank's part of the boundary, in the last sweep */
    double *faces[AXES];   /* the angular flux on the wavefront, across each axis */
};

/* Allocates the members after `inflow`. */
void sweep_prepare(struct sweep *sweep);

/* Finds the flux that the source makes, in every direction. Collective. */
void sweep_all(struct sweep *sweep);

void sweep_declare(const struct sweep *sweep, struct signature *signature);

#endif
