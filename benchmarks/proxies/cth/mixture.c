#include "mixture.h"

#include "shared/memory.h"
#include "shared/numbers.h"

/* What a state's materials come to together. */
struct bulk {
    double density, softness, rest_energy;
};

struct mixture mixture_create(int materials, int longest_line)
{
    struct mixture mixture = {
        .materials = materials, .variables = MASSES + 2 * materials, .shares = MASSES + materials};
    const long ghost_words = MIXTURE_GHOSTS * mixture.variables;
    const long words = (long)longest_line * mixture.variables + 2 * ghost_words;
    mixture.primitive = NEW(double, words) + ghost_words;
    mixture.at_low = NEW(double, words) + ghost_words;
    mixture.at_high = NEW(double, words) + ghost_words;
    mixture.flux = NEW(double, words);
    mixture.face_speed = NEW(double, longest_line + 1);
    return mixture;
}

static inline struct bulk bulk_of(const struct mixture *mixture, const double *state)
{
    struct bulk bulk = {0};
    for (int material = 0; material < mixture->materials; material++) {
        const double share = state[mixture->shares + material];
        bulk.density += state[MASSES + material];
        bulk.softness += share * mixture->softness[material];
        bulk.rest_energy += share * mixture->rest_energy[material];
    }
    return bulk;
}

/* The density times the square of the speed of sound. */
static inline double stiffness(struct bulk bulk, double pressure)
{
    return pressure + (pressure + bulk.rest_energy) / bulk.softness;
}

static inline double kinetic_energy(struct bulk bulk, const double *state)
{
    const double *velocity = state + MOTION;
    return bulk.density * (square(velocity[X]) + square(velocity[Y]) + square(velocity[Z])) / 2;
}

static inline double total_energy(struct bulk bulk, const double *state)
{
    return state[HEAT] * bulk.softness + bulk.rest_energy + kinetic_energy(bulk, state);
}

void mixture_load(const struct mixture *mixture, const double *stored, long stride, double *state)
{
    for (int variable = 0; variable < mixture->variables; variable++)
        state[variable] = stored[variable * stride];
    const struct bulk bulk = bulk_of(mixture, state);
    for (int axis = X; axis < AXES; axis++)
        state[MOTION + axis] /= bulk.density;
    state[HEAT] = (state[HEAT] - kinetic_energy(bulk, state) - bulk.rest_energy) / bulk.softness;
}

void mixture_store(const struct mixture *mixture, const double *state, double *stored, long stride)
{
    const struct bulk bulk = bulk_of(mixture, state);
    for (int axis = X; axis < AXES; axis++)
        stored[(MOTION + axis) * stride] = bulk.density * state[MOTION + axis];
    stored[HEAT * stride] = total_energy(bulk, state);
    for (int variable = MASSES; variable < mixture->variables; variable++)
        stored[variable * stride] = state[variable];
}

double mixture_density(const struct mixture *mixture, const double *state)
{
    return bulk_of(mixture, state).density;
}

double mixture_sound_speed(const struct mixture *mixture, const double *state)
{
    const struct bulk bulk = bulk_of(mixture, state);
    return sqrt(stiffness(bulk, state[HEAT]) / bulk.density);
}

/* The limiter treats each share by itself, so their slopes need not cancel until this. */
static void fill_volume(const struct mixture *mixture, double *state)
{
    double *shares = state + mixture->shares, total = 0;
    for (int material = 0; material < mixture->materials; material++)
        total += shares[material];
    const double scale = 1 / total;
    for (int material = 0; material < mixture->materials; material++)
        shares[material] *= scale;
}

/* The states at a cell's two faces, half a step on. */
static void predict(const struct mixture *mixture, int cell, int axis, double half_step)
{
    const int variables = mixture->variables;
    const double *state = mixture->primitive + cell * variables;
    double *at_low = mixture->at_low + cell * variables,
           *at_high = mixture->at_high + cell * variables;
    double slope[MAX_VARIABLES] = {0}, change[MAX_VARIABLES] = {0};
    for (int each = 0; each < variables; each++) {
        slope[each] = limited_slope(state[each] - state[each - variables],
                                    state[each + variables] - state[each]);
        change[each] = state[MOTION + axis] * slope[each];
    }
    const struct bulk bulk = bulk_of(mixture, state);
    const double expansion = slope[MOTION + axis];
    change[MOTION + axis] += slope[HEAT] / bulk.density;
    change[HEAT] += stiffness(bulk, state[HEAT]) * expansion;
    for (int each = MASSES; each < mixture->shares; each++)
        change[each] += state[each] * expansion;

    for (int each = 0; each < variables; each++) {
        const double centre = state[each] - half_step * change[each];
        at_low[each] = centre - slope[each] / 2;
        at_high[each] = centre + slope[each] / 2;
    }
    fill_volume(mixture, at_low);
    fill_volume(mixture, at_high);
}

/* One side of a face, and the outermost wave on that side. */
struct side {
    const double *state;
    struct bulk bulk;
    double speed, pressure, sound, wave;
};

static inline struct side side_of(const struct mixture *mixture, const double *state, int axis)
{
    const struct bulk bulk = bulk_of(mixture, state);
    return (struct side){.state = state,
                         .bulk = bulk,
                         .speed = state[MOTION + axis],
                         .pressure = state[HEAT],
                         .sound = sqrt(stiffness(bulk, state[HEAT]) / bulk.density)};
}

/* Face i is the low one of cell i. */
static void find_flux(const struct mixture *mixture, int face, int axis)
{
    const int variables = mixture->variables;
    struct side low = side_of(mixture, mixture->at_high + (face - 1) * variables, axis);
    struct side high = side_of(mixture, mixture->at_low + face * variables, axis);
    low.wave = lesser(0, lesser(low.speed - low.sound, high.speed - high.sound));
    high.wave = greater(0, greater(low.speed + low.sound, high.speed + high.sound));
    const double low_inflow = low.bulk.density * (low.wave - low.speed);
    const double high_inflow = high.bulk.density * (high.wave - high.speed);
    const double contact =
        (high.pressure - low.pressure + low_inflow * low.speed - high_inflow * high.speed) /
        (low_inflow - high_inflow);
    const double pressure = low.pressure + low_inflow * (contact - low.speed);

    /* The face sees the upwind side's gas, as the outer wave has compressed it. */
    const struct side *upwind = contact > 0 ? &low : &high;
    const double closing = 1 / (upwind->wave - contact);
    const double volume_flux = contact * (upwind->wave - upwind->speed) * closing;
    const double work = (pressure * contact - upwind->pressure * upwind->speed) * closing;
    double *flux = mixture->flux + face * variables;
    for (int each = X; each < AXES; each++)
        flux[MOTION + each] = volume_flux * upwind->bulk.density * upwind->state[MOTION + each];
    flux[MOTION + axis] = volume_flux * upwind->bulk.density * contact + pressure;
    flux[HEAT] =
        volume_flux * total_energy(upwind->bulk, upwind->state) + contact * (work + pressure);
    for (int each = MASSES; each < variables; each++)
        flux[each] = volume_flux * upwind->state[each];
    mixture->face_speed[face] = volume_flux;
}

void mixture_advance(const struct mixture *mixture, const struct grid *grid, double *start,
                     int axis, double time_step)
{
    const int cells = grid->size[axis], variables = mixture->variables;
    const long stride = grid->stride[axis];
    for (int cell = -MIXTURE_GHOSTS; cell < cells + MIXTURE_GHOSTS; cell++)
        mixture_load(mixture, start + cell * stride, grid->volume,
                     mixture->primitive + cell * variables);
    for (int cell = -1; cell <= cells; cell++)
        predict(mixture, cell, axis, time_step / 2);
    for (int face = 0; face <= cells; face++)
        find_flux(mixture, face, axis);

    for (int cell = 0; cell < cells; cell++) {
        double *stored = start + cell * stride;
        const double *flux = mixture->flux + cell * variables;
        /* Shares of the volume are carried along, and not compressed. */
        const double expansion = mixture->face_speed[cell + 1] - mixture->face_speed[cell];
        for (int each = mixture->shares; each < variables; each++)
            stored[each * grid->volume] *= 1 + time_step * expansion;
        for (int each = 0; each < variables; each++)
            stored[each * grid->volume] -= time_step * (flux[variables + each] - flux[each]);
    }
}
