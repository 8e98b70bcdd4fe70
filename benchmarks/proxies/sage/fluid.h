/* The gas on the mesh: its motion, its conduction of heat, and the refinement that follows it. */
#ifndef SAGE_FLUID_H
#define SAGE_FLUID_H

#include "mesh.h"
#include "shared/cg.h"
#include "shared/gas.h"

enum {
    HYDRO,
    CONDUCTION,
    REFINEMENT,
    GATHER_SCATTER
};

/* The temperature is the inner energy of a unit of mass. */
#define CONDUCTIVITY 0.2

struct fluid {
    struct mesh mesh;
    double *gas, *spare; /* a cell's variables lie together */
    struct gas *states;
    double *roughness;

    struct cg cg;
    double *temperature, *heat, *conductance;

    struct signature traffic; /* since it was last reset, less the solver's sums */
};

void fluid_prepare(struct fluid *fluid, int edge);

static inline double *fluid_cell(const struct fluid *fluid, int cell)
{
    return fluid->gas + (long)cell * GAS_VARIABLES;
}

/* All three are collective. The first returns the step that it took, which is at most `longest`. */
double fluid_move(struct fluid *fluid, double longest);
void fluid_conduct(struct fluid *fluid, double time_step);
void fluid_refine(struct fluid *fluid);

#endif
