/* After CTH: shocks in many materials on a fixed grid, with a halo of every variable before each
 * sweep. */
#include "mixture.h"
#include "shared/gas.h"
#include "shared/halo.h"
#include "shared/timeline.h"

#define COURANT         0.4
#define TRIAL_TIME_STEP 0.2

#define CHARGE_RADIUS   0.22
#define CASING_RADIUS   0.45
#define CHARGE_PRESSURE 20.0
#define TRACE           1e-4 /* the share that each material has where another fills the cell */

enum {
    SWEEPS,
    HALOS,
    TIME_STEP
};
static const char *const phases[] = {"sweeps", "halos", "time-step", NULL};

enum {
    AIR,
    EXPLOSIVE,
    FIRST_SHELL
};

static long edge, materials;

static const struct benchmark about = {
    .name = "cth",
    .format = PROXY_FORMAT,
    .summary = "A proxy for CTH: a charge that bursts shells of several materials.",
    .settings =
        (const struct setting[]){
            {"edge", &edge, 8, GRID_MAX_EDGE, "cells along a block"},
            {"materials", &materials, FIRST_SHELL + 1, MAX_MATERIALS,
             "materials, each with two variables"},
            PROXY_SETTINGS,
            {0},
        },
    .selections = (const struct selection[]){PROXY_SELECTIONS, TIMELINE_SELECTION, {0}},
};

struct cth {
    struct grid grid;
    struct halo halo;
    struct mixture mixture;
    double *field;
};

static void advance(struct cth *cth, double time_step)
{
    for (int axis = X; axis < AXES; axis++) {
        proxy_enter(HALOS);
        halo_exchange_along(&cth->halo, cth->field, axis);
        proxy_enter(SWEEPS);
        const struct box starts = grid_line_starts(&cth->grid, axis);
        FOR_EACH_IN_BOX (start, &cth->grid, starts)
            mixture_advance(&cth->mixture, &cth->grid, cth->field + start.index, axis, time_step);
    }
}

static void step(void *context)
{
    struct cth *cth = context;
    proxy_enter(TIME_STEP);
    double fastest = 0, state[MAX_VARIABLES];
    FOR_EACH_CELL (cell, &cth->grid) {
        mixture_load(&cth->mixture, cth->field + cell.index, cth->grid.volume, state);
        const double sound = mixture_sound_speed(&cth->mixture, state);
        for (int axis = X; axis < AXES; axis++)
            fastest = greater(fastest, fabs(state[MOTION + axis]) + sound);
    }
    COMMUNICATE(fastest = largest_of_ranks(fastest));
    timeline_allreduce(sizeof fastest);
    advance(cth, COURANT / fastest);
}

/*
 * Unlike materials, in equal shares, that together are a stiffened gas with GAS_GAMMA. Its wave is
 * the ideal gas's, with the pressure less by the tension.
 */
static void run_trial(struct cth *cth)
{
    const double tension = 0.25;
    const struct grid *grid = &cth->grid;
    struct mixture *mixture = &cth->mixture;
    double weights[MAX_MATERIALS] = {0}, state[MAX_VARIABLES];
    for (int material = 0; material < materials; material++) {
        weights[material] = 0.5 + material / (materials - 1.0);
        mixture->softness[material] = weights[material] / (GAS_GAMMA - 1);
        mixture->rest_energy[material] = GAS_GAMMA * tension * mixture->softness[material];
    }
    FOR_EACH_CELL (cell, grid) {
        const struct gas gas = gas_wave_in(grid, &cell, 0);
        for (int axis = X; axis < AXES; axis++)
            state[MOTION + axis] = gas.velocity[axis];
        state[HEAT] = gas.pressure - tension;
        for (int material = 0; material < materials; material++) {
            state[MASSES + material] = gas.density * weights[material] / materials;
            state[mixture->shares + material] = 1.0 / materials;
        }
        mixture_store(mixture, state, cth->field + cell.index, grid->volume);
    }
    advance(cth, TRIAL_TIME_STEP);

    struct trial trial = {0};
    FOR_EACH_CELL (cell, grid) {
        mixture_load(mixture, cth->field + cell.index, grid->volume, state);
        const struct gas found = {mixture_density(mixture, state),
                                  {state[MOTION + X], state[MOTION + Y], state[MOTION + Z]},
                                  state[HEAT] + tension};
        gas_wave_note(&trial, gas_wave_in(grid, &cell, 0), found,
                      gas_wave_in(grid, &cell, TRIAL_TIME_STEP));
    }
    gas_wave_verify(&trial, grid->whole);
}

static int material_at(const struct grid *grid, const struct cell *cell)
{
    static const double centre[AXES] = {0.47, 0.51, 0.49};
    double squared = 0;
    for (int axis = X; axis < AXES; axis++)
        squared += square(grid_position_in_block(grid, cell, axis) - centre[axis]);
    const double depth = (sqrt(squared) - CHARGE_RADIUS) / (CASING_RADIUS - CHARGE_RADIUS);
    if (depth < 0)
        return EXPLOSIVE;
    return depth < 1 ? FIRST_SHELL + (int)(depth * (double)(materials - FIRST_SHELL)) : AIR;
}

static void set_charge(struct cth *cth)
{
    struct mixture *mixture = &cth->mixture;
    double densities[MAX_MATERIALS] = {0}, state[MAX_VARIABLES] = {0};
    for (int material = 0; material < materials; material++) {
        const bool is_solid = material >= FIRST_SHELL;
        const double gamma = is_solid ? 2 + 0.3 * (material % 3) : GAS_GAMMA + 0.2 * material;
        const double tension = is_solid ? 0.5 : 0;
        densities[material] = is_solid ? 3 + material % 4 : 1 + material;
        mixture->softness[material] = 1 / (gamma - 1);
        mixture->rest_energy[material] = gamma * tension / (gamma - 1);
    }
    FOR_EACH_CELL (cell, &cth->grid) {
        const int chief = material_at(&cth->grid, &cell);
        state[HEAT] = chief == EXPLOSIVE ? CHARGE_PRESSURE : 1;
        for (int material = 0; material < materials; material++) {
            const double share = material == chief ? 1 - TRACE * (double)(materials - 1) : TRACE;
            state[MASSES + material] = share * densities[material];
            state[mixture->shares + material] = share;
        }
        mixture_store(mixture, state, cth->field + cell.index, cth->grid.volume);
    }
}

static void verify_charge(const struct cth *cth, const double *before)
{
    double mass = 0, mass_drift = 0, momentum_drift = 0, void_share = 0;
    for (int variable = MASSES; variable < cth->mixture.shares; variable++) {
        mass += sum_of_ranks(before[variable]);
        mass_drift +=
            fabs(sum_of_ranks(grid_total(&cth->grid, cth->field, variable) - before[variable]));
    }
    for (int variable = MOTION; variable < HEAT; variable++)
        momentum_drift +=
            fabs(sum_of_ranks(grid_total(&cth->grid, cth->field, variable) - before[variable]));
    FOR_EACH_CELL (cell, &cth->grid) {
        double filled = 0;
        for (int variable = cth->mixture.shares; variable < cth->mixture.variables; variable++)
            filled += cth->field[variable * cth->grid.volume + cell.index];
        void_share += fabs(1 - filled);
    }
    verify("masses", mass_drift / mass, ROUNDING);
    verify("momentum", momentum_drift / mass, ROUNDING);
    verify_conserved("energy", before[HEAT], grid_total(&cth->grid, cth->field, HEAT),
                     before[HEAT]);
    verify("volume", sum_of_ranks(void_share) / grid_cells(&cth->grid), ROUNDING);
}

int main(int argc, char **argv)
{
    proxy_start(&about, phases, argc, argv);
    proxy_default(&edge, 8, 22, 80);
    proxy_default(&materials, 3, 8, 8);
    proxy_default(&proxy.steps, 2, 1, 20);
    struct cth cth = {
        .grid = grid_create((struct grid_plan){AXES, {edge, edge, edge}, MIXTURE_GHOSTS, true})};
    const int *size = cth.grid.size;
    cth.mixture = mixture_create((int)materials, size[X] + size[Y] + size[Z]);
    cth.halo = halo_create(&cth.grid, cth.mixture.variables, false);
    cth.field = grid_field(&cth.grid, cth.mixture.variables);
    benchmark_print_header();
    run_trial(&cth);

    double before[MAX_VARIABLES] = {0};
    set_charge(&cth);
    for (int variable = 0; variable < cth.mixture.variables; variable++)
        before[variable] = grid_total(&cth.grid, cth.field, variable);
    proxy_time(step, &cth);
    verify_charge(&cth, before);
    print_answer("energy", grid_fingerprint(&cth.grid, cth.field, HEAT));
    print_answer("shell", grid_fingerprint(&cth.grid, cth.field, MASSES + FIRST_SHELL));
    proxy_print_grind_time("", proxy_seconds(), grid_cells(&cth.grid) * proxy.steps);

    struct signature signature = {.collectives = 1, .message_bytes = sizeof(double)};
    halo_declare(&cth.halo, 1, &signature);
    return proxy_finish(signature);
}
