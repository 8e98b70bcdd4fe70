/*
 * Layers of shallow water on a turning sphere, by the spectral transform method and semi-implicit
 * leapfrog steps. The sphere's radius and rate of turning are 1.
 *
 * Each layer starts as a solid body that turns about a tilted axis. Left alone, that flow keeps its
 * shape and drifts westward, once around in a turn of the sphere (Laeuter and others, 2005).
 */
#ifndef PROXIES_SHALLOW_H
#define PROXIES_SHALLOW_H

#include "sphere.h"

/* On the grid after shallow_begin_step. The winds are times the cosine of the latitude. */
enum {
    EAST_WIND,
    NORTH_WIND,
    GRID_VORTICITY,
    GRID_DEPTH
};

/* The field of the grid that the caller may then set: the depth that a layer gains in unit time. */
#define GRID_SOURCE (INWARD_FIELDS - 1)

/* The depth is a geopotential, less this. */
#define MEAN_DEPTH 0.7

struct harmonic {
    double complex vorticity, divergence, depth;
};

struct shallow {
    struct sphere sphere;
    int first_level; /* of the whole problem */
    double time_step;
    long steps_done;
    struct harmonic *before, *now; /* by harmonic and level */
    struct harmonic *rates;        /* of one harmonic */
};

/*
 * Once the sphere is prepared. Returns how wrong a random spectrum was after a trip to the grid and
 * back. This and the steps are collective over the sphere's ranks.
 */
double shallow_prepare(struct shallow *shallow, int first_level);
void shallow_begin_step(struct shallow *shallow);
void shallow_end_step(struct shallow *shallow);

/* Turns of the sphere, in the steps so far. */
double shallow_days(const struct shallow *shallow);

/* This rank's parts of what the verdicts need. A rank outside the sphere has zeros. */
struct shallow_sums {
    double error_squared, flow_squared, limit; /* against the exact flow */
    double mass, fingerprint;
};

struct shallow_sums shallow_sum(const struct shallow *shallow);

/* For every rank of the job. */
void shallow_verify_flow(struct shallow_sums sums);

#endif
