/*
 * After VH-1: gas dynamics by PPM sweeps along whole lines. The ranks form rows and columns, and
 * transpose the grid within them, so that each has whole lines along the next sweep.
 */
#include "shared/ppm.h"
#include "shared/transpose.h"

#define TRIAL_TIME_STEP 0.1
#define SWEEPS_A_STEP   2 /* along each axis */

enum {
    SWEEPS,
    TRANSPOSES,
    TIME_STEP
};
static const char *const phases[] = {"sweeps", "transposes", "time-step", NULL};

static long edge;

static const struct benchmark about = {
    .name = "vh1",
    .format = PROXY_FORMAT,
    .summary = "A proxy for VH-1: a blast in a gas, by PPM sweeps and transposes.",
    .settings =
        (const struct setting[]){
            {"edge", &edge, 8, GRID_MAX_EDGE, "cells along a block"},
            PROXY_SETTINGS,
            {0},
        },
    .selections = (const struct selection[]){PROXY_SELECTIONS, {0}},
};

/*
 * A cell's variables lie together. For the three sweeps in turn the cells are in the order
 * [z][y][all x], [z][x][all y] and [y][x][all z]. Between steps they are in the first.
 */
struct vh1 {
    int whole[AXES];
    int first[AXES], size[AXES]; /* between steps */
    long lines[AXES];
    struct transpose to_y, to_z;
    struct ppm *ppm;
    double *gas;
};

static MPI_Comm group_of(int group, int place)
{
    MPI_Comm comm;
    MPI_Comm_split(MPI_COMM_WORLD, group, place, &comm);
    return comm;
}

static void decompose(struct vh1 *vh1)
{
    int blocks[AXES], parts[AXES];
    factorize(proxy.blocks, AXES, blocks);
    factorize(world_size, 2, parts);
    for (int axis = X; axis < AXES; axis++) {
        if (edge * blocks[axis] > MEBI)
            benchmark_refuse("the problem is too large: an axis has at most %ld cells", MEBI);
        vh1->whole[axis] = (int)edge * blocks[axis];
    }
    const int nx = vh1->whole[X], ny = vh1->whole[Y], nz = vh1->whole[Z];
    const int columns = parts[0], rows = parts[1];
    const int column = world_rank % columns, row = world_rank / columns;
    if (columns > nx || rows > nz)
        benchmark_refuse("%d by %d ranks are too many for %d by %d cells", columns, rows, nx, nz);

    vh1->size[X] = nx;
    vh1->first[Y] = share_start(ny, columns, column);
    vh1->first[Z] = share_start(nz, rows, row);
    const long my_y = vh1->size[Y] = share_size(ny, columns, column);
    const long my_z = vh1->size[Z] = share_size(nz, rows, row);
    const long my_x = share_size(nx, columns, column);
    vh1->lines[X] = my_z * my_y;
    vh1->lines[Y] = my_z * my_x;
    vh1->lines[Z] = share_size(ny, rows, row) * my_x;

    const long cell = GAS_VARIABLES;
    vh1->to_y = (struct transpose){
        .comm = group_of(row, column),
        .forms = {{ny, nx * cell, cell, my_y * nx * cell}, {nx, ny * cell, cell, my_x * ny * cell}},
        .layers = (int)my_z,
        .words = GAS_VARIABLES,
    };
    vh1->to_z = (struct transpose){
        .comm = group_of(column, row),
        .forms = {{nz, my_x * ny * cell, cell, ny * cell}, {ny, my_x * nz * cell, cell, nz * cell}},
        .layers = (int)my_x,
        .words = GAS_VARIABLES,
    };
}

static void create(struct vh1 *vh1)
{
    decompose(vh1);
    long most_cells = 0;
    for (int axis = X; axis < AXES; axis++)
        if (vh1->lines[axis] * vh1->whole[axis] > most_cells)
            most_cells = vh1->lines[axis] * vh1->whole[axis];
    vh1->gas = NEW(double, most_cells *GAS_VARIABLES);
    vh1->ppm = ppm_create(vh1->whole[X]);
    transpose_prepare(&vh1->to_y);
    transpose_prepare(&vh1->to_z);
}

static void sweep(struct vh1 *vh1, int axis, double time_step)
{
    proxy_enter(SWEEPS);
    struct line line = {vh1->gas, GAS_VARIABLES, 1, vh1->whole[axis], axis, true};
    for (long each = 0; each < vh1->lines[axis]; each++, line.first += line.cells * GAS_VARIABLES)
        ppm_advance(vh1->ppm, line, time_step);
    proxy_enter(TRANSPOSES);
}

/* There and back, which takes twice the time step and is of the second order. */
static void advance(struct vh1 *vh1, double time_step)
{
    sweep(vh1, X, time_step);
    transpose_run(&vh1->to_y, 0, vh1->gas, vh1->gas);
    sweep(vh1, Y, time_step);
    transpose_run(&vh1->to_z, 0, vh1->gas, vh1->gas);
    sweep(vh1, Z, time_step);
    sweep(vh1, Z, time_step);
    transpose_run(&vh1->to_z, 1, vh1->gas, vh1->gas);
    sweep(vh1, Y, time_step);
    transpose_run(&vh1->to_y, 1, vh1->gas, vh1->gas);
    sweep(vh1, X, time_step);
}

static long own_cells(const struct vh1 *vh1)
{
    return vh1->lines[X] * vh1->whole[X];
}

/* Where a cell lies in the whole problem, between steps. */
static void locate(const struct vh1 *vh1, long cell, int at[AXES])
{
    for (int axis = X; axis < AXES; cell /= vh1->size[axis++])
        at[axis] = vh1->first[axis] + (int)(cell % vh1->size[axis]);
}

static void step(void *state)
{
    struct vh1 *vh1 = state;
    proxy_enter(TIME_STEP);
    double fastest = 0;
    for (long cell = 0; cell < own_cells(vh1); cell++)
        fastest = greater(fastest, gas_signal_speed(gas_load(vh1->gas + cell * GAS_VARIABLES, 1)));
    advance(vh1, PPM_COURANT / largest_of_ranks(fastest));
}

static struct gas wave_in(const struct vh1 *vh1, long cell, double time)
{
    int at[AXES];
    double position[AXES];
    locate(vh1, cell, at);
    for (int axis = X; axis < AXES; axis++)
        position[axis] = (at[axis] + 0.5) / vh1->whole[axis];
    return gas_wave(vh1->whole, position, time);
}

static void run_trial(struct vh1 *vh1)
{
    for (long cell = 0; cell < own_cells(vh1); cell++)
        gas_store(wave_in(vh1, cell, 0), vh1->gas + cell * GAS_VARIABLES, 1);
    advance(vh1, TRIAL_TIME_STEP);
    struct trial trial = {0};
    for (long cell = 0; cell < own_cells(vh1); cell++)
        gas_wave_note(&trial, wave_in(vh1, cell, 0), gas_load(vh1->gas + cell * GAS_VARIABLES, 1),
                      wave_in(vh1, cell, SWEEPS_A_STEP * TRIAL_TIME_STEP));
    gas_wave_verify(&trial, vh1->whole);
}

static void set_blast(struct vh1 *vh1)
{
    for (long cell = 0; cell < own_cells(vh1); cell++) {
        int at[AXES];
        double position[AXES];
        locate(vh1, cell, at);
        for (int axis = X; axis < AXES; axis++)
            position[axis] = ((double)(at[axis] % edge) + 0.5) / edge;
        gas_store(gas_blast(position), vh1->gas + cell * GAS_VARIABLES, 1);
    }
}

static void add_up(const struct vh1 *vh1, double totals[GAS_VARIABLES])
{
    for (long word = 0; word < own_cells(vh1) * GAS_VARIABLES; word++)
        totals[word % GAS_VARIABLES] += vh1->gas[word];
}

static double fingerprint(const struct vh1 *vh1)
{
    double total = 0;
    for (long cell = 0; cell < own_cells(vh1); cell++) {
        int at[AXES];
        locate(vh1, cell, at);
        const long identity = ((long)at[Z] * vh1->whole[Y] + at[Y]) * vh1->whole[X] + at[X];
        total += random_of(identity, ENERGY) * square(vh1->gas[cell * GAS_VARIABLES + ENERGY]);
    }
    return total;
}

int main(int argc, char **argv)
{
    proxy_start(&about, phases, argc, argv);
    proxy_default(&edge, 8, 26, 96);
    proxy_default(&proxy.steps, 2, 1, 20);
    struct vh1 vh1 = {0};
    create(&vh1);
    benchmark_print_header();
    run_trial(&vh1);

    double before[GAS_VARIABLES] = {0}, after[GAS_VARIABLES] = {0};
    set_blast(&vh1);
    add_up(&vh1, before);
    proxy_time(step, &vh1);
    add_up(&vh1, after);
    gas_verify_conserved(before, after);
    const double cells = pow(edge, AXES) * proxy.blocks;
    print_answer("energy", fingerprint(&vh1) / cells);
    proxy_print_rate("", cells * SWEEPS_A_STEP * proxy.steps / proxy_seconds(), "cell-steps/s");

    struct signature signature = {.collectives = 1, .message_bytes = sizeof(double)};
    transpose_declare(&vh1.to_y, SWEEPS_A_STEP, &signature);
    transpose_declare(&vh1.to_z, SWEEPS_A_STEP, &signature);
    MPI_Comm_free(&vh1.to_y.comm);
    MPI_Comm_free(&vh1.to_z.comm);
    return proxy_finish(signature);
}
