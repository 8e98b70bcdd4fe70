/*
 * The plasma's grid: planes around a torus, each with rings and spokes, and each rank has a run of
 * planes. The minor radius, the thermal speed and the field on the axis are 1.
 */
#ifndef GTC_TORUS_H
#define GTC_TORUS_H

#include "shared/halo.h"
#include "shared/numbers.h"

#define MAJOR_RADIUS 3.0
#define INNER_RADIUS 0.2
#define GYRORADIUS   0.01 /* at the thermal speed */

/* The grid's X is the plane, and its Y and Z the spoke and the ring. Values lie at the nodes. */
enum {
    AROUND = X,
    POLOIDAL = Y,
    RADIAL = Z
};

struct torus {
    struct grid grid;
    struct halo scalar_halo, vector_halo;
    double spacing[AXES];
    double *charge, *potential;
    double *gradient; /* of the potential, by each of the three coordinates */
    double *spare;
};

void torus_prepare(struct torus *torus, int planes, int rings);

static inline double torus_radius(const struct torus *torus, int ring)
{
    return INNER_RADIUS + ring * torus->spacing[RADIAL];
}

/* Finds the potential of `charge` on each plane, by the gyrokinetic Poisson equation. */
void torus_solve(struct torus *torus, double charge_of_a_node);

/* This rank's part of the squares of that equation's residual, and of its source. */
void torus_residual(const struct torus *torus, double charge_of_a_node, double *residual,
                    double *source);

/* Collective. */
void torus_differentiate(struct torus *torus);

#endif
