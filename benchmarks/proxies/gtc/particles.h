/* Ions' guiding centres, each with a weight for how far the plasma departs from equilibrium there.
 */
#ifndef GTC_PARTICLES_H
#define GTC_PARTICLES_H

#include "torus.h"

#define FASTEST 3.0 /* of the speeds at the start */

/* After the three coordinates. */
enum {
    SPEED = AXES,
    WEIGHT,
    PHASE_WORDS
};

struct particle {
    double now[PHASE_WORDS], start[PHASE_WORDS]; /* the latter at the start of the step */
    double moment, identity;
};

struct particles {
    int count, capacity, most_moving;
    struct particle *all;
    struct particle *leaving[SIDES];
};

void particles_prepare(struct particles *particles, const struct torus *torus, long a_plane);

/* The same ions, however the planes are shared out. */
void particles_load(struct particles *particles, const struct torus *torus, long a_plane);

/* The particle's energy, but for the potential. */
double particle_energy(const struct particle *particle);

/* The value of a field, averaged around the particle's ring. */
double particle_gather(const struct particle *particle, const struct torus *torus,
                       const double *field);

/* Sets the torus's charge, leaving some in the ghosts. */
void particles_scatter(const struct particles *particles, struct torus *torus);

/* The midpoint method's stage 0 or 1. */
void particles_push(struct particles *particles, const struct torus *torus, int stage,
                    double time_step);

/* Hands those that have left this rank's planes to its neighbours. Collective. */
void particles_shift(struct particles *particles, const struct torus *torus);

#endif
