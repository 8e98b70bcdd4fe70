#include "grid.h"

#include <mpi.h>

#include "numbers.h"
#include "proxy.h"

/* Not MPI_Dims_create, whose choice, and so the problem, would differ from one MPI to another. */
void factorize(long number, int axes, int factors[AXES])
{
    factors[X] = factors[Y] = factors[Z] = 1;
    for (int axis = axes == AXES ? Z : axes == 2 ? Y : X; axis > X; axis--) {
        for (long factor = 2; pow(factor, axis + 1) <= (double)number + 0.5; factor++)
            if (number % factor == 0)
                factors[axis] = (int)factor;
        number /= factors[axis];
    }
    factors[X] = (int)number;
    if (axes == AXES && factors[Z] > factors[Y]) {
        const int middle = factors[Z];
        factors[Z] = factors[Y];
        factors[Y] = middle;
    }
}

/* Ranks are numbered along X first. `step` is from a rank to the next along this axis. */
static void cut(struct grid *grid, int axis, int parts, int step)
{
    const int place = world_rank / step % parts;
    const int least = grid->ghosts[axis] > 1 ? grid->ghosts[axis] : 1;
    if (grid->whole[axis] / parts < least)
        benchmark_refuse("%d ranks cut %d cells into %d parts, and each needs %d; "
                         "ask for a larger problem or another number of ranks",
                         world_size, grid->whole[axis], parts, least);
    grid->first[axis] = share_start(grid->whole[axis], parts, place);
    grid->inside.to[axis] = grid->size[axis] = share_size(grid->whole[axis], parts, place);
    for (int side = LOW; side < SIDES; side++) {
        const int beside = side == LOW ? place - 1 : place + 1;
        const int wrapped = (beside + parts) % parts;
        const bool exists = axis < grid->plan.axes && (beside == wrapped || grid->plan.is_periodic);
        grid->neighbour[axis][side] =
            exists ? world_rank + (wrapped - place) * step : MPI_PROC_NULL;
    }
}

struct grid grid_create(struct grid_plan plan)
{
    struct grid grid = {.plan = plan, .volume = 1};
    int blocks[AXES], parts[AXES];
    factorize(proxy.blocks, plan.axes, blocks);
    factorize(world_size, plan.axes, parts);
    for (int axis = X, step = 1; axis < AXES; step *= parts[axis++]) {
        if ((long)plan.edge[axis] * blocks[axis] > MEBI)
            benchmark_refuse("the problem is too large: an axis has at most %ld cells", MEBI);
        grid.whole[axis] = plan.edge[axis] * blocks[axis];
        grid.ghosts[axis] = axis < plan.axes ? plan.ghosts : 0;
        cut(&grid, axis, parts[axis], step);
        grid.stride[axis] = grid.volume;
        grid.volume *= grid.size[axis] + 2 * grid.ghosts[axis];
    }
    return grid;
}

double *grid_field(const struct grid *grid, int variables)
{
    return NEW(double, grid->volume *variables);
}

double grid_cells(const struct grid *grid)
{
    return (double)grid->whole[X] * grid->whole[Y] * grid->whole[Z];
}

long grid_identity(const struct grid *grid, const struct cell *cell)
{
    long identity = 0;
    for (int axis = Z; axis >= X; axis--) {
        const int whole = grid->whole[axis];
        identity = identity * whole + (grid->first[axis] + cell->at[axis] + whole) % whole;
    }
    return identity;
}

double grid_total(const struct grid *grid, const double *field, int variable)
{
    double total = 0;
    FOR_EACH_CELL (cell, grid)
        total += field[variable * grid->volume + cell.index];
    return total;
}

double grid_fingerprint(const struct grid *grid, const double *field, int variable)
{
    double total = 0;
    FOR_EACH_CELL (cell, grid)
        total += random_of(grid_identity(grid, &cell), variable) *
                 square(field[variable * grid->volume + cell.index]);
    return total / grid_cells(grid);
}

struct box grid_line_starts(const struct grid *grid, int axis)
{
    struct box starts = grid->inside;
    starts.to[axis] = 1;
    return starts;
}
