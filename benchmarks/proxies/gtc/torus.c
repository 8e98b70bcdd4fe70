#include "torus.h"

#define SPOKES_A_RING     4
#define JACOBI_ITERATIONS 12 /* each cuts the error to less than a third */

/* The square of the length over which the ions shield a charge, in rings. */
#define SHIELDING 0.1

void torus_prepare(struct torus *torus, int planes, int rings)
{
    torus->grid =
        grid_create((struct grid_plan){1, {planes, SPOKES_A_RING * rings, rings}, 1, true});
    const struct grid *grid = &torus->grid;
    torus->scalar_halo = halo_create(grid, 1, false);
    torus->vector_halo = halo_create(grid, AXES, false);
    torus->spacing[AROUND] = TURN / grid->whole[AROUND];
    torus->spacing[POLOIDAL] = TURN / grid->whole[POLOIDAL];
    torus->spacing[RADIAL] = (1 - INNER_RADIUS) / (rings - 1);
    torus->charge = grid_field(grid, 1);
    torus->potential = grid_field(grid, 1);
    torus->spare = grid_field(grid, 1);
    torus->gradient = grid_field(grid, AXES);
}

/* From a node to the next spoke's, ahead or behind. */
static long to_spoke(const struct grid *grid, const struct cell *node, int step)
{
    const int spokes = grid->size[POLOIDAL], spoke = node->at[POLOIDAL];
    return (spoke + step < 0         ? spokes - 1
            : spoke + step == spokes ? 1 - spokes
                                     : step) *
           grid->stride[POLOIDAL];
}

/* The potential is 0 on the innermost ring and the outermost. */
static struct box between_walls(const struct grid *grid)
{
    struct box box = grid->inside;
    box.from[RADIAL]++;
    box.to[RADIAL]--;
    return box;
}

static inline double around(const struct grid *grid, const double *field, const struct cell *node)
{
    const double *here = field + node->index;
    return here[to_spoke(grid, node, -1)] + here[to_spoke(grid, node, 1)] +
           here[-grid->stride[RADIAL]] + here[grid->stride[RADIAL]];
}

static void relax(const struct torus *torus, const double *from, double *to, double scale)
{
    const struct box box = between_walls(&torus->grid);
    FOR_EACH_IN_BOX (node, &torus->grid, box)
        to[node.index] =
            (scale * torus->charge[node.index] + SHIELDING * around(&torus->grid, from, &node)) *
            (1 / (1 + 4 * SHIELDING));
}

void torus_solve(struct torus *torus, double charge_of_a_node)
{
    for (int iteration = 0; iteration < JACOBI_ITERATIONS; iteration += 2) {
        relax(torus, torus->potential, torus->spare, 1 / charge_of_a_node);
        relax(torus, torus->spare, torus->potential, 1 / charge_of_a_node);
    }
}

void torus_residual(const struct torus *torus, double charge_of_a_node, double *residual,
                    double *source)
{
    const struct box box = between_walls(&torus->grid);
    *residual = *source = 0;
    FOR_EACH_IN_BOX (node, &torus->grid, box) {
        const double own = torus->potential[node.index],
                     density = torus->charge[node.index] / charge_of_a_node;
        *residual += square(
            own + SHIELDING * (4 * own - around(&torus->grid, torus->potential, &node)) - density);
        *source += square(density);
    }
}

void torus_differentiate(struct torus *torus)
{
    const struct grid *grid = &torus->grid;
    halo_exchange(&torus->scalar_halo, torus->potential);
    FOR_EACH_CELL (node, grid) {
        const double *here = torus->potential + node.index;
        const int inner = node.at[RADIAL] > 0, outer = node.at[RADIAL] < grid->size[RADIAL] - 1;
        double *gradient = torus->gradient + node.index;
        gradient[AROUND * grid->volume] = (here[1] - here[-1]) / (2 * torus->spacing[AROUND]);
        gradient[POLOIDAL * grid->volume] =
            (here[to_spoke(grid, &node, 1)] - here[to_spoke(grid, &node, -1)]) /
            (2 * torus->spacing[POLOIDAL]);
        gradient[RADIAL * grid->volume] =
            (here[outer * grid->stride[RADIAL]] - here[-inner * grid->stride[RADIAL]]) /
            ((inner + outer) * torus->spacing[RADIAL]);
    }
    halo_exchange(&torus->vector_halo, torus->gradient);
}
