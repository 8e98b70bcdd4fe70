/*
 * Compressible, viscous, reacting flow, by central differences of the eighth order and a
 * Runge-Kutta method of the fourth. The species have one molar mass, and each turns into the next.
 */
#ifndef S3D_FLOW_H
#define S3D_FLOW_H

#include "shared/gas.h"
#include "shared/halo.h"

#define FLOW_GHOSTS 4
#define FLOW_STAGES 5
#define MAX_SPECIES 32

enum {
    DERIVATIVES,
    POINTWISE,
    HALOS,
    DUMP
};

/* Each species' density follows the gas's variables. Energy leaves out what reactions will release.
 */
enum {
    SPECIES = GAS_VARIABLES
};

struct chemistry {
    double diffusivity;      /* of momentum, heat and species alike, times the density */
    double rate, activation; /* Arrhenius's; the temperature is the pressure over the density */
    double heat;             /* that each reaction releases, for a unit of mass */
};

struct flow {
    struct grid grid;
    struct chemistry chemistry;
    int species, variables;
    struct halo primitive_halo, flux_halo;
    double *conserved, *change;
    double *primitive, *gradient[AXES], *flux;
};

void flow_prepare(struct flow *flow, int edge, int species);
void flow_advance(struct flow *flow, double time_step);
void flow_declare(const struct flow *flow, struct signature *signature);

#endif
