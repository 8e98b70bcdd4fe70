#include "solid.h"

#define HOURGLASS_MODES     4
#define HOURGLASS_STIFFNESS 0.01

/* Each mode's sign at a node is the product of its sides' along these axes. */
static const int hourglass_axes[HOURGLASS_MODES] = {3, 5, 6, 7};

bool solid_has_brick(const struct solid *solid, const struct cell *node)
{
    const struct grid *grid = &solid->grid;
    return grid->first[X] + node->at[X] < grid->whole[X] - 1 &&
           grid->first[Y] + node->at[Y] < grid->whole[Y] - 1 &&
           node->at[Z] % (solid->layers + 1) < solid->layers;
}

void solid_prepare(struct solid *solid, int edge, int layers)
{
    solid->grid = grid_create((struct grid_plan){2, {edge, edge, PLATES * (layers + 1)}, 1, false});
    const struct grid *grid = &solid->grid;
    solid->halo = halo_create(grid, AXES, true);
    solid->layers = layers;
    solid->position = grid_field(grid, AXES);
    solid->velocity = grid_field(grid, AXES);
    solid->force = grid_field(grid, AXES);
    solid->mass = grid_field(grid, AXES); /* as wide as the halo */
    solid->bricks = memory_take(grid->volume, sizeof *solid->bricks);
    FOR_EACH_CELL (node, grid) {
        if (!solid_has_brick(solid, &node))
            continue;
        int *nodes = solid->bricks[solid->brick_count++];
        for (int corner = 0; corner < BRICK_NODES; corner++) {
            nodes[corner] = (int)node.index;
            for (int axis = X; axis < AXES; axis++)
                nodes[corner] += (corner >> axis & 1) * (int)grid->stride[axis];
            solid->mass[nodes[corner]] += 1.0 / BRICK_NODES;
        }
    }
    halo_return(&solid->halo, solid->mass);
}

/* Hadamard's transform: entry m becomes the sum of the corners, each signed by its sides along m's
 * axes. */
static inline void mix_corners(double values[BRICK_NODES], bool is_back)
{
    for (int bit = 1; bit < BRICK_NODES; bit *= 2) {
        for (int low = 0; low < BRICK_NODES; low++) {
            if (low & bit)
                continue;
            const double first = values[low], second = values[low + bit];
            values[low] = is_back ? first - second : first + second;
            values[low + bit] = is_back ? first + second : second - first;
        }
    }
}

/* Saint Venant and Kirchhoff's material. Turns the deformation into Piola's stress, and returns the
 * energy. */
static double find_stress(const double deformation[AXES][AXES], double piola[AXES][AXES])
{
    double strain[AXES][AXES], swelling = 0, energy = 0;
    for (int row = X; row < AXES; row++) {
        for (int column = X; column < AXES; column++) {
            double stretch = 0;
            for (int axis = X; axis < AXES; axis++)
                stretch += deformation[axis][row] * deformation[axis][column];
            strain[row][column] = (stretch - (row == column)) / 2;
            energy += LAME * strain[row][column] * strain[row][column];
        }
        swelling += strain[row][row];
    }
    for (int row = X; row < AXES; row++) {
        for (int column = X; column < AXES; column++) {
            piola[row][column] = LAME * swelling * deformation[row][column];
            for (int axis = X; axis < AXES; axis++)
                piola[row][column] += 2 * LAME * deformation[row][axis] * strain[axis][column];
        }
    }
    return energy + LAME * swelling * swelling / 2;
}

static double add_brick(struct solid *solid, const int nodes[BRICK_NODES])
{
    const long next = solid->grid.volume;
    double modes[AXES][BRICK_NODES], deformation[AXES][AXES], piola[AXES][AXES];
    for (int axis = X; axis < AXES; axis++) {
        for (int corner = 0; corner < BRICK_NODES; corner++)
            modes[axis][corner] = solid->position[axis * next + nodes[corner]];
        mix_corners(modes[axis], false);
        for (int along = X; along < AXES; along++)
            deformation[axis][along] = modes[axis][1 << along] / 4;
    }
    double energy = find_stress(deformation, piola);
    for (int axis = X; axis < AXES; axis++) {
        double *load = modes[axis];
        load[0] = 0;
        for (int along = X; along < AXES; along++)
            load[1 << along] = piola[axis][along] / 4;
        for (int mode = 0; mode < HOURGLASS_MODES; mode++) {
            const double amplitude = load[hourglass_axes[mode]];
            load[hourglass_axes[mode]] = HOURGLASS_STIFFNESS * amplitude;
            energy += HOURGLASS_STIFFNESS * amplitude * amplitude / 2;
        }
        mix_corners(load, true);
        for (int corner = 0; corner < BRICK_NODES; corner++)
            solid->force[axis * next + nodes[corner]] -= load[corner];
    }
    return energy;
}

void solid_find_forces(struct solid *solid)
{
    for (long word = 0; word < AXES * solid->grid.volume; word++)
        solid->force[word] = 0;
    solid->strain_energy = 0;
    for (int brick = 0; brick < solid->brick_count; brick++)
        solid->strain_energy += add_brick(solid, solid->bricks[brick]);
}
