/* After S3D: a vortex that stirs a hot spot of burning gas, and a dump file for each rank. */
#include "flow.h"
#include "shared/dump.h"

#define TIME_STEP 0.25

#define VORTEX_SPEED 0.1
#define HOT_SPOT     0.5 /* its rise in temperature */
#define TRIAL_SWING  0.25
#define TRIAL_SHEAR  1e-6 /* so slight that its heat does not count */

static const char *const phases[] = {"derivatives", "pointwise", "halos", "dump", NULL};

static long edge, species;
static int output = DUMP_IN_SHARED_FILES;

static const struct benchmark about = {
    .name = "s3d",
    .format = PROXY_FORMAT,
    .summary = "A proxy for S3D: reacting flow, by differences of the eighth order.",
    .settings =
        (const struct setting[]){
            {"edge", &edge, 8, GRID_MAX_EDGE, "cells along a block"},
            {"species", &species, 2, MAX_SPECIES, "chemical species"},
            PROXY_SETTINGS,
            {0},
        },
    .selections = (const struct selection[]){PROXY_SELECTIONS, DUMP_SELECTION(output), {0}},
};

struct s3d {
    struct flow flow;
    struct dump dump;
    long steps_done;
};

static void step(void *state)
{
    struct s3d *s3d = state;
    flow_advance(&s3d->flow, TIME_STEP);
    if (++s3d->steps_done == proxy.steps) {
        proxy_enter(DUMP);
        dump_write(&s3d->dump, s3d->flow.conserved);
    }
}

/* All that is not fuel, the first species, is the last. */
static void set_cell(struct flow *flow, long cell, struct gas gas, double fuel)
{
    const long next = flow->grid.volume;
    gas_store(gas, flow->conserved + cell, next);
    for (int each = 0; each < species; each++)
        flow->conserved[(SPECIES + each) * next + cell] =
            gas.density * (each == 0             ? fuel
                           : each == species - 1 ? 1 - fuel
                                                 : 0);
}

/* The Runge-Kutta method hides the eighth order of a fine grid, and so does the trial's own heat.
 */
static double trial_limit(const struct grid *grid)
{
    return 2e-3 * pow(gas_wave_coarseness(grid->whole), 6) + TRIAL_SHEAR;
}

static void try_sound(struct flow *flow)
{
    const struct grid *grid = &flow->grid;
    flow->chemistry = (struct chemistry){0};
    FOR_EACH_CELL (cell, grid)
        set_cell(flow, cell.index, gas_wave_in(grid, &cell, 0), 1);
    flow_advance(flow, TIME_STEP);
    struct trial trial = {0};
    FOR_EACH_CELL (cell, grid)
        gas_wave_note(&trial, gas_wave_in(grid, &cell, 0),
                      gas_load(flow->conserved + cell.index, grid->volume),
                      gas_wave_in(grid, &cell, TIME_STEP));
    trial_verify(&trial, "sound", 0.02 * pow(gas_wave_coarseness(grid->whole), 4) + ROUNDING);
}

/* A sine that the wind carries along X, and that diffuses. */
static double ripple(const struct flow *flow, const struct cell *cell, double wind, double time)
{
    const struct grid *grid = &flow->grid;
    double phase = -TURN * wind * time / grid->whole[X], wavenumber_squared = 0;
    for (int axis = X; axis < AXES; axis++) {
        phase += TURN * grid_position(grid, cell, axis);
        wavenumber_squared += square(TURN / grid->whole[axis]);
    }
    return exp(-flow->chemistry.diffusivity * wavenumber_squared * time) * sin(phase);
}

/* At one density and temperature, with no heat released, fuel and shear obey linear equations. */
static void try_transport(struct flow *flow)
{
    const struct grid *grid = &flow->grid;
    const double wind = 0.2, across = (double)grid->whole[Z] / grid->whole[Y];
    flow->chemistry = (struct chemistry){.diffusivity = 0.1, .rate = 0.1, .activation = 1};
    FOR_EACH_CELL (cell, grid) {
        const double start = ripple(flow, &cell, wind, 0);
        const struct gas gas = {1, {wind, TRIAL_SHEAR * start, -across * TRIAL_SHEAR * start}, 1};
        set_cell(flow, cell.index, gas, 0.5 + TRIAL_SWING * start);
    }
    flow_advance(flow, TIME_STEP);

    const double unburnt =
        exp(-flow->chemistry.rate * exp(-flow->chemistry.activation) * TIME_STEP);
    struct trial fuel = {0}, shear = {0};
    FOR_EACH_CELL (cell, grid) {
        const double start = ripple(flow, &cell, wind, 0),
                     end = ripple(flow, &cell, wind, TIME_STEP);
        const double *conserved = flow->conserved + cell.index;
        trial_add(&fuel, 0.5 + TRIAL_SWING * start, conserved[SPECIES * grid->volume],
                  unburnt * (0.5 + TRIAL_SWING * end));
        trial_add(&shear, start, conserved[(MOMENTUM + Y) * grid->volume] / TRIAL_SHEAR, end);
    }
    trial_verify(&fuel, "fuel", trial_limit(grid));
    trial_verify(&shear, "shear", trial_limit(grid));
}

/* Taylor and Green's vortex, in each block. */
static void set_flame(struct flow *flow)
{
    flow->chemistry = (struct chemistry){
        .diffusivity = 0.05, .rate = 0.5, .activation = 4, .heat = 2.0 / species};
    FOR_EACH_CELL (cell, &flow->grid) {
        double sine[AXES], cosine[AXES], spot = 1;
        for (int axis = X; axis < AXES; axis++) {
            sincos(TURN * grid_position_in_block(&flow->grid, &cell, axis), &sine[axis],
                   &cosine[axis]);
            spot *= (1 - cosine[axis]) / 2;
        }
        const double swirl = VORTEX_SPEED * cosine[Z];
        const struct gas gas = {1 / (1 + HOT_SPOT * spot),
                                {swirl * sine[X] * cosine[Y], -swirl * cosine[X] * sine[Y], 0},
                                1};
        set_cell(flow, cell.index, gas, 0.5 + 0.25 * sine[X]);
    }
}

/* The energy includes what the reactions have yet to release. */
static void add_up(const struct flow *flow, double totals[GAS_VARIABLES], double *all_species)
{
    for (int variable = 0; variable < GAS_VARIABLES; variable++)
        totals[variable] = grid_total(&flow->grid, flow->conserved, variable);
    *all_species = 0;
    for (int each = 0; each < species; each++) {
        const double mass = grid_total(&flow->grid, flow->conserved, SPECIES + each);
        totals[ENERGY] += mass * flow->chemistry.heat * (double)(species - 1 - each);
        *all_species += mass;
    }
}

int main(int argc, char **argv)
{
    proxy_start(&about, phases, argc, argv);
    proxy_default(&edge, 8, 16, 50);
    proxy_default(&species, 3, 4, 11);
    proxy_default(&proxy.steps, 2, 2, 20);
    struct s3d s3d = {0};
    struct flow *flow = &s3d.flow;
    flow_prepare(flow, (int)edge, (int)species);
    s3d.dump = dump_create(output, &flow->grid, flow->variables);
    benchmark_print_header();
    try_sound(flow);
    try_transport(flow);

    double before[GAS_VARIABLES], after[GAS_VARIABLES], species_before, species_after;
    set_flame(flow);
    add_up(flow, before, &species_before);
    proxy_time(step, &s3d);
    add_up(flow, after, &species_after);
    gas_verify_conserved(before, after);
    verify_conserved("species", species_before, species_after, species_before);
    dump_verify(&s3d.dump, flow->conserved);
    print_answer("energy", grid_fingerprint(&flow->grid, flow->conserved, ENERGY));
    print_answer("fuel", grid_fingerprint(&flow->grid, flow->conserved, SPECIES));
    proxy_print_grind_time("", proxy_seconds(), grid_cells(&flow->grid) * proxy.steps);

    struct signature signature = {0};
    flow_declare(flow, &signature);
    return proxy_finish(signature);
}
