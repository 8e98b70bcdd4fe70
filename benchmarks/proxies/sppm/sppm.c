/* After sPPM: gas dynamics by PPM sweeps on boxes, whose halos travel while the rank computes. */
#include "shared/halo.h"
#include "shared/ppm.h"

#define TRIAL_TIME_STEP 0.2

enum {
    SWEEPS,
    HALOS,
    TIME_STEP
};
static const char *const phases[] = {"sweeps", "halos", "time-step", NULL};

static long edge;
static int overlaps = true;

static const struct benchmark about = {
    .name = "sppm",
    .format = PROXY_FORMAT,
    .summary = "A proxy for sPPM: a blast in a gas, by the piecewise parabolic method.",
    .settings =
        (const struct setting[]){
            {"edge", &edge, 2 * PPM_GHOSTS, GRID_MAX_EDGE, "cells along a block"},
            PROXY_SETTINGS,
            {0},
        },
    .selections =
        (const struct selection[]){
            PROXY_SELECTIONS,
            {"overlap", &overlaps, "off|on", "compute while the halos travel"},
            {0},
        },
};

struct sppm {
    struct grid grid;
    struct halo halo;
    struct ppm *ppm;
    double *gas;
};

/* Advances the lines that the halo along `next` is made from, or else all the others. */
static void sweep(struct sppm *sppm, int axis, int next, bool outer, double time_step)
{
    proxy_enter(SWEEPS);
    const struct grid *grid = &sppm->grid;
    const struct box starts = grid_line_starts(grid, axis);
    FOR_EACH_IN_BOX (start, grid, starts) {
        const int place = start.at[next];
        if ((place < PPM_GHOSTS || place >= grid->size[next] - PPM_GHOSTS) != outer)
            continue;
        const struct line line = {.first = sppm->gas + start.index,
                                  .cell_stride = grid->stride[axis],
                                  .variable_stride = grid->volume,
                                  .cells = grid->size[axis],
                                  .axis = axis};
        ppm_advance(sppm->ppm, line, time_step);
    }
    proxy_enter(HALOS);
}

/* The ghosts along X are valid before, and again after. */
static void advance(struct sppm *sppm, double time_step)
{
    for (int axis = X; axis < AXES; axis++) {
        const int next = (axis + 1) % AXES;
        sweep(sppm, axis, next, true, time_step);
        halo_start(&sppm->halo, sppm->gas, next);
        if (!overlaps)
            halo_finish(&sppm->halo, sppm->gas, next);
        sweep(sppm, axis, next, false, time_step);
        if (overlaps)
            halo_finish(&sppm->halo, sppm->gas, next);
    }
}

static void step(void *state)
{
    struct sppm *sppm = state;
    proxy_enter(TIME_STEP);
    double fastest = 0;
    FOR_EACH_CELL (cell, &sppm->grid)
        fastest =
            greater(fastest, gas_signal_speed(gas_load(sppm->gas + cell.index, sppm->grid.volume)));
    advance(sppm, PPM_COURANT / largest_of_ranks(fastest));
}

static void run_trial(struct sppm *sppm)
{
    const struct grid *grid = &sppm->grid;
    FOR_EACH_CELL (cell, grid)
        gas_store(gas_wave_in(grid, &cell, 0), sppm->gas + cell.index, grid->volume);
    halo_exchange_along(&sppm->halo, sppm->gas, X);
    advance(sppm, TRIAL_TIME_STEP);

    struct trial trial = {0};
    FOR_EACH_CELL (cell, grid)
        gas_wave_note(&trial, gas_wave_in(grid, &cell, 0),
                      gas_load(sppm->gas + cell.index, grid->volume),
                      gas_wave_in(grid, &cell, TRIAL_TIME_STEP));
    gas_wave_verify(&trial, grid->whole);
}

static void add_up(const struct sppm *sppm, double totals[GAS_VARIABLES])
{
    for (int variable = 0; variable < GAS_VARIABLES; variable++)
        totals[variable] = grid_total(&sppm->grid, sppm->gas, variable);
}

static void set_blast(struct sppm *sppm)
{
    FOR_EACH_CELL (cell, &sppm->grid) {
        double position[AXES];
        for (int axis = X; axis < AXES; axis++)
            position[axis] = grid_position_in_block(&sppm->grid, &cell, axis);
        gas_store(gas_blast(position), sppm->gas + cell.index, sppm->grid.volume);
    }
    halo_exchange_along(&sppm->halo, sppm->gas, X);
}

int main(int argc, char **argv)
{
    proxy_start(&about, phases, argc, argv);
    proxy_default(&edge, 12, 32, 128);
    proxy_default(&proxy.steps, 2, 1, 20);
    struct sppm sppm = {
        .grid = grid_create((struct grid_plan){AXES, {edge, edge, edge}, PPM_GHOSTS, true})};
    const int *size = sppm.grid.size;
    sppm.halo = halo_create(&sppm.grid, GAS_VARIABLES, false);
    sppm.ppm = ppm_create(size[X] + size[Y] + size[Z]);
    sppm.gas = grid_field(&sppm.grid, GAS_VARIABLES);
    benchmark_print_header();
    run_trial(&sppm);

    double before[GAS_VARIABLES], after[GAS_VARIABLES];
    set_blast(&sppm);
    add_up(&sppm, before);
    proxy_time(step, &sppm);
    add_up(&sppm, after);
    gas_verify_conserved(before, after);
    print_answer("energy", grid_fingerprint(&sppm.grid, sppm.gas, ENERGY));
    proxy_print_rate("", grid_cells(&sppm.grid) * proxy.steps / proxy_seconds(), "cell-steps/s");

    struct signature signature = {.collectives = 1, .message_bytes = sizeof(double)};
    halo_declare(&sppm.halo, 1, &signature);
    return proxy_finish(signature);
}
