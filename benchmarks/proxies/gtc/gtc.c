/* After GTC: ions in a torus, by gyrokinetic particle-in-cell, in the potential of their own
 * charge. */
#include "particles.h"

#define PLANES_A_BLOCK  4
#define STAGES          2
#define TRIAL_POTENTIAL 0.3
#define JACOBI_LIMIT    1e-5

enum {
    SCATTER,
    FIELD,
    PUSH,
    SHIFT
};
static const char *const phases[] = {"scatter", "field", "push", "shift", NULL};

static long rings, ions;

static const struct benchmark about = {
    .name = "gtc",
    .format = PROXY_FORMAT,
    .summary = "A proxy for GTC: gyrokinetic particles on a torus.",
    .settings =
        (const struct setting[]){
            {"rings", &rings, 6, KIBI, "rings of a plane, which has four times as many spokes"},
            {"ions", &ions, 1, KIBI, "ions for each node of the grid"},
            PROXY_SETTINGS,
            {0},
        },
    .selections = (const struct selection[]){PROXY_SELECTIONS, {0}},
};

struct gtc {
    struct torus torus;
    struct particles particles;
    long a_plane;
    double time_step, field_energy;
};

static void move(struct gtc *gtc, int stage)
{
    proxy_enter(PUSH);
    particles_push(&gtc->particles, &gtc->torus, stage, gtc->time_step);
    proxy_enter(SHIFT);
    particles_shift(&gtc->particles, &gtc->torus);
}

static void find_field(struct gtc *gtc)
{
    proxy_enter(SCATTER);
    particles_scatter(&gtc->particles, &gtc->torus);
    halo_return(&gtc->torus.scalar_halo, gtc->torus.charge);
    proxy_enter(FIELD);
    torus_solve(&gtc->torus, ions);
    torus_differentiate(&gtc->torus);
}

static double own_field_energy(const struct torus *torus)
{
    double energy = 0;
    FOR_EACH_CELL (node, &torus->grid)
        energy += torus->charge[node.index] * torus->potential[node.index];
    return energy;
}

static void step(void *state)
{
    struct gtc *gtc = state;
    for (int stage = 0; stage < STAGES; stage++) {
        move(gtc, stage);
        find_field(gtc);
    }
    gtc->field_energy = sum_of_ranks(own_field_energy(&gtc->torus));
}

/* It varies far more about the plane than around the torus, which may have few planes. */
static double trial_potential(const double at[AXES])
{
    return TRIAL_POTENTIAL * at[RADIAL] * (cos(2 * at[POLOIDAL]) + 0.05 * sin(at[AROUND]));
}

/* In a potential that stands still, an ion gains the energy that its fall releases. */
static void run_trial(struct gtc *gtc)
{
    struct torus *torus = &gtc->torus;
    FOR_EACH_CELL (node, &torus->grid) {
        const double at[AXES] = {
            (torus->grid.first[AROUND] + node.at[AROUND]) * torus->spacing[AROUND],
            node.at[POLOIDAL] * torus->spacing[POLOIDAL], torus_radius(torus, node.at[RADIAL])};
        torus->potential[node.index] = trial_potential(at);
    }
    torus_differentiate(torus);
    particles_load(&gtc->particles, torus, gtc->a_plane);
    for (int stage = 0; stage < STAGES; stage++)
        move(gtc, stage);

    struct trial trial = {0};
    for (int each = 0; each < gtc->particles.count; each++) {
        const struct particle *after = &gtc->particles.all[each];
        struct particle before = *after;
        for (int word = 0; word < PHASE_WORDS; word++)
            before.now[word] = after->start[word];
        trial_add(&trial, 0, particle_energy(after) - particle_energy(&before),
                  trial_potential(before.now) - trial_potential(after->now));
    }
    const double limit =
        2 * square(torus->spacing[POLOIDAL]) + 0.02 * square(torus->spacing[AROUND]) + 0.01;
    trial_verify(&trial, "energy",
                 limit); /* the last term is for the rings, which blur the potential */
    for (long node = 0; node < torus->grid.volume; node++)
        torus->potential[node] = 0;
}

/* Gathering is the transpose of scattering, so ions and grid must agree on the field's energy. */
static void judge(struct gtc *gtc)
{
    const struct torus *torus = &gtc->torus;
    const double total = (double)gtc->a_plane * torus->grid.whole[AROUND];
    double weight = 0, scale = 0, energy = 0, identities = 0, fingerprint = 0, residual, source;
    for (const struct particle *ion = gtc->particles.all;
         ion < gtc->particles.all + gtc->particles.count; ion++) {
        weight += ion->now[WEIGHT];
        scale += fabs(ion->now[WEIGHT]);
        energy += ion->now[WEIGHT] * particle_gather(ion, torus, torus->potential);
        identities += ion->identity;
        fingerprint += random_of((uint64_t)ion->identity, 0) * particle_energy(ion);
    }
    torus_residual(torus, ions, &residual, &source);
    residual = sum_of_ranks(residual);
    verify("ions", sum_of_ranks(gtc->particles.count) - total, 0);
    verify("identities", sum_of_ranks(identities) / (total * (total - 1) / 2) - 1, ROUNDING);
    verify_conserved("charge", weight, grid_total(&torus->grid, torus->charge, 0), scale);
    verify("reciprocity", sum_of_ranks(energy) / gtc->field_energy - 1, ROUNDING);
    verify("residual", sqrt(residual / sum_of_ranks(source)), JACOBI_LIMIT);
    print_answer("field", own_field_energy(torus));
    print_answer("ions", fingerprint / total);
    proxy_print_rate("", total * proxy.steps / proxy_seconds(), "particle-steps/s");
}

int main(int argc, char **argv)
{
    proxy_start(&about, phases, argc, argv);
    proxy_default(&rings, 6, 12, 64);
    proxy_default(&ions, 1, 12, 20);
    proxy_default(&proxy.steps, 2, 1, 20);
    struct gtc gtc = {0};
    torus_prepare(&gtc.torus, PLANES_A_BLOCK, (int)rings);
    gtc.a_plane = ions * gtc.torus.grid.size[POLOIDAL] * rings;
    /* No ion passes more than half a plane, or a fifth of a radian. */
    gtc.time_step = lesser(gtc.torus.spacing[AROUND] / 2, 0.2) * MAJOR_RADIUS / FASTEST;
    particles_prepare(&gtc.particles, &gtc.torus, gtc.a_plane);
    benchmark_print_header();
    run_trial(&gtc);

    particles_load(&gtc.particles, &gtc.torus, gtc.a_plane);
    find_field(&gtc);
    proxy_time(step, &gtc);
    judge(&gtc);

    struct signature signature = {.collectives = 1, .message_bytes = sizeof(double)};
    halo_declare(&gtc.torus.scalar_halo, 2 * STAGES, &signature);
    halo_declare(&gtc.torus.vector_halo, STAGES, &signature);
    if (world_size > 1) {
        signature.sends += 2 * SIDES * STAGES;
        signature.most_message_bytes = gtc.particles.most_moving * sizeof(struct particle);
    }
    return proxy_finish(signature);
}
