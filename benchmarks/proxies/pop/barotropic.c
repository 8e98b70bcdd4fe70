/* The surface, whose waves are too fast for the time step, and so are solved for implicitly. */
#include "ocean.h"

/* The square of how many cells a wave crosses in a step. */
#define STIFFNESS (GRAVITY * DEPTH * (TIME_STEP / SPACING) * (TIME_STEP / SPACING))

static void apply(void *context, double *surface, double *result)
{
    struct ocean *ocean = context;
    const struct grid *grid = &ocean->grid;
    halo_exchange(&ocean->flat_halo, surface);
    const double *open_x = ocean->is_open, *open_y = ocean->is_open + grid->volume;
    const long row = grid->stride[Y];
    const struct box starts = grid_line_starts(grid, X);
    FOR_EACH_IN_BOX (start, grid, starts)
        for (long i = start.index; i < start.index + grid->size[X]; i++)
            result[i] =
                surface[i] + STIFFNESS * (open_x[i] * (surface[i] - surface[i - 1]) +
                                          open_x[i + 1] * (surface[i] - surface[i + 1]) +
                                          open_y[i] * (surface[i] - surface[i - row]) +
                                          open_y[i + row] * (surface[i] - surface[i + row]));
}

void ocean_prepare(struct ocean *ocean)
{
    const struct grid *grid = &ocean->grid;
    ocean->deep_halo = halo_create(grid, 2 * ocean->levels, true);
    ocean->pair_halo = halo_create(grid, 2, false);
    ocean->flat_halo = halo_create(grid, 1, false);
    ocean->velocity = grid_field(grid, 2 * ocean->levels);
    ocean->tracers = grid_field(grid, 2 * ocean->levels);
    ocean->next = grid_field(grid, 2 * ocean->levels);
    ocean->is_open = grid_field(grid, 2);
    ocean->transport = grid_field(grid, 2);
    ocean->is_wet = grid_field(grid, 1);
    ocean->surface = grid_field(grid, 1);
    ocean->old_surface = grid_field(grid, 1);
    ocean->pressure = grid_field(grid, 1);
    ocean->right_side = grid_field(grid, 1);
    ocean->cg.length = grid->volume;
    ocean->cg.apply = apply;
    ocean->cg.context = ocean;
    cg_prepare(&ocean->cg);
}

void ocean_begin(struct ocean *ocean)
{
    const struct grid *grid = &ocean->grid;
    double *open_x = ocean->is_open, *open_y = ocean->is_open + grid->volume;
    const long row = grid->stride[Y];
    halo_exchange(&ocean->flat_halo, ocean->is_wet);
    FOR_EACH_CELL (cell, grid) {
        open_x[cell.index] = ocean->is_wet[cell.index] * ocean->is_wet[cell.index - 1];
        open_y[cell.index] = ocean->is_wet[cell.index] * ocean->is_wet[cell.index - row];
    }
    halo_exchange(&ocean->pair_halo, ocean->is_open);
    FOR_EACH_CELL (cell, grid) {
        const long i = cell.index;
        ocean->cg.inverse_diagonal[i] =
            1 / (1 + STIFFNESS * (open_x[i] + open_x[i + 1] + open_y[i] + open_y[i + row]));
    }
    halo_exchange(&ocean->deep_halo, ocean->velocity);
    halo_exchange(&ocean->deep_halo, ocean->tracers);
}

/* Where the surface would be if its own slope moved no water. */
static void find_right_side(struct ocean *ocean)
{
    const struct grid *grid = &ocean->grid;
    for (int axis = X; axis <= Y; axis++) {
        double *transport = ocean->transport + axis * grid->volume;
        for (long i = 0; i < grid->volume; i++)
            transport[i] = 0;
        for (int level = 0; level < ocean->levels; level++) {
            const double *velocity = level_of(ocean, ocean->velocity, axis, level);
            for (long i = 0; i < grid->volume; i++)
                transport[i] += velocity[i];
        }
    }
    halo_exchange(&ocean->pair_halo, ocean->transport);
    const double *east = ocean->transport, *north = ocean->transport + grid->volume;
    const double scale = TIME_STEP * DEPTH / ocean->levels / SPACING;
    FOR_EACH_CELL (cell, grid) {
        const long i = cell.index;
        ocean->old_surface[i] = ocean->surface[i];
        ocean->right_side[i] = ocean->surface[i] + scale * (east[i] - east[i + 1] + north[i] -
                                                            north[i + grid->stride[Y]]);
    }
}

void ocean_solve_surface(struct ocean *ocean)
{
    const struct grid *grid = &ocean->grid;
    find_right_side(ocean);
    cg_solve(&ocean->cg, ocean->right_side, ocean->surface);
    halo_exchange(&ocean->flat_halo, ocean->surface);
    for (int axis = X; axis <= Y; axis++) {
        double *change = ocean->transport + axis * grid->volume;
        FOR_EACH_CELL (cell, grid)
            change[cell.index] =
                ocean->is_open[axis * grid->volume + cell.index] * GRAVITY * TIME_STEP / SPACING *
                (ocean->surface[cell.index - grid->stride[axis]] - ocean->surface[cell.index]);
        for (int level = 0; level < ocean->levels; level++) {
            double *velocity = level_of(ocean, ocean->velocity, axis, level);
            for (long i = 0; i < grid->volume; i++)
                velocity[i] += change[i];
        }
    }
}
