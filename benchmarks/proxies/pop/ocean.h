/*
 * A hydrostatic ocean with a free surface, on a periodic plane with a flat bed. It is staggered as
 * Arakawa's C grid: a cell keeps the velocities of its low faces. All is in SI units.
 */
#ifndef POP_OCEAN_H
#define POP_OCEAN_H

#include "shared/cg.h"
#include "shared/halo.h"

#define MAX_LEVELS 100

#define SPACING   1e5
#define DEPTH     4000.0
#define TIME_STEP 1800.0
#define GRAVITY   9.81
#define CORIOLIS  2e-5
#define VISCOSITY 2e4

/* The share by which a degree makes water lighter, and a part in a thousand of salt heavier. */
#define THERMAL_EXPANSION  2e-4
#define HALINE_CONTRACTION 8e-4

enum {
    TEMPERATURE,
    SALINITY,
    TRACERS
};

/* Each pair of fields has every level of the first, from the top, and then of the second. */
struct ocean {
    struct grid grid;
    int levels;
    struct halo deep_halo, pair_halo, flat_halo;
    double *is_wet, *is_open; /* 1 or 0: of the cell, and of its low face across X and Y */
    double *velocity, *tracers, *surface;

    double *next, *pressure, *transport, *old_surface, *right_side;
    struct cg cg;
};

/* The caller has set the grid, the levels and the solver's options. */
void ocean_prepare(struct ocean *ocean);

/* After the caller has set the state and is_wet, within its own cells. Collective. */
void ocean_begin(struct ocean *ocean);

static inline double *level_of(const struct ocean *ocean, double *pair, int which, int level)
{
    return pair + (long)(which * ocean->levels + level) * ocean->grid.volume;
}

/* A step is these three in turn. The first leaves out the surface's slope, and the second adds it.
 */
void ocean_accelerate(struct ocean *ocean);
void ocean_solve_surface(struct ocean *ocean);
void ocean_carry_tracers(struct ocean *ocean);

#endif
