/* A grid of up to three dimensions, cut into a box for each rank, with layers of ghost cells. */
#ifndef PROXIES_GRID_H
#define PROXIES_GRID_H

#include <stdbool.h>

enum {
    X,
    Y,
    Z,
    AXES
};
enum {
    LOW,
    HIGH,
    SIDES
};

#define GRID_MAX_EDGE 4096

struct grid_plan {
    int axes;       /* how many are cut and have ghosts, from X on */
    int edge[AXES]; /* of one of the problem's blocks */
    int ghosts;
    bool is_periodic;
};

/* Cells from `from` up to, but not including, `to`. */
struct box {
    int from[AXES], to[AXES];
};

struct grid {
    struct grid_plan plan;
    int whole[AXES];             /* cells in the problem */
    int first[AXES], size[AXES]; /* this rank's */
    int ghosts[AXES];
    struct box inside;
    int neighbour[AXES][SIDES]; /* MPI_PROC_NULL beyond an edge */
    long stride[AXES];
    long volume; /* with the ghosts: from one variable of a field to the next */
};

/* A cell of this rank's box. The ghosts lie below 0 and from the size on. */
struct cell {
    int at[AXES];
    long index;
};

/* Splits a number into a factor for each axis, as near one another as may be, the largest first. */
void factorize(long number, int axes, int factors[AXES]);

/* Refuses a problem that leaves a rank fewer cells than ghosts. Every rank must call it. */
struct grid grid_create(struct grid_plan plan);

double *grid_field(const struct grid *grid, int variables);
double grid_cells(const struct grid *grid); /* in the whole problem */

/* The sum of one variable over this rank's cells. */
double grid_total(const struct grid *grid, const double *field, int variable);

/* Likewise, with an uneven weight for each cell, so that no change of place goes unseen. */
double grid_fingerprint(const struct grid *grid, const double *field, int variable);

/* The first cell of each line along an axis. */
struct box grid_line_starts(const struct grid *grid, int axis);

/* The cell's centre along an axis, as a share of the problem's length. */
static inline double grid_position(const struct grid *grid, const struct cell *cell, int axis)
{
    return (grid->first[axis] + cell->at[axis] + 0.5) / grid->whole[axis];
}

/* The same within its block, for problems that repeat in each. */
static inline double grid_position_in_block(const struct grid *grid, const struct cell *cell,
                                            int axis)
{
    const int edge = grid->plan.edge[axis];
    return ((grid->first[axis] + cell->at[axis]) % edge + 0.5) / edge;
}

/* A number for the cell that is the same however the grid is cut. Ghosts wrap around. */
long grid_identity(const struct grid *grid, const struct cell *cell);

static inline long grid_index(const struct grid *grid, const int at[AXES])
{
    return at[X] + grid->ghosts[X] + (at[Y] + grid->ghosts[Y]) * grid->stride[Y] +
           (at[Z] + grid->ghosts[Z]) * grid->stride[Z];
}

static inline struct cell box_first(const struct grid *grid, struct box box)
{
    const bool is_empty = box.from[X] >= box.to[X] || box.from[Y] >= box.to[Y];
    const int z = is_empty ? box.to[Z] : box.from[Z];
    return (struct cell){{box.from[X], box.from[Y], z}, grid_index(grid, box.from)};
}

static inline void box_advance(const struct grid *grid, const struct box *box, struct cell *cell)
{
    cell->index++;
    if (++cell->at[X] < box->to[X])
        return;
    cell->at[X] = box->from[X];
    if (++cell->at[Y] == box->to[Y]) {
        cell->at[Y] = box->from[Y];
        cell->at[Z]++;
    }
    cell->index = grid_index(grid, cell->at);
}

/* `box` names a variable. */
#define FOR_EACH_IN_BOX(name, grid, box)                                                           \
    for (struct cell name = box_first(grid, box); (name).at[Z] < (box).to[Z];                      \
         box_advance(grid, &(box), &(name)))

#define FOR_EACH_CELL(name, grid) FOR_EACH_IN_BOX (name, grid, (grid)->inside)

#endif
