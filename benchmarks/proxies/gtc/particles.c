#include "particles.h"

#define RING_POINTS 4
#define SAFETY_FACTOR                                                                              \
    1.4                  /* turns around the torus for each turn of a field line about its axis    \
                          */
#define DRIVE        2.0 /* the fall of the equilibrium's density with radius */
#define FIRST_WEIGHT 0.02
#define WALL_GAP     0.05 /* wider than any ring */

enum {
    FOR_MOMENT = PHASE_WORDS
};

/* The four corners, on the plane behind the particle, about each point of its ring. */
struct stencil {
    long nodes[RING_POINTS * 4];
    double shares[RING_POINTS * 4];
    double ahead; /* the share of the next plane */
};

/* Twice the mean, since the ions are not spread evenly for long. */
void particles_prepare(struct particles *particles, const struct torus *torus, long a_plane)
{
    particles->all = NEW(struct particle, 2 * a_plane * torus->grid.size[AROUND]);
    particles->capacity = (int)(2 * a_plane * torus->grid.size[AROUND]);
    particles->most_moving = (int)a_plane;
    for (int side = LOW; side < SIDES; side++)
        particles->leaving[side] = NEW(struct particle, a_plane);
}

void particles_load(struct particles *particles, const struct torus *torus, long a_plane)
{
    const long first = torus->grid.first[AROUND] * a_plane;
    particles->count = (int)(torus->grid.size[AROUND] * a_plane);
    for (int each = 0; each < particles->count; each++) {
        const long identity = first + each, plane = identity / a_plane;
        struct particle *particle = &particles->all[each];
        double *now = particle->now;
        now[AROUND] = ((double)plane + random_of(identity, AROUND)) * torus->spacing[AROUND];
        now[POLOIDAL] = TURN * random_of(identity, POLOIDAL);
        now[RADIAL] = INNER_RADIUS + WALL_GAP +
                      (1 - INNER_RADIUS - 2 * WALL_GAP) * random_of(identity, RADIAL);
        now[SPEED] = FASTEST * (random_of(identity, SPEED) - random_of(identity, WEIGHT));
        now[WEIGHT] = FIRST_WEIGHT * (0.25 + cos(3 * now[POLOIDAL] - 2 * now[AROUND]));
        particle->moment = 2 * square(random_of(identity, FOR_MOMENT));
        particle->identity = (double)identity;
    }
}

/* The field's strength falls with the distance from the torus's axis of symmetry. */
double particle_energy(const struct particle *particle)
{
    const double *now = particle->now;
    return square(now[SPEED]) / 2 +
           particle->moment * (1 - now[RADIAL] * cos(now[POLOIDAL]) / MAJOR_RADIUS);
}

static inline void find_stencil(const struct particle *particle, const struct torus *torus,
                                struct stencil *stencil)
{
    static const int offsets[RING_POINTS][2] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};
    const struct grid *grid = &torus->grid;
    const double *now = particle->now, ring = GYRORADIUS * sqrt(2 * particle->moment);
    const double planes = now[AROUND] / torus->spacing[AROUND] - grid->first[AROUND];
    const int spokes = grid->size[POLOIDAL], plane = (int)lesser(planes, grid->size[AROUND] - 1);
    stencil->ahead = planes - plane;
    for (int point = 0; point < RING_POINTS; point++) {
        const double radius =
            (now[RADIAL] + ring * offsets[point][0] - INNER_RADIUS) / torus->spacing[RADIAL];
        const double angle =
            (now[POLOIDAL] + ring * offsets[point][1] / now[RADIAL]) / torus->spacing[POLOIDAL] +
            spokes;
        const int inner = (int)greater(0, lesser(radius, grid->size[RADIAL] - 2)),
                  behind = (int)angle;
        for (int corner = 0; corner < 4; corner++) {
            const int is_outer = corner / 2, is_ahead = corner % 2;
            const int at[AXES] = {plane, (behind + is_ahead) % spokes, inner + is_outer};
            stencil->nodes[4 * point + corner] = grid_index(grid, at);
            stencil->shares[4 * point + corner] = (is_outer ? radius - inner : 1 + inner - radius) *
                                                  (is_ahead ? angle - behind : 1 + behind - angle) /
                                                  RING_POINTS;
        }
    }
}

static inline double gather(const struct stencil *stencil, const double *field)
{
    double behind = 0, ahead = 0;
    for (int each = 0; each < 4 * RING_POINTS; each++) {
        behind += stencil->shares[each] * field[stencil->nodes[each]];
        ahead += stencil->shares[each] * field[stencil->nodes[each] + 1];
    }
    return behind + stencil->ahead * (ahead - behind);
}

double particle_gather(const struct particle *particle, const struct torus *torus,
                       const double *field)
{
    struct stencil stencil;
    find_stencil(particle, torus, &stencil);
    return gather(&stencil, field);
}

void particles_scatter(const struct particles *particles, struct torus *torus)
{
    for (long node = 0; node < torus->grid.volume; node++)
        torus->charge[node] = 0;
    for (const struct particle *particle = particles->all;
         particle < particles->all + particles->count; particle++) {
        struct stencil stencil;
        find_stencil(particle, torus, &stencil);
        const double ahead = particle->now[WEIGHT] * stencil.ahead,
                     behind = particle->now[WEIGHT] - ahead;
        for (int each = 0; each < 4 * RING_POINTS; each++) {
            torus->charge[stencil.nodes[each]] += behind * stencil.shares[each];
            torus->charge[stencil.nodes[each] + 1] += ahead * stencil.shares[each];
        }
    }
}

/* Hamilton's equations. The drift across the field fades at the walls, which keeps the ions in. */
static void find_rates(const struct particle *particle, const struct torus *torus,
                       double rates[PHASE_WORDS])
{
    const double *now = particle->now, radius = now[RADIAL];
    struct stencil stencil;
    double electric[AXES], sine, cosine;
    find_stencil(particle, torus, &stencil);
    for (int axis = X; axis < AXES; axis++)
        electric[axis] = gather(&stencil, torus->gradient + axis * torus->grid.volume);
    sincos(now[POLOIDAL], &sine, &cosine);
    const double by_angle = electric[POLOIDAL] + particle->moment * radius * sine / MAJOR_RADIUS;
    const double by_radius = electric[RADIAL] - particle->moment * cosine / MAJOR_RADIUS;
    const double drift =
        4 * GYRORADIUS * (radius - INNER_RADIUS - WALL_GAP) * (1 - WALL_GAP - radius) / radius;

    rates[AROUND] = now[SPEED] / MAJOR_RADIUS;
    rates[POLOIDAL] = rates[AROUND] / SAFETY_FACTOR + drift * by_radius;
    rates[RADIAL] = -drift * by_angle;
    rates[SPEED] = -(electric[AROUND] + by_angle / SAFETY_FACTOR) / MAJOR_RADIUS;
    rates[WEIGHT] = -(1 - now[WEIGHT]) *
                    (DRIVE * drift * electric[POLOIDAL] +
                     rates[AROUND] * (electric[AROUND] + electric[POLOIDAL] / SAFETY_FACTOR));
}

/* An angle's start turns with it, so that the second stage need not know. */
static void wrap(struct particle *particle, int angle)
{
    const double turn = particle->now[angle] < 0 ? TURN : particle->now[angle] >= TURN ? -TURN : 0;
    particle->now[angle] += turn;
    particle->start[angle] += turn;
}

void particles_push(struct particles *particles, const struct torus *torus, int stage,
                    double time_step)
{
    for (struct particle *particle = particles->all; particle < particles->all + particles->count;
         particle++) {
        double rates[PHASE_WORDS];
        find_rates(particle, torus, rates);
        for (int word = 0; word < PHASE_WORDS; word++) {
            if (stage == 0)
                particle->start[word] = particle->now[word];
            particle->now[word] =
                particle->start[word] + (stage == 0 ? time_step / 2 : time_step) * rates[word];
        }
        wrap(particle, POLOIDAL);
    }
}

/* Takes those that leave out of the list, and counts them by side. */
static void sort_out(struct particles *particles, const struct torus *torus, int leaving[SIDES])
{
    const struct grid *grid = &torus->grid;
    for (int each = 0; each < particles->count;) {
        struct particle *particle = &particles->all[each];
        const double planes = particle->now[AROUND] / torus->spacing[AROUND] - grid->first[AROUND];
        if (!(planes >= -1 && planes < grid->size[AROUND] + 1))
            give_up("an ion has crossed more than one plane in a step");
        if (planes >= 0 && planes < grid->size[AROUND]) {
            each++;
            continue;
        }
        const int side = planes < 0 ? LOW : HIGH;
        if (leaving[side] == particles->most_moving)
            give_up("more than %d ions leave one way in a step", particles->most_moving);
        wrap(particle, AROUND);
        particles->leaving[side][leaving[side]++] = *particle;
        *particle = particles->all[--particles->count];
    }
}

void particles_shift(struct particles *particles, const struct torus *torus)
{
    const int words = sizeof(struct particle) / sizeof(double);
    const int *neighbour = torus->grid.neighbour[AROUND];
    int leaving[SIDES] = {0};
    sort_out(particles, torus, leaving);
    for (int side = LOW; side < SIDES; side++) {
        int coming = 0;
        MPI_Sendrecv(&leaving[side], 1, MPI_INT, neighbour[side], side, &coming, 1, MPI_INT,
                     neighbour[!side], side, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (coming > particles->capacity - particles->count)
            give_up("more than %d ions have come to one rank", particles->capacity);
        MPI_Sendrecv(particles->leaving[side], leaving[side] * words, MPI_DOUBLE, neighbour[side],
                     side, particles->all + particles->count, coming * words, MPI_DOUBLE,
                     neighbour[!side], side, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        particles->count += coming;
    }
}
