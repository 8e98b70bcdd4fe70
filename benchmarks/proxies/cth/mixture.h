/*
 * Several materials in a cell, at one pressure and velocity (the five-equation model of Allaire and
 * others, 2002). Each is a stiffened gas. A line advances by MUSCL-Hancock with HLLC's fluxes.
 */
#ifndef CTH_MIXTURE_H
#define CTH_MIXTURE_H

#include "shared/grid.h"

#define MIXTURE_GHOSTS 2
#define MAX_MATERIALS  20

/*
 * A state has these, then each material's mass, and then each one's share of the volume. As stored
 * it has momentum and energy; in its primitive form, velocity and pressure in their places.
 */
enum {
    MOTION,
    HEAT = MOTION + AXES,
    MASSES
};
#define MAX_VARIABLES (MASSES + 2 * MAX_MATERIALS)

struct mixture {
    int materials, variables;
    int shares; /* the first of them, in a state */
    /* A material's inner energy is pressure * softness + rest_energy. */
    double softness[MAX_MATERIALS], rest_energy[MAX_MATERIALS];
    double *primitive, *at_low, *at_high, *flux, *face_speed; /* along a line */
};

struct mixture mixture_create(int materials, int longest_line);

/* Between a primitive state, and a stored one whose variables lie `stride` apart. */
void mixture_load(const struct mixture *mixture, const double *stored, long stride, double *state);
void mixture_store(const struct mixture *mixture, const double *state, double *stored, long stride);

double mixture_density(const struct mixture *mixture, const double *state);
double mixture_sound_speed(const struct mixture *mixture, const double *state);

/* Advances the line of `field` that begins at `start`. */
void mixture_advance(const struct mixture *mixture, const struct grid *grid, double *start,
                     int axis, double time_step);

#endif
