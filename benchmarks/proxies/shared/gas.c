#include "gas.h"

#define WAVE_AMPLITUDE  0.05
#define WAVE_ITERATIONS 2 /* of Newton's; a trial ends long before the wave is steep */

#define BLAST_RADIUS   0.25
#define BLAST_PRESSURE 10.0
#define CLOUD_RADIUS   0.2
#define CLOUD_DENSITY  4.0

static const double wind[AXES] = {0.3, -0.2, 0.1};
static const double blast_centre[AXES] = {0.37, 0.43, 0.47};
static const double cloud_centre[AXES] = {0.79, 0.61, 0.53};

/* Each part of the wave moves at the speed of sound there, plus the gas's own. */
struct gas gas_wave(const int whole[AXES], const double position[AXES], double time)
{
    const double wavenumber =
        TURN * sqrt(1 / square(whole[X]) + 1 / square(whole[Y]) + 1 / square(whole[Z]));
    double phase = -wavenumber * time;
    for (int axis = X; axis < AXES; axis++)
        phase += TURN * (position[axis] - wind[axis] * time / whole[axis]);

    const double steepening = wavenumber * time * (GAS_GAMMA + 1) / 2;
    double speed = WAVE_AMPLITUDE * sin(phase);
    for (int iteration = 0; iteration < WAVE_ITERATIONS && time > 0; iteration++) {
        const double angle = phase - steepening * speed;
        speed -=
            (speed - WAVE_AMPLITUDE * sin(angle)) / (1 + WAVE_AMPLITUDE * steepening * cos(angle));
    }

    const double sound = 1 + speed * (GAS_GAMMA - 1) / 2;
    struct gas gas = {.density = pow(sound, 2 / (GAS_GAMMA - 1))};
    gas.pressure = gas.density * square(sound) / GAS_GAMMA;
    for (int axis = X; axis < AXES; axis++)
        gas.velocity[axis] = wind[axis] + speed * TURN / (whole[axis] * wavenumber);
    return gas;
}

struct gas gas_wave_in(const struct grid *grid, const struct cell *cell, double time)
{
    double position[AXES];
    for (int axis = X; axis < AXES; axis++)
        position[axis] = grid_position(grid, cell, axis);
    return gas_wave(grid->whole, position, time);
}

double gas_wave_coarseness(const int whole[AXES])
{
    return TURN / lesser(whole[X], lesser(whole[Y], whole[Z]));
}

void gas_wave_note(struct trial *trial, struct gas start, struct gas found, struct gas exact)
{
    trial_add(trial, start.density, found.density, exact.density);
    trial_add(trial, start.pressure, found.pressure, exact.pressure);
    for (int axis = X; axis < AXES; axis++)
        trial_add(trial, start.velocity[axis], found.velocity[axis], exact.velocity[axis]);
}

/* The splitting, and the limiters at the crests, are of the first order within one step. */
void gas_wave_verify(const struct trial *trial, const int whole[AXES])
{
    const double coarseness = gas_wave_coarseness(whole);
    trial_verify_rate(trial, "wave-speed", 0.06 * square(coarseness) + 0.002 * coarseness);
    trial_verify(trial, "wave-shape", 0.4 * coarseness);
}

static bool is_within(const double position[AXES], const double centre[AXES], double radius)
{
    double squared = 0;
    for (int axis = X; axis < AXES; axis++)
        squared += square(position[axis] - centre[axis]);
    return squared < square(radius);
}

struct gas gas_blast(const double position[AXES])
{
    return (struct gas){
        .density = is_within(position, cloud_centre, CLOUD_RADIUS) ? CLOUD_DENSITY : 1,
        .velocity = {wind[X], wind[Y], wind[Z]},
        .pressure = is_within(position, blast_centre, BLAST_RADIUS) ? BLAST_PRESSURE : 1,
    };
}

void gas_verify_conserved(const double before[GAS_VARIABLES], const double after[GAS_VARIABLES])
{
    static const char *const names[] = {"mass", "x-momentum", "y-momentum", "z-momentum", "energy"};
    for (int variable = 0; variable < GAS_VARIABLES; variable++)
        verify_conserved(names[variable], before[variable], after[variable],
                         before[variable == ENERGY ? ENERGY : DENSITY]);
}
