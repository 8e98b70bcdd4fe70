/*
 * Spherical harmonics, truncated as a triangle, and their transforms to a Gaussian grid and back.
 * A rank has a band of latitudes on the grid, and some of the wavenumbers in the spectrum.
 */
#ifndef PROXIES_SPHERE_H
#define PROXIES_SPHERE_H

#include <complex.h>

#include "transpose.h"

#define MAX_TRUNCATION 341

/* The fields of one level that go from the spectrum to the grid, and that come back. */
#define OUTWARD_FIELDS 4
#define INWARD_FIELDS  6

enum heading {
    OUTWARD,
    INWARD
};

/* The first phases of a proxy that uses a sphere. */
enum {
    SPHERE_LEGENDRE,
    SPHERE_FOURIER,
    SPHERE_TRANSPOSES,
    SPHERE_GRID,
    SPHERE_PHASES
};
#define SPHERE_PHASE_NAMES "legendre", "fourier", "transposes", "grid"

struct sphere {
    int truncation, levels;
    int longitudes, latitudes;
    double *sine, *weight; /* of every latitude, from the south */
    int first_latitude, own_latitudes;

    /* A harmonic has an order m and a degree n. This rank's are in order of m's place, then of n.
     */
    int first_place, own_orders, harmonics;
    double *legendre, *legendre_slope; /* by harmonic and latitude: P, and (1 - sine^2) P' */

    double *grid;            /* by own latitude, level, field and longitude, with INWARD_FIELDS */
    double complex *fourier; /* by own order, latitude, level and field, for either heading */
    double complex *bands, *line, *twiddles;
    struct transpose transposes[2]; /* by heading */
};

int sphere_latitudes(int truncation);

/* For the ranks of `comm`, of which there are at most as many as latitudes. */
void sphere_prepare(struct sphere *sphere, MPI_Comm comm, int truncation, int levels);

/* Low orders have many degrees and high ones few, so the places take them by turns. */
static inline int sphere_order_at(const struct sphere *sphere, int place)
{
    return place % 2 ? sphere->truncation - place / 2 : place / 2;
}

static inline double *sphere_row(const struct sphere *sphere, int own_latitude, int level,
                                 int field)
{
    return sphere->grid + (((long)own_latitude * sphere->levels + level) * INWARD_FIELDS + field) *
                              sphere->longitudes;
}

/* Between `fourier` and `grid`. Collective. */
void sphere_to_grid(const struct sphere *sphere);
void sphere_from_grid(const struct sphere *sphere);

#endif
