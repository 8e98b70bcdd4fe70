/*
 * After PARTISN: particles from a source in a scattering box. Each step is one sweep, and then a
 * solve of the diffusion equation for what further sweeps would add.
 */
#include "shared/cg.h"
#include "shared/halo.h"
#include "shared/numbers.h"
#include "shared/timeline.h"
#include "sweep.h"

#define SCATTERING  (0.6 * TOTAL_CROSS_SECTION)
#define ABSORPTION  (TOTAL_CROSS_SECTION - SCATTERING)
#define DIFFUSIVITY (1 / (3 * TOTAL_CROSS_SECTION))
/* From a cell to the vacuum, by Marshak's condition. */
#define ESCAPE (2 * DIFFUSIVITY / (1 + 4 * DIFFUSIVITY))

enum {
    TRANSPORT,
    DIFFUSION
};
static const char *const phases[] = {"transport", "diffusion", NULL};

static long edge, angles, planes = 1;

static const struct benchmark about = {
    .name = "partisn",
    .format = PROXY_FORMAT,
    .summary = "A proxy for PARTISN: discrete-ordinates sweeps, accelerated by diffusion.",
    .settings =
        (const struct setting[]){
            {"edge", &edge, 2, GRID_MAX_EDGE, "cells along a block"},
            {"angles", &angles, 1, MAX_ORDINATES, "directions in an octant"},
            {"planes", &planes, 1, GRID_MAX_EDGE, "planes of the wavefront in a message"},
            CG_SETTING,
            PROXY_SETTINGS,
            {0},
        },
    .selections = (const struct selection[]){PROXY_SELECTIONS, TIMELINE_SELECTION, {0}},
};

struct partisn {
    struct grid grid;
    struct halo halo;
    struct sweep sweep;
    struct cg cg;
    double *emission, *flux; /* the fixed source, and the best scalar flux so far */
    double *diagonal, *shortfall, *correction;
};

/* Ghosts beyond the boundary stay at 0, and Z has none. */
static void apply_diffusion(void *context, double *flux, double *result)
{
    struct partisn *partisn = context;
    const struct grid *grid = &partisn->grid;
    halo_exchange(&partisn->halo, flux);
    const long row = grid->stride[Y];
    const struct box starts = grid_line_starts(grid, X);
    FOR_EACH_IN_BOX (start, grid, starts) {
        const double *below = flux - (start.at[Z] > 0 ? grid->stride[Z] : 0);
        const double *above = flux + (start.at[Z] < grid->size[Z] - 1 ? grid->stride[Z] : 0);
        for (long i = start.index; i < start.index + grid->size[X]; i++)
            result[i] = partisn->diagonal[i] * flux[i] -
                        DIFFUSIVITY * (flux[i - 1] + flux[i + 1] + flux[i - row] + flux[i + row] +
                                       below[i] + above[i]);
    }
}

static void create(struct partisn *partisn)
{
    partisn->grid = grid_create((struct grid_plan){2, {edge, edge, edge}, 1, false});
    const struct grid *grid = &partisn->grid;
    partisn->halo = halo_create(grid, 1, false);
    partisn->sweep = (struct sweep){.grid = grid, .angles = (int)angles, .planes = (int)planes};
    sweep_prepare(&partisn->sweep);
    partisn->cg = (struct cg){.length = grid->volume, .apply = apply_diffusion, .context = partisn};
    cg_prepare(&partisn->cg);
    partisn->emission = grid_field(grid, 1);
    partisn->flux = grid_field(grid, 1);
    partisn->diagonal = grid_field(grid, 1);
    partisn->shortfall = grid_field(grid, 1);
    partisn->correction = grid_field(grid, 1);

    FOR_EACH_CELL (cell, grid) {
        double diagonal = ABSORPTION + SIDES * AXES * DIFFUSIVITY;
        bool is_source = true;
        for (int axis = X; axis < AXES; axis++) {
            const int place = grid->first[axis] + cell.at[axis];
            /* At an end of Z, apply_diffusion takes the cell itself for its neighbour. */
            if (place == 0 || place == grid->whole[axis] - 1)
                diagonal += ESCAPE - (axis == Z ? 0 : DIFFUSIVITY);
            is_source &= grid_position_in_block(grid, &cell, axis) < 0.6;
        }
        partisn->diagonal[cell.index] = diagonal;
        partisn->cg.inverse_diagonal[cell.index] = 1 / diagonal;
        partisn->emission[cell.index] = is_source;
    }
}

static void step(void *state)
{
    struct partisn *partisn = state;
    struct sweep *sweep = &partisn->sweep;
    proxy_enter(TRANSPORT);
    FOR_EACH_CELL (cell, &partisn->grid)
        sweep->source[cell.index] =
            partisn->emission[cell.index] + SCATTERING * partisn->flux[cell.index];
    sweep_all(sweep);

    proxy_enter(DIFFUSION);
    FOR_EACH_CELL (cell, &partisn->grid) {
        partisn->shortfall[cell.index] =
            SCATTERING * (sweep->flux[cell.index] - partisn->flux[cell.index]);
        partisn->correction[cell.index] = 0;
    }
    cg_solve(&partisn->cg, partisn->shortfall, partisn->correction);
    FOR_EACH_CELL (cell, &partisn->grid)
        partisn->flux[cell.index] = sweep->flux[cell.index] + partisn->correction[cell.index];
}

static const double ramp_slope[AXES] = {0.03, 0.02, 0.05};

static double ramp(const double point[AXES])
{
    return 1 + ramp_slope[X] * point[X] + ramp_slope[Y] * point[Y] + ramp_slope[Z] * point[Z];
}

static double ramp_in(const struct grid *grid, const struct cell *cell)
{
    double centre[AXES];
    for (int axis = X; axis < AXES; axis++)
        centre[axis] = grid->first[axis] + cell->at[axis] + 0.5;
    return ramp(centre);
}

/* Diamond differences are exact for a flux that is linear in space, given the source that it needs.
 */
static void run_trial(struct partisn *partisn)
{
    const struct grid *grid = &partisn->grid;
    struct sweep *sweep = &partisn->sweep;
    FOR_EACH_CELL (cell, grid) {
        sweep->source[cell.index] = TOTAL_CROSS_SECTION * ramp_in(grid, &cell);
        for (int axis = X; axis < AXES; axis++)
            sweep->source[(CURRENT + axis) * grid->volume + cell.index] = ramp_slope[axis];
    }
    sweep->inflow = ramp;
    sweep_all(sweep);
    struct trial trial = {0};
    FOR_EACH_CELL (cell, grid)
        trial_add(&trial, 0, sweep->flux[cell.index], ramp_in(grid, &cell));
    trial_verify(&trial, "linear-flux", ROUNDING);

    sweep->inflow = NULL;
    for (long word = 0; word < MOMENTS * grid->volume; word++)
        sweep->source[word] = 0;
}

static double bowl(const struct grid *grid, const struct cell *cell)
{
    double flux = 1;
    for (int axis = X; axis < AXES; axis++)
        flux += ramp_slope[axis] * square(grid->first[axis] + cell->at[axis] + 0.5);
    return flux;
}

/* What a cell absorbs and lets out: by Fick's law to its neighbours, and Marshak's to the vacuum.
 */
static double loss_from_bowl(const struct grid *grid, const struct cell *cell)
{
    const double flux = bowl(grid, cell), resistance = 3 * TOTAL_CROSS_SECTION;
    double loss = (TOTAL_CROSS_SECTION - SCATTERING) * flux;
    for (int axis = X; axis < AXES; axis++) {
        for (int side = 0; side < SIDES; side++) {
            const int face = grid->first[axis] + cell->at[axis] + side;
            const double outward_slope = (side ? 2 : -2) * ramp_slope[axis] * face;
            const bool is_outer = face == 0 || face == grid->whole[axis];
            loss += is_outer ? flux / (2 + resistance / 2) : -outward_slope / resistance;
        }
    }
    return loss;
}

/* The diffusion's differences are exact for a flux that is quadratic in space. */
static void run_diffusion_trial(struct partisn *partisn)
{
    const struct grid *grid = &partisn->grid;
    FOR_EACH_CELL (cell, grid)
        partisn->correction[cell.index] = bowl(grid, &cell);
    apply_diffusion(partisn, partisn->correction, partisn->shortfall);
    struct trial trial = {0};
    FOR_EACH_CELL (cell, grid)
        trial_add(&trial, 0, partisn->shortfall[cell.index], loss_from_bowl(grid, &cell));
    trial_verify(&trial, "diffusion", ROUNDING);
}

/* What the sweep was given, it removed or let out. */
static void verify_balance(const struct partisn *partisn)
{
    const struct sweep *sweep = &partisn->sweep;
    const double given = grid_total(&partisn->grid, sweep->source, SCALAR);
    const double removed = TOTAL_CROSS_SECTION * grid_total(&partisn->grid, sweep->flux, SCALAR);
    verify_conserved("balance", given, removed + sweep->leakage, given);
}

int main(int argc, char **argv)
{
    proxy_start(&about, phases, argc, argv);
    proxy_default(&edge, 6, 26, 72);
    proxy_default(&angles, 3, 6, 10);
    proxy_default(&proxy.steps, 2, 1, 10);
    if (planes > edge)
        benchmark_refuse("--planes is above --edge, which is %ld", edge);
    struct partisn partisn = {0};
    create(&partisn);
    benchmark_print_header();
    run_trial(&partisn);
    run_diffusion_trial(&partisn);

    proxy_time(step, &partisn);
    struct signature signature = {.collectives = (double)partisn.cg.sums / proxy.steps,
                                  .message_bytes = sizeof(double)};
    sweep_declare(&partisn.sweep, &signature);
    halo_declare(&partisn.halo, (double)partisn.cg.products / proxy.steps, &signature);

    verify_balance(&partisn);
    cg_verify(&partisn.cg, "residual", partisn.shortfall, partisn.correction);
    print_answer("flux", grid_fingerprint(&partisn.grid, partisn.flux, SCALAR));
    const double cell_steps = grid_cells(&partisn.grid) * proxy.steps;
    proxy_print_grind_time("transport", proxy_phase_seconds(TRANSPORT),
                           cell_steps * OCTANTS * angles);
    proxy_print_grind_time("diffusion", proxy_phase_seconds(DIFFUSION), cell_steps);
    return proxy_finish(signature);
}
