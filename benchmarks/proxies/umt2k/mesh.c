#include "mesh.h"

#include <mpi.h>

#include "shared/memory.h"
#include "shared/numbers.h"

#define JITTER 0.4 /* below a half, so that every square stays convex */

/* A square's corners go anticlockwise from its lowest, and side k runs from corner k to the next.
 */
enum {
    SOUTH,
    EAST,
    NORTH,
    WEST,
    QUARTERS
};
static const int corner_offsets[QUARTERS][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 1}};

enum {
    FOR_DIAGONAL = 2,
    FOR_SHUFFLE
};

static void locate_node(const struct grid *grid, const struct cell *square, int corner,
                        double point[2])
{
    long node[2];
    for (int axis = X; axis <= Y; axis++)
        node[axis] = grid->first[axis] + square->at[axis] + corner_offsets[corner % QUARTERS][axis];
    for (int axis = X; axis <= Y; axis++) {
        const bool is_free = node[axis] > 0 && node[axis] < grid->whole[axis];
        const double shift = random_of(node[Y] * (grid->whole[X] + 1) + node[X], axis) - 0.5;
        point[axis] = (double)node[axis] + (is_free ? JITTER * shift : 0);
    }
}

/* The diagonal leaves this corner. The first half of the square has the two sides that follow it.
 */
static int diagonal_of(const struct grid *grid, const struct cell *square)
{
    return random_of(grid_identity(grid, square), FOR_DIAGONAL) < 0.5;
}

static int half_with_side(const struct grid *grid, const struct cell *square, int side)
{
    return (side - diagonal_of(grid, square) + QUARTERS) % QUARTERS / 2;
}

static int zone_of(const struct grid *grid, const int *numbers, const struct cell *square, int half)
{
    return numbers[2 * (square->at[Y] * grid->size[X] + square->at[X]) + half];
}

/* The zone or ghost beyond a side of a square. It notes `zone` on the seam, if that is there. */
static int cross(struct mesh *mesh, const int *numbers, struct cell square, int side, int zone)
{
    const struct grid *grid = &mesh->grid;
    const int axis = side == EAST || side == WEST ? X : Y,
              towards = side == EAST || side == NORTH ? HIGH : LOW;
    square.at[axis] += towards == HIGH ? 1 : -1;
    if (square.at[axis] >= 0 && square.at[axis] < grid->size[axis])
        return zone_of(grid, numbers, &square,
                       half_with_side(grid, &square, (side + 2) % QUARTERS));
    struct seam *seam = &mesh->seams[SIDES * axis + towards];
    if (seam->peer == MPI_PROC_NULL)
        return VACUUM;
    seam->zones[square.at[!axis]] = zone;
    return seam->first_ghost + square.at[!axis];
}

static void make_zone(struct mesh *mesh, const int *numbers, const struct cell *square, int half)
{
    const struct grid *grid = &mesh->grid;
    const int number = zone_of(grid, numbers, square, half),
              first = diagonal_of(grid, square) + 2 * half;
    struct zone *zone = &mesh->zones[number];
    double points[CORNERS][2];
    for (int corner = 0; corner < CORNERS; corner++)
        locate_node(grid, square, first + corner, points[corner]);

    zone->identity = 2 * grid_identity(grid, square) + half;
    for (int corner = 0; corner < CORNERS; corner++) {
        const double *from = points[corner], *to = points[(corner + 1) % CORNERS];
        const bool is_diagonal = corner == CORNERS - 1;
        zone->borders[corner] = (struct border){
            .beyond = is_diagonal
                          ? zone_of(grid, numbers, square, !half)
                          : cross(mesh, numbers, *square, (first + corner) % QUARTERS, number),
            .normal = {to[Y] - from[Y], from[X] - to[X]},
            .middle = {(from[X] + to[X]) / 2, (from[Y] + to[Y]) / 2},
        };
        zone->centre[X] += from[X] / CORNERS;
        zone->centre[Y] += from[Y] / CORNERS;
    }
    const double *one = zone->borders[0].normal, *other = zone->borders[1].normal;
    zone->area = (one[X] * other[Y] - one[Y] * other[X]) / 2;
}

static int *shuffled_numbers(int count)
{
    int *numbers = NEW(int, count);
    for (int each = 0; each < count; each++) {
        const int other = (int)(random_of(each, FOR_SHUFFLE) * (each + 1));
        numbers[each] = numbers[other];
        numbers[other] = each;
    }
    return numbers;
}

void mesh_create(struct mesh *mesh, int edge)
{
    mesh->grid = grid_create((struct grid_plan){2, {edge, edge, 1}, 0, false});
    const struct grid *grid = &mesh->grid;
    mesh->zones = NEW(struct zone, 2 * grid->volume);
    mesh->zones_and_ghosts = mesh->zone_count = 2 * (int)grid->volume;
    for (int each = 0; each < 2 * SIDES; each++) {
        const int axis = each / SIDES, peer = grid->neighbour[axis][each % SIDES];
        const int length = peer == MPI_PROC_NULL ? 0 : grid->size[!axis];
        mesh->seams[each] = (struct seam){peer, length, mesh->zones_and_ghosts, NEW(int, length)};
        mesh->zones_and_ghosts += length;
    }
    const int *numbers = shuffled_numbers(mesh->zone_count);
    FOR_EACH_CELL (square, grid)
        for (int half = 0; half < 2; half++)
            make_zone(mesh, numbers, &square, half);
}
