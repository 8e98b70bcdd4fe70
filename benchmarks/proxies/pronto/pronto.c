/* After PRONTO3D: one plate strikes another with a corner first, by explicit finite elements. */
#include "contact.h"
#include "shared/numbers.h"

#define TIME_STEP    0.15
#define IMPACT_SPEED 0.05
#define FAR_GAP      0.1 /* between the plates at the far corner; the near one starts just in touch */
#define ENERGY_LIMIT 0.02

enum {
    ELEMENTS,
    CONTACT,
    HALOS,
    MOTION
};
static const char *const phases[] = {"elements", "contact", "halos", "motion", NULL};

static long edge, layers;

static const struct benchmark about = {
    .name = "pronto",
    .format = PROXY_FORMAT,
    .summary = "A proxy for PRONTO3D: explicit finite elements, with a search for contact.",
    .settings =
        (const struct setting[]){
            {"edge", &edge, 4, GRID_MAX_EDGE, "nodes along a block"},
            {"layers", &layers, 1, KIBI, "layers of bricks in each plate"},
            PROXY_SETTINGS,
            {0},
        },
    .selections = (const struct selection[]){PROXY_SELECTIONS, {0}},
};

struct pronto {
    struct solid solid;
    struct contact contact;
};

static void find_forces(struct pronto *pronto)
{
    struct solid *solid = &pronto->solid;
    proxy_enter(HALOS);
    halo_exchange(&solid->halo, solid->position);
    proxy_enter(ELEMENTS);
    solid_find_forces(solid);
    proxy_enter(CONTACT);
    contact_add_forces(&pronto->contact, solid);
    proxy_enter(HALOS);
    halo_return(&solid->halo, solid->force);
}

/* Half of a step's acceleration, and then motion for `time`. */
static void kick(struct solid *solid, double time)
{
    proxy_enter(MOTION);
    FOR_EACH_CELL (node, &solid->grid) {
        const double yield = TIME_STEP / 2 / solid->mass[node.index];
        for (long word = node.index; word < AXES * solid->grid.volume; word += solid->grid.volume) {
            solid->velocity[word] += yield * solid->force[word];
            solid->position[word] += time * solid->velocity[word];
        }
    }
}

/* Verlet's method. */
static void step(void *state)
{
    struct pronto *pronto = state;
    kick(&pronto->solid, TIME_STEP);
    find_forces(pronto);
    kick(&pronto->solid, 0);
}

static void rest_position(const struct solid *solid, const struct cell *node, double position[AXES])
{
    for (int axis = X; axis < AXES; axis++)
        position[axis] = solid->grid.first[axis] + node->at[axis];
}

/* The patch test. Under an even stretch and shear, the energy is known and no inner node feels a
 * force. */
static void run_trial(struct pronto *pronto)
{
    const double stretch = 0.02, shear = 0.03;
    struct solid *solid = &pronto->solid;
    const struct grid *grid = &solid->grid;
    FOR_EACH_CELL (node, grid) {
        double position[AXES];
        rest_position(solid, &node, position);
        position[X] += shear * position[Y];
        position[Z] *= 1 + stretch;
        for (int axis = X; axis < AXES; axis++)
            solid->position[axis * grid->volume + node.index] = position[axis];
    }
    find_forces(pronto);

    const double along_y = square(shear) / 2, along_z = stretch + square(stretch) / 2,
                 swelling = along_y + along_z;
    const double density =
        LAME * (square(swelling) / 2 + square(along_y) + square(along_z) + square(shear) / 2);
    const double top_load = -(1 + stretch) * LAME * (swelling + 2 * along_z);
    double stray_force = 0;
    FOR_EACH_CELL (node, grid) {
        const int layer = node.at[Z] % ((int)layers + 1);
        const double load = layer == layers ? top_load : layer == 0 ? -top_load : 0;
        if (solid->mass[node.index] == (load != 0 ? 0.5 : 1))
            stray_force =
                greater(fabs(solid->force[Z * grid->volume + node.index] - load), stray_force);
    }
    const double bricks = (grid->whole[X] - 1.0) * (grid->whole[Y] - 1) * PLATES * layers;
    verify("patch-energy", sum_of_ranks(solid->strain_energy) / (density * bricks) - 1, 1e-8);
    verify("patch-forces", stray_force / top_load, 1e-8);
}

/* The upper plate is turned half around, so that its nodes meet other ranks' triangles. */
static void place_plates(struct pronto *pronto, const double shift[2], double tilt, double overlap)
{
    struct solid *solid = &pronto->solid;
    const struct grid *grid = &solid->grid;
    FOR_EACH_CELL (node, grid) {
        double position[AXES];
        rest_position(solid, &node, position);
        if (solid_plate(solid, &node) == UPPER) {
            const double height = position[Z] - (double)layers - 1;
            for (int axis = X; axis <= Y; axis++)
                position[axis] = grid->whole[axis] - 1 - position[axis] + shift[axis];
            position[Z] += tilt * (position[X] + position[Y] - 1) - 1 - overlap;
            position[X] -= tilt * height;
            position[Y] -= tilt * height;
        }
        for (int axis = X; axis < AXES; axis++)
            solid->position[axis * grid->volume + node.index] = position[axis];
    }
    pronto->contact.touches = 0;
    find_forces(pronto);
}

/* Where flat plates overlap, one node presses on each square: on its first triangle, or its other.
 */
static void run_contact_trial(struct pronto *pronto)
{
    static const double shifts[][2] = {{0.3, 0.4}, {0.7, 0.6}}, overlap = 0.01;
    const struct solid *solid = &pronto->solid;
    const double squares = (solid->grid.whole[X] - 1.0) * (solid->grid.whole[Y] - 1);
    double missed = 0, force_error = 0;
    for (int each = 0; each < 2; each++) {
        place_plates(pronto, shifts[each], 0, overlap);
        double lift = 0;
        FOR_EACH_CELL (node, &solid->grid)
            if (solid_plate(solid, &node) == UPPER)
                lift += solid->force[Z * solid->grid.volume + node.index];
        missed += fabs(sum_of_ranks(pronto->contact.touches) - squares);
        force_error += fabs(sum_of_ranks(lift) / (squares * SPRING * overlap) - 1);
    }
    verify("contacts", missed, 0);
    verify("contact-force", force_error, 1e-8);
}

static void set_impact(struct pronto *pronto)
{
    static const double shift[2] = {0.2871, 0.4143};
    struct solid *solid = &pronto->solid;
    const struct grid *grid = &solid->grid;
    place_plates(pronto, shift, FAR_GAP / (grid->whole[X] + grid->whole[Y]), 0);
    FOR_EACH_CELL (node, grid)
        if (solid_plate(solid, &node) == UPPER)
            solid->velocity[Z * grid->volume + node.index] = -IMPACT_SPEED;
    pronto->contact.touches = pronto->contact.sends = 0;
}

struct totals {
    double momentum[AXES], kinetic, stored;
};

static struct totals add_up(const struct pronto *pronto)
{
    const struct solid *solid = &pronto->solid;
    struct totals totals = {.stored = solid->strain_energy + pronto->contact.energy};
    FOR_EACH_CELL (node, &solid->grid) {
        for (int axis = X; axis < AXES; axis++) {
            const double speed = solid->velocity[axis * solid->grid.volume + node.index];
            totals.momentum[axis] += solid->mass[node.index] * speed;
            totals.kinetic += solid->mass[node.index] * square(speed) / 2;
        }
    }
    return totals;
}

/* The energy's drift is a share of what the impact has stored. A spring's first step errs the most.
 */
static void judge(const struct pronto *pronto, struct totals before)
{
    static const char *const names[] = {"x-momentum", "y-momentum", "z-momentum"};
    const struct totals after = add_up(pronto);
    for (int axis = X; axis < AXES; axis++)
        verify_conserved(names[axis], before.momentum[axis], after.momentum[axis],
                         fabs(before.momentum[Z]));
    const double drift =
        sum_of_ranks(after.kinetic + after.stored - before.kinetic - before.stored);
    verify("energy", drift / sum_of_ranks(after.stored), ENERGY_LIMIT + 1 / square(proxy.steps));
    verify("no-impact", sum_of_ranks(pronto->contact.touches) == 0, 0);
    print_answer("speed", grid_fingerprint(&pronto->solid.grid, pronto->solid.velocity, Z));
    print_answer("touches", pronto->contact.touches);
}

int main(int argc, char **argv)
{
    proxy_start(&about, phases, argc, argv);
    proxy_default(&edge, 6, 32, 100);
    proxy_default(&layers, 2, 8, 10);
    proxy_default(&proxy.steps, 6, 3, 200);
    struct pronto pronto = {0};
    solid_prepare(&pronto.solid, (int)edge, (int)layers);
    contact_prepare(&pronto.contact, &pronto.solid);
    benchmark_print_header();
    run_trial(&pronto);
    run_contact_trial(&pronto);

    set_impact(&pronto);
    const struct totals before = add_up(&pronto);
    proxy_time(step, &pronto);
    judge(&pronto, before);
    proxy_print_grind_time("", proxy_seconds(),
                           sum_of_ranks(pronto.solid.brick_count) * proxy.steps);

    struct signature signature = {
        .sends = (double)pronto.contact.sends / proxy.steps,
        .collectives = 2,
        .message_bytes = sizeof(struct bounds),
        .most_message_bytes = pronto.contact.capacity * sizeof(double[AXES]),
    };
    halo_declare(&pronto.solid.halo, 2, &signature);
    return proxy_finish(signature);
}
