#include "shallow.h"

#include <string.h>

#include "complex_numbers.h"
#include "numbers.h"

#define WIND         0.08 /* the solid body's fastest */
#define FILTER       0.01 /* Robert and Asselin's, against the leapfrog's second solution */
#define LONGEST_STEP 0.04

/* On the grid before it returns to the spectrum. */
enum {
    VORTICITY_EAST,
    VORTICITY_NORTH,
    DEPTH_EAST,
    DEPTH_NORTH,
    HEAD
};

/* One of this rank's harmonics, with its functions and the Fourier coefficients of its order. */
struct term {
    int number, order, degree, own_order;
    const double *legendre, *slope;
};

static struct term term_after(const struct sphere *sphere, struct term term)
{
    if (term.number++ < 0 || term.degree++ == sphere->truncation)
        term.degree = term.order = sphere_order_at(sphere, sphere->first_place + ++term.own_order);
    term.legendre = sphere->legendre + (long)term.number * sphere->latitudes;
    term.slope = sphere->legendre_slope + (long)term.number * sphere->latitudes;
    return term;
}

#define FOR_EACH_TERM(name, sphere)                                                                \
    for (struct term name = term_after(sphere, (struct term){.number = -1, .own_order = -1});      \
         (name).number < (sphere)->harmonics; (name) = term_after(sphere, name))

static double complex *fourier_of(const struct sphere *sphere, const struct term *term,
                                  int latitude, int fields)
{
    return sphere->fourier +
           ((long)term->own_order * sphere->latitudes + latitude) * sphere->levels * fields;
}

/*
 * With a the axis of the whole turning, the layer's own and the sphere's, and x a point, the
 * vorticity is twice the former's product with x, and the depth is less by half of (a.x) squared.
 */
static struct harmonic exact(const struct shallow *shallow, const struct term *term, int level,
                             double time)
{
    if (term->degree > 2)
        return (struct harmonic){0};
    const double tilt = 0.3 + random_of(shallow->first_level + level, 0);
    const double upright = WIND * cos(tilt), whole = 1 + upright;
    const double complex sideways = WIND * sin(tilt) * CMPLX(cos(time), sin(time));
    struct harmonic harmonic = {0};
    if (term->degree == 1)
        harmonic.vorticity = term->order ? sideways * sqrt(2.0 / 3) : upright * 2 / sqrt(3);
    if (term->degree == 2 && term->order == 0)
        harmonic.depth = (square(cabs(sideways)) / 2 - square(whole)) / (3 * sqrt(5));
    if (term->degree == 2 && term->order == 1)
        harmonic.depth = -whole * sideways / sqrt(30);
    if (term->degree == 2 && term->order == 2)
        harmonic.depth = -sideways * sideways / sqrt(120);
    return harmonic;
}

/* The winds come from the stream function and the velocity potential. */
static void synthesize(const struct sphere *sphere, const struct harmonic *spectrum)
{
    proxy_enter(SPHERE_LEGENDRE);
    memset(sphere->fourier, 0,
           sizeof *sphere->fourier * sphere->own_orders * sphere->latitudes * sphere->levels *
               OUTWARD_FIELDS);
    FOR_EACH_TERM (term, sphere) {
        const double inverse_laplacian = term.degree ? -1.0 / (term.degree * (term.degree + 1)) : 0;
        for (int latitude = 0; latitude < sphere->latitudes; latitude++) {
            const double value = term.legendre[latitude];
            const double zonal = inverse_laplacian * term.order * value,
                         slope = inverse_laplacian * term.slope[latitude];
            const struct harmonic *own = spectrum + (long)term.number * sphere->levels;
            double complex *fields = fourier_of(sphere, &term, latitude, OUTWARD_FIELDS);
            for (int level = 0; level < sphere->levels; level++, own++, fields += OUTWARD_FIELDS) {
                fields[EAST_WIND] += zonal * times_i(own->divergence) - slope * own->vorticity;
                fields[NORTH_WIND] += zonal * times_i(own->vorticity) + slope * own->divergence;
                fields[GRID_VORTICITY] += value * own->vorticity;
                fields[GRID_DEPTH] += value * own->depth;
            }
        }
    }
    sphere_to_grid(sphere);
}

void shallow_begin_step(struct shallow *shallow)
{
    const struct sphere *sphere = &shallow->sphere;
    synthesize(sphere, shallow->now);
    proxy_enter(SPHERE_GRID);
    for (int latitude = 0; latitude < sphere->own_latitudes; latitude++)
        for (int level = 0; level < sphere->levels; level++)
            memset(sphere_row(sphere, latitude, level, GRID_SOURCE), 0,
                   sphere->longitudes * sizeof(double));
}

/* The bed rises towards the poles, as the sphere's own turning would flatten it. */
static void multiply_row(const struct sphere *sphere, int latitude, int level)
{
    const double sine = sphere->sine[sphere->first_latitude + latitude];
    const double bed = square(sine) / 2, stretch = 0.5 / (1 - square(sine));
    const int next = sphere->longitudes;
    double *point = sphere_row(sphere, latitude, level, 0);
    for (int longitude = 0; longitude < sphere->longitudes; longitude++, point++) {
        const double east = point[EAST_WIND * next], north = point[NORTH_WIND * next];
        const double spin = point[GRID_VORTICITY * next] + 2 * sine,
                     depth = point[GRID_DEPTH * next];
        point[VORTICITY_EAST * next] = east * spin;
        point[VORTICITY_NORTH * next] = north * spin;
        point[DEPTH_EAST * next] = east * depth;
        point[DEPTH_NORTH * next] = north * depth;
        point[HEAD * next] = bed + stretch * (square(east) + square(north));
    }
}

/* The rates of change of one harmonic, but for the terms of gravity's waves. */
static void analyse(const struct sphere *sphere, const struct term *term, struct harmonic *rates)
{
    const double laplacian = -term->degree * (term->degree + 1.0);
    memset(rates, 0, sphere->levels * sizeof *rates);
    for (int latitude = 0; latitude < sphere->latitudes; latitude++) {
        const double value = sphere->weight[latitude] * term->legendre[latitude];
        const double stretch = 1 / (1 - square(sphere->sine[latitude]));
        const double zonal = stretch * term->order * value,
                     slope = stretch * sphere->weight[latitude] * term->slope[latitude];
        const double complex *fields = fourier_of(sphere, term, latitude, INWARD_FIELDS);
        for (int level = 0; level < sphere->levels; level++, fields += INWARD_FIELDS) {
            rates[level].vorticity +=
                slope * fields[VORTICITY_NORTH] - zonal * times_i(fields[VORTICITY_EAST]);
            rates[level].divergence += slope * fields[VORTICITY_EAST] +
                                       zonal * times_i(fields[VORTICITY_NORTH]) -
                                       laplacian * value * fields[HEAD];
            rates[level].depth += slope * fields[DEPTH_NORTH] -
                                  zonal * times_i(fields[DEPTH_EAST]) + value * fields[GRID_SOURCE];
        }
    }
}

static double complex filtered(double complex before, double complex now, double complex next)
{
    return now + FILTER * (before - 2 * now + next);
}

/* Gravity's terms take the mean of the step's two ends, so its waves set no limit on the step. */
static void leap(struct harmonic *before, struct harmonic *now, struct harmonic rate, int degree,
                 double step)
{
    const double steepness = degree * (degree + 1.0);
    const double complex depth = before->depth + step * rate.depth;
    const double complex divergence =
        (before->divergence + step * (rate.divergence + steepness * depth)) /
        (1 + square(step) * steepness * MEAN_DEPTH);
    const struct harmonic next = {
        .vorticity = before->vorticity + 2 * step * rate.vorticity,
        .divergence = 2 * divergence - before->divergence,
        .depth = 2 * (depth - step * MEAN_DEPTH * divergence) - before->depth,
    };
    *before = (struct harmonic){filtered(before->vorticity, now->vorticity, next.vorticity),
                                filtered(before->divergence, now->divergence, next.divergence),
                                filtered(before->depth, now->depth, next.depth)};
    *now = next;
}

void shallow_end_step(struct shallow *shallow)
{
    const struct sphere *sphere = &shallow->sphere;
    proxy_enter(SPHERE_GRID);
    for (int latitude = 0; latitude < sphere->own_latitudes; latitude++)
        for (int level = 0; level < sphere->levels; level++)
            multiply_row(sphere, latitude, level);
    sphere_from_grid(sphere);
    proxy_enter(SPHERE_LEGENDRE);
    FOR_EACH_TERM (term, sphere) {
        const long first = (long)term.number * sphere->levels;
        analyse(sphere, &term, shallow->rates);
        for (int level = 0; level < sphere->levels; level++)
            leap(&shallow->before[first + level], &shallow->now[first + level],
                 shallow->rates[level], term.degree, shallow->time_step);
    }
    shallow->steps_done++;
}

double shallow_days(const struct shallow *shallow)
{
    return (double)shallow->steps_done * shallow->time_step / TURN;
}

static double size_squared(double complex value)
{
    return square(creal(value)) + square(cimag(value));
}

struct shallow_sums shallow_sum(const struct shallow *shallow)
{
    const struct sphere *sphere = &shallow->sphere;
    const double step = shallow->time_step, time = (double)shallow->steps_done * step;
    struct shallow_sums sums = {.limit = time * step * (2 * step + 2 * FILTER)};
    FOR_EACH_TERM (term, sphere) {
        for (int level = 0; level < sphere->levels; level++) {
            const struct harmonic found = shallow->now[(long)term.number * sphere->levels + level];
            const struct harmonic wanted = exact(shallow, &term, level, time);
            const double weight = random_of(term.degree * (MAX_TRUNCATION + 1) + term.order,
                                            shallow->first_level + level);
            sums.error_squared += size_squared(found.vorticity - wanted.vorticity) +
                                  size_squared(found.divergence) +
                                  size_squared(found.depth - wanted.depth);
            sums.flow_squared += size_squared(wanted.vorticity);
            sums.mass += term.degree == 0 ? MEAN_DEPTH + creal(found.depth) : 0;
            sums.fingerprint += weight * (creal(found.vorticity) + cimag(found.depth) +
                                          100 * cabs(found.divergence));
        }
    }
    return sums;
}

void shallow_verify_flow(struct shallow_sums sums)
{
    const double error_squared = sum_of_ranks(sums.error_squared),
                 flow_squared = sum_of_ranks(sums.flow_squared);
    verify("solid-body", sqrt(error_squared / flow_squared), largest_of_ranks(sums.limit));
}

static struct harmonic random_harmonic(const struct term *term, int level)
{
    const long item = term->degree * (MAX_TRUNCATION + 1) + term->order;
    const double complex value =
        CMPLX(random_of(item, level), term->order ? random_of(level, item) : 0);
    return (struct harmonic){term->degree ? value : 0, term->degree ? conj(value) : 0, value};
}

/* Given the winds as its fluxes, `analyse` finds their curl and divergence. */
static double try_round_trip(const struct shallow *shallow)
{
    const struct sphere *sphere = &shallow->sphere;
    struct harmonic *spectrum = shallow->now;
    FOR_EACH_TERM (term, sphere)
        for (int level = 0; level < sphere->levels; level++)
            spectrum[(long)term.number * sphere->levels + level] = random_harmonic(&term, level);
    synthesize(sphere, spectrum);
    const size_t row_bytes = sphere->longitudes * sizeof(double);
    for (int latitude = 0; latitude < sphere->own_latitudes; latitude++) {
        for (int level = 0; level < sphere->levels; level++) {
            memcpy(sphere_row(sphere, latitude, level, GRID_SOURCE),
                   sphere_row(sphere, latitude, level, GRID_DEPTH), row_bytes);
            memset(sphere_row(sphere, latitude, level, DEPTH_EAST), 0,
                   (GRID_SOURCE - DEPTH_EAST) * row_bytes);
        }
    }
    sphere_from_grid(sphere);
    double error = 0;
    FOR_EACH_TERM (term, sphere) {
        analyse(sphere, &term, shallow->rates);
        for (int level = 0; level < sphere->levels; level++) {
            const struct harmonic wanted = random_harmonic(&term, level),
                                  found = shallow->rates[level];
            error += size_squared(found.divergence - wanted.vorticity) +
                     size_squared(found.vorticity + wanted.divergence) +
                     size_squared(found.depth - wanted.depth);
        }
    }
    return sqrt(error / (sphere->harmonics * sphere->levels + 1));
}

double shallow_prepare(struct shallow *shallow, int first_level)
{
    const struct sphere *sphere = &shallow->sphere;
    shallow->first_level = first_level;
    shallow->time_step = lesser(LONGEST_STEP, 1.0 / sphere->truncation);
    shallow->before = NEW(struct harmonic, (long)sphere->harmonics * sphere->levels);
    shallow->now = NEW(struct harmonic, (long)sphere->harmonics * sphere->levels);
    shallow->rates = NEW(struct harmonic, sphere->levels);
    const double error = try_round_trip(shallow);
    FOR_EACH_TERM (term, sphere) {
        for (int level = 0; level < sphere->levels; level++) {
            const long entry = (long)term.number * sphere->levels + level;
            shallow->before[entry] = exact(shallow, &term, level, -shallow->time_step);
            shallow->now[entry] = exact(shallow, &term, level, 0);
        }
    }
    return error;
}
