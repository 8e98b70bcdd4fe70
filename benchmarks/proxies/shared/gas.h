/* An ideal gas, and two states of it: a wave whose course is known, and a blast. Cells are cubes
 * of 1. */
#ifndef PROXIES_GAS_H
#define PROXIES_GAS_H

#include "grid.h"
#include "numbers.h"
#include "verify.h"

#define GAS_GAMMA 1.4

/* The conserved variables. */
enum {
    DENSITY,
    MOMENTUM,
    ENERGY = MOMENTUM + AXES,
    GAS_VARIABLES
};

struct gas {
    double density, velocity[AXES], pressure;
};

static inline double gas_speed_squared(const struct gas *gas)
{
    return square(gas->velocity[X]) + square(gas->velocity[Y]) + square(gas->velocity[Z]);
}

/* In both, the conserved variables lie `stride` apart. */
static inline struct gas gas_load(const double *conserved, long stride)
{
    struct gas gas = {.density = conserved[DENSITY * stride]};
    const double volume = 1 / gas.density;
    for (int axis = X; axis < AXES; axis++)
        gas.velocity[axis] = conserved[(MOMENTUM + axis) * stride] * volume;
    const double kinetic = gas.density * gas_speed_squared(&gas) / 2;
    gas.pressure = (GAS_GAMMA - 1) * (conserved[ENERGY * stride] - kinetic);
    return gas;
}

static inline void gas_store(struct gas gas, double *conserved, long stride)
{
    conserved[DENSITY * stride] = gas.density;
    for (int axis = X; axis < AXES; axis++)
        conserved[(MOMENTUM + axis) * stride] = gas.density * gas.velocity[axis];
    conserved[ENERGY * stride] =
        gas.pressure / (GAS_GAMMA - 1) + gas.density * gas_speed_squared(&gas) / 2;
}

/* The speed of the fastest signal along any axis. */
static inline double gas_signal_speed(struct gas gas)
{
    const double *velocity = gas.velocity;
    return greater(fabs(velocity[X]), greater(fabs(velocity[Y]), fabs(velocity[Z]))) +
           sqrt(GAS_GAMMA * gas.pressure / gas.density);
}

/*
 * Riemann's simple wave, an exact solution of Euler's equations until it breaks. It rides on a
 * wind, and crosses a periodic box of `whole` cells obliquely, with one wavelength to each axis.
 * The mean density and speed of sound are 1. Positions are shares of the box's length.
 */
struct gas gas_wave(const int whole[AXES], const double position[AXES], double time);
struct gas gas_wave_in(const struct grid *grid, const struct cell *cell, double time);

/* The angle by which the wave's phase differs from a cell to the next, along the shortest axis. */
double gas_wave_coarseness(const int whole[AXES]);

/* Notes how one cell has followed the wave, from time 0. */
void gas_wave_note(struct trial *trial, struct gas start, struct gas found, struct gas exact);

/* For a scheme of the second order, with limiters, and split by direction. */
void gas_wave_verify(const struct trial *trial, const int whole[AXES]);

/* A ball of high pressure beside a dense cloud, at a position within a block. */
struct gas gas_blast(const double position[AXES]);

/* Holds mass, momentum and energy to what they were. The totals are this rank's parts. */
void gas_verify_conserved(const double before[GAS_VARIABLES], const double after[GAS_VARIABLES]);

#endif
