#include "sweep.h"

#include <mpi.h>
#include <string.h>

#include "shared/timeline.h"

struct octant {
    int number;
    int upwind[AXES]; /* the side that particles come from */
    double weight;
    struct {
        double direction[AXES], coupling[AXES], inverse;
    } angles[MAX_ORDINATES];
};

/* The planes that travel together, counted along the wind. */
struct chunk {
    int first, planes;
};

/* A face across X has a row for each plane and a place for each y, and so on. */
static int row_length(const struct grid *grid, int axis)
{
    return grid->size[axis == X ? Y : X];
}

static int face_words(const struct sweep *sweep, int axis, int planes)
{
    return (axis == Z ? sweep->grid->size[Y] : planes) * row_length(sweep->grid, axis) *
           sweep->angles;
}

void sweep_prepare(struct sweep *sweep)
{
    sweep->source = grid_field(sweep->grid, MOMENTS);
    sweep->flux = grid_field(sweep->grid, MOMENTS);
    for (int axis = X; axis < AXES; axis++)
        sweep->faces[axis] = NEW(double, face_words(sweep, axis, sweep->planes));
}

static void describe(struct octant *octant, int number, int angles)
{
    octant->number = number;
    octant->weight = 1.0 / (OCTANTS * angles);
    for (int axis = X; axis < AXES; axis++)
        octant->upwind[axis] = number >> axis & 1 ? HIGH : LOW;
    for (int angle = 0; angle < angles; angle++) {
        ordinate(number, angle, angles, octant->angles[angle].direction);
        double removal = TOTAL_CROSS_SECTION;
        for (int axis = X; axis < AXES; axis++)
            removal += octant->angles[angle].coupling[axis] =
                2 * fabs(octant->angles[angle].direction[axis]);
        octant->angles[angle].inverse = 1 / removal;
    }
}

/* The place in this rank's box of the cell that the wind reaches after so many others. */
static int place_of(const struct grid *grid, const struct octant *octant, int axis, int reached)
{
    return octant->upwind[axis] == LOW ? reached : grid->size[axis] - 1 - reached;
}

static void fill_boundary(struct sweep *sweep, const struct octant *octant, int axis,
                          struct chunk chunk)
{
    const struct grid *grid = sweep->grid;
    const int along = axis == X ? Y : X, across = axis == Z ? Y : Z;
    const int length = row_length(grid, axis);
    for (int word = 0; word < face_words(sweep, axis, chunk.planes); word++) {
        const int place = word / sweep->angles % length, row = word / sweep->angles / length;
        double point[AXES];
        point[axis] = octant->upwind[axis] == LOW ? 0 : grid->whole[axis];
        point[along] = grid->first[along] + place + 0.5;
        point[across] = grid->first[across] + 0.5 +
                        (axis == Z ? row : place_of(grid, octant, Z, chunk.first + row));
        sweep->faces[axis][word] = sweep->inflow(point);
    }
}

static void take_in(struct sweep *sweep, const struct octant *octant, int axis, struct chunk chunk)
{
    const int words = face_words(sweep, axis, chunk.planes);
    const int from = sweep->grid->neighbour[axis][octant->upwind[axis]];
    if (from != MPI_PROC_NULL)
        COMMUNICATE(MPI_Recv(sweep->faces[axis], words, MPI_DOUBLE, from, octant->number,
                             MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    else if (sweep->inflow)
        fill_boundary(sweep, octant, axis, chunk);
    else
        memset(sweep->faces[axis], 0, words * sizeof(double));
}

static void pass_on(struct sweep *sweep, const struct octant *octant, int axis, struct chunk chunk)
{
    const int words = face_words(sweep, axis, chunk.planes);
    const int to = sweep->grid->neighbour[axis][!octant->upwind[axis]];
    if (to != MPI_PROC_NULL) {
        COMMUNICATE(
            MPI_Send(sweep->faces[axis], words, MPI_DOUBLE, to, octant->number, MPI_COMM_WORLD));
        return;
    }
    for (int angle = 0; angle < sweep->angles; angle++) {
        double total = 0;
        for (int word = angle; word < words; word += sweep->angles)
            total += sweep->faces[axis][word];
        sweep->leakage += octant->weight * fabs(octant->angles[angle].direction[axis]) * total;
    }
}

/* A cell's flux is the mean of what enters and leaves it, along each axis. */
static inline void solve_cell(const struct sweep *sweep, const struct octant *octant, long cell,
                              double *faces[AXES])
{
    const long next = sweep->grid->volume;
    double source[MOMENTS], moments[MOMENTS] = {0};
    for (int moment = 0; moment < MOMENTS; moment++)
        source[moment] = sweep->source[moment * next + cell];
    for (int angle = 0; angle < sweep->angles; angle++) {
        const double *direction = octant->angles[angle].direction,
                     *coupling = octant->angles[angle].coupling;
        double flux = source[SCALAR];
        for (int axis = X; axis < AXES; axis++)
            flux += direction[axis] * source[CURRENT + axis] + coupling[axis] * faces[axis][angle];
        flux *= octant->angles[angle].inverse;
        moments[SCALAR] += flux;
        for (int axis = X; axis < AXES; axis++) {
            faces[axis][angle] = 2 * flux - faces[axis][angle];
            moments[CURRENT + axis] += direction[axis] * flux;
        }
    }
    for (int moment = 0; moment < MOMENTS; moment++)
        sweep->flux[moment * next + cell] += octant->weight * moments[moment];
}

static void solve_chunk(const struct sweep *sweep, const struct octant *octant, struct chunk chunk)
{
    const struct grid *grid = sweep->grid;
    const int *size = grid->size;
    int at[AXES];
    for (int plane = 0; plane < chunk.planes; plane++) {
        at[Z] = place_of(grid, octant, Z, chunk.first + plane);
        for (int row = 0; row < size[Y]; row++) {
            at[Y] = place_of(grid, octant, Y, row);
            for (int column = 0; column < size[X]; column++) {
                at[X] = place_of(grid, octant, X, column);
                double *faces[AXES] = {
                    sweep->faces[X] + (plane * size[Y] + at[Y]) * sweep->angles,
                    sweep->faces[Y] + (plane * size[X] + at[X]) * sweep->angles,
                    sweep->faces[Z] + (at[Y] * size[X] + at[X]) * sweep->angles,
                };
                solve_cell(sweep, octant, grid_index(grid, at), faces);
            }
        }
    }
}

static void sweep_octant(struct sweep *sweep, const struct octant *octant)
{
    const int height = sweep->grid->size[Z];
    struct chunk chunk = {0};
    take_in(sweep, octant, Z, chunk);
    timeline_work();
    for (; chunk.first < height; chunk.first += sweep->planes) {
        chunk.planes = height - chunk.first < sweep->planes ? height - chunk.first : sweep->planes;
        take_in(sweep, octant, X, chunk);
        take_in(sweep, octant, Y, chunk);
        solve_chunk(sweep, octant, chunk);
        pass_on(sweep, octant, X, chunk);
        pass_on(sweep, octant, Y, chunk);
        timeline_wave(octant->upwind, face_words(sweep, X, chunk.planes) * sizeof(double));
    }
    pass_on(sweep, octant, Z, chunk);
}

/* In this order each octant starts at the corner of the one before, or at one that it reached
 * early. */
void sweep_all(struct sweep *sweep)
{
    static const int order[OCTANTS] = {0, 4, 2, 6, 3, 7, 1, 5};
    struct octant octant;
    memset(sweep->flux, 0, MOMENTS * sweep->grid->volume * sizeof *sweep->flux);
    sweep->leakage = 0;
    for (int each = 0; each < OCTANTS; each++) {
        describe(&octant, order[each], sweep->angles);
        sweep_octant(sweep, &octant);
    }
}

/* Each neighbour is downwind in half of the octants. */
void sweep_declare(const struct sweep *sweep, struct signature *signature)
{
    const int chunks = (sweep->grid->size[Z] - 1) / sweep->planes + 1;
    for (int axis = X; axis <= Y; axis++) {
        for (int side = LOW; side < SIDES; side++) {
            if (sweep->grid->neighbour[axis][side] != MPI_PROC_NULL) {
                signature->sends += chunks * OCTANTS / 2.0;
                signature_note_message(signature,
                                       face_words(sweep, axis, sweep->planes) * sizeof(double));
            }
        }
    }
}
