#include "trials.h"

#include "shared/numbers.h"

/* These are so slight that the equations are linear. */
#define TRIAL_WARMTH  1e-3
#define TRIAL_CURRENT 1e-4
#define TRIAL_SALT    1e-7

#define NORTHWARD_SPEED 0.1

static void take_step(struct ocean *ocean)
{
    ocean_begin(ocean);
    ocean_accelerate(ocean);
    ocean_solve_surface(ocean);
    ocean_carry_tracers(ocean);
}

static double angle_of(const struct grid *grid, const struct cell *cell)
{
    return TURN * (grid_position(grid, cell, X) + grid_position(grid, cell, Y));
}

/*
 * Water that is warmer by a sine, at every depth, drifts along X. In one step the Earth turns the
 * drift, the pressure shears the water, and the surface holds back part of the mean flow.
 */
static void run_warm_wave(struct ocean *ocean)
{
    const struct grid *grid = &ocean->grid;
    const int levels = ocean->levels;
    FOR_EACH_CELL (cell, grid) {
        ocean->is_wet[cell.index] = 1;
        for (int level = 0; level < levels; level++) {
            level_of(ocean, ocean->tracers, TEMPERATURE, level)[cell.index] =
                TRIAL_WARMTH * sin(angle_of(grid, &cell));
            level_of(ocean, ocean->velocity, X, level)[cell.index] = TRIAL_CURRENT;
        }
    }
    take_step(ocean);

    const double wavenumber[] = {TURN / (grid->whole[X] * SPACING),
                                 TURN / (grid->whole[Y] * SPACING)};
    const double stiffness =
        GRAVITY * DEPTH * square(TIME_STEP) * (square(wavenumber[X]) + square(wavenumber[Y]));
    const double swell = THERMAL_EXPANSION * TRIAL_WARMTH * DEPTH / 2 * stiffness / (1 + stiffness);
    struct trial surface = {0}, flow = {0};
    double turning = 0;
    FOR_EACH_CELL (cell, grid) {
        trial_add(&surface, 0, ocean->surface[cell.index], swell * sin(angle_of(grid, &cell)));
        for (int level = 0; level < levels; level++) {
            const double lift =
                THERMAL_EXPANSION * TRIAL_WARMTH * DEPTH * (level + 0.5) / levels - swell;
            const double slope =
                wavenumber[X] * cos(angle_of(grid, &cell) - wavenumber[X] * SPACING / 2);
            trial_add(&flow, 0,
                      level_of(ocean, ocean->velocity, X, level)[cell.index] - TRIAL_CURRENT,
                      TIME_STEP * GRAVITY * lift * slope);
            turning += level_of(ocean, ocean->velocity, Y, level)[cell.index];
        }
    }
    const double limit =
        0.1 * square(wavenumber[Y] * SPACING) + 1e-3; /* the levels' mixing is left out above */
    trial_verify(&surface, "surface", limit);
    trial_verify(&flow, "shear", limit);
    turning = sum_of_ranks(turning) / (grid_cells(grid) * levels);
    verify("turning", turning / (-CORIOLIS * TIME_STEP * TRIAL_CURRENT) - 1, 1e-6);
}

/*
 * An eastward jet and a band of salt, each a sine along Y, drift north. Friction slows the jet, and
 * upwind differences spread the salt as a diffusivity of half a cell times the speed would.
 */
static void run_drifting_jet(struct ocean *ocean)
{
    const struct grid *grid = &ocean->grid;
    FOR_EACH_CELL (cell, grid) {
        const double sine = sin(TURN * grid_position(grid, &cell, Y));
        ocean->surface[cell.index] = 0;
        for (int level = 0; level < ocean->levels; level++) {
            level_of(ocean, ocean->tracers, TEMPERATURE, level)[cell.index] = 0;
            level_of(ocean, ocean->tracers, SALINITY, level)[cell.index] = TRIAL_SALT * sine;
            level_of(ocean, ocean->velocity, X, level)[cell.index] = TRIAL_CURRENT * sine;
            level_of(ocean, ocean->velocity, Y, level)[cell.index] = NORTHWARD_SPEED;
        }
    }
    take_step(ocean);

    const double wavenumber = TURN / (grid->whole[Y] * SPACING);
    const double shift = NORTHWARD_SPEED * TIME_STEP * wavenumber;
    struct trial friction = {0}, advection = {0}, drift = {0}, spreading = {0};
    FOR_EACH_CELL (cell, grid) {
        const double angle = TURN * grid_position(grid, &cell, Y), sine = sin(angle);
        const double jet = level_of(ocean, ocean->velocity, X, 0)[cell.index] / TRIAL_CURRENT;
        const double salt = level_of(ocean, ocean->tracers, SALINITY, 0)[cell.index] / TRIAL_SALT;
        trial_add(&friction, 0, jet - sine, -VISCOSITY * TIME_STEP * square(wavenumber) * sine);
        trial_add(&advection, 0, jet - sine, -shift * cos(angle));
        trial_add(&drift, 0, salt - sine, -shift * cos(angle));
        trial_add(&spreading, 0, salt - sine, -shift * wavenumber * SPACING / 2 * sine);
    }
    const double limit = 0.2 * square(wavenumber * SPACING) + 1e-3;
    trial_verify_rate(&friction, "friction", limit);
    trial_verify_rate(&advection, "advection", limit);
    trial_verify_rate(&drift, "salt-drift", limit);
    trial_verify_rate(&spreading, "salt-spreading", limit);
}

void run_trials(struct ocean *ocean)
{
    run_warm_wave(ocean);
    run_drifting_jet(ocean);
}
