#include "ppm.h"

#include "memory.h"

#define RIEMANN_ITERATIONS 2
#define LEAST_PRESSURE     1e-8

/* Each array is indexed from -PPM_GHOSTS. Face i is the low one of cell i. */
struct ppm {
    double *density, *velocity[AXES], *energy, *pressure; /* energy is total, for a unit of mass */
    double *slope, *face;
    double *from_low[2], *from_high[2]; /* the pressure and velocity that meet at a face */
    double *face_pressure, *face_velocity;
    double *width, *share, *swept_mass, *flux;
};

/* Its value at x from 0 to 1 is low + x (rise + bulge (1 - x)). */
struct parabola {
    double low, rise, bulge;
};

enum {
    PRESSURE,
    VELOCITY
};

struct ppm *ppm_create(int longest_line)
{
    struct ppm *ppm = NEW(struct ppm, 1);
    double **arrays[] = {
        &ppm->density,
        &ppm->velocity[X],
        &ppm->velocity[Y],
        &ppm->velocity[Z],
        &ppm->energy,
        &ppm->pressure,
        &ppm->slope,
        &ppm->face,
        &ppm->from_low[PRESSURE],
        &ppm->from_low[VELOCITY],
        &ppm->from_high[PRESSURE],
        &ppm->from_high[VELOCITY],
        &ppm->face_pressure,
        &ppm->face_velocity,
        &ppm->width,
        &ppm->share,
        &ppm->swept_mass,
        &ppm->flux,
    };
    for (size_t each = 0; each < sizeof arrays / sizeof *arrays; each++)
        *arrays[each] = NEW(double, longest_line + 2 * PPM_GHOSTS + 1) + PPM_GHOSTS;
    return ppm;
}

static void load(struct ppm *ppm, struct line line)
{
    for (int i = -PPM_GHOSTS; i < line.cells + PPM_GHOSTS; i++) {
        const int source = line.is_ring ? (i + line.cells) % line.cells : i;
        const double *cell = line.first + source * line.cell_stride;
        const struct gas gas = gas_load(cell, line.variable_stride);
        ppm->density[i] = gas.density;
        ppm->pressure[i] = gas.pressure;
        ppm->energy[i] = cell[ENERGY * line.variable_stride] / gas.density;
        for (int axis = X; axis < AXES; axis++)
            ppm->velocity[axis][i] = gas.velocity[axis];
    }
}

/* Finds the values at the faces of the cells from `from` to `to`, from two more on each side. */
static void interpolate(struct ppm *ppm, const double *mean, int from, int to)
{
    double *slope = ppm->slope;
    for (int i = from - 1; i <= to; i++)
        slope[i] = limited_slope(mean[i] - mean[i - 1], mean[i + 1] - mean[i]);
    for (int i = from; i <= to; i++)
        ppm->face[i] = (mean[i - 1] + mean[i]) / 2 - (slope[i] - slope[i - 1]) * (1.0 / 6);
}

/* The cell's parabola, bent where need be so that it has no extreme of its own. */
static inline struct parabola parabola_of(const struct ppm *ppm, const double *mean, int i)
{
    double below = mean[i] - ppm->face[i], above = ppm->face[i + 1] - mean[i];
    if (below * above <= 0)
        below = above = 0;
    else if (fabs(below) > 2 * fabs(above))
        below = 2 * above;
    else if (fabs(above) > 2 * fabs(below))
        above = 2 * below;
    return (struct parabola){mean[i] - below, below + above, 3 * (below - above)};
}

/* The means over a share of the cell, at each end. */
static inline double mean_at_low(struct parabola curve, double share)
{
    return curve.low + share / 2 * (curve.rise + curve.bulge * (1 - share * (2.0 / 3)));
}

static inline double mean_at_high(struct parabola curve, double share)
{
    return curve.low + curve.rise -
           share / 2 * (curve.rise - curve.bulge * (1 - share * (2.0 / 3)));
}

/* What sound can bring to each face within the step. */
static void trace(struct ppm *ppm, int axis, int from, int to, double time_step)
{
    for (int i = from; i < to; i++)
        ppm->share[i] = time_step * sqrt(GAS_GAMMA * ppm->pressure[i] / ppm->density[i]);
    for (int variable = PRESSURE; variable <= VELOCITY; variable++) {
        const double *mean = variable == PRESSURE ? ppm->pressure : ppm->velocity[axis];
        interpolate(ppm, mean, from, to);
        for (int i = from; i < to; i++) {
            const struct parabola curve = parabola_of(ppm, mean, i);
            ppm->from_high[variable][i] = mean_at_low(curve, ppm->share[i]);
            ppm->from_low[variable][i + 1] = mean_at_high(curve, ppm->share[i]);
        }
    }
}

/* The mass that a shock passes in unit time, from gas at `ahead` to a pressure of `behind`. */
static inline double impedance(double density, double ahead, double behind)
{
    return sqrt(density * ((GAS_GAMMA + 1) / 2 * behind + (GAS_GAMMA - 1) / 2 * ahead));
}

/* Riemann's problem, with both waves taken for shocks. */
static void solve_face(struct ppm *ppm, int i)
{
    const double low_pressure = ppm->from_low[PRESSURE][i], low_speed = ppm->from_low[VELOCITY][i];
    const double high_pressure = ppm->from_high[PRESSURE][i],
                 high_speed = ppm->from_high[VELOCITY][i];
    double pressure = (low_pressure + high_pressure) / 2, velocity = 0;
    for (int iteration = 0; iteration < RIEMANN_ITERATIONS; iteration++) {
        const double low = impedance(ppm->density[i - 1], low_pressure, pressure);
        const double high = impedance(ppm->density[i], high_pressure, pressure);
        velocity =
            (low * low_speed + high * high_speed + low_pressure - high_pressure) / (low + high);
        pressure = greater(LEAST_PRESSURE, low_pressure + low * (low_speed - velocity));
    }
    ppm->face_pressure[i] = pressure;
    ppm->face_velocity[i] = velocity;
}

static void move_cells(struct ppm *ppm, int axis, int from, int to, double time_step)
{
    const double *pressure = ppm->face_pressure, *velocity = ppm->face_velocity;
    for (int i = from; i < to; i++) {
        const double rate = time_step / ppm->density[i];
        ppm->velocity[axis][i] -= rate * (pressure[i + 1] - pressure[i]);
        ppm->energy[i] -= rate * (pressure[i + 1] * velocity[i + 1] - pressure[i] * velocity[i]);
        ppm->width[i] = 1 + time_step * (velocity[i + 1] - velocity[i]);
        ppm->density[i] /= ppm->width[i];
    }
}

/* The mean of what each face has swept past its place on the fixed grid. */
static void sweep_up(struct ppm *ppm, const double *mean, int cells, double *swept)
{
    interpolate(ppm, mean, -1, cells + 1);
    for (int i = 0; i <= cells; i++)
        swept[i] = ppm->share[i] > 0 ? mean_at_high(parabola_of(ppm, mean, i - 1), ppm->share[i])
                                     : mean_at_low(parabola_of(ppm, mean, i), -ppm->share[i]);
}

static void remap(struct ppm *ppm, struct line line, double time_step)
{
    double *mass = ppm->swept_mass, *flux = ppm->flux;
    for (int i = 0; i <= line.cells; i++) {
        const double shift = time_step * ppm->face_velocity[i];
        ppm->share[i] = shift / ppm->width[shift > 0 ? i - 1 : i];
    }
    sweep_up(ppm, ppm->density, line.cells, mass);
    for (int i = 0; i <= line.cells; i++)
        mass[i] *= time_step * ppm->face_velocity[i];

    for (int variable = MOMENTUM; variable <= ENERGY; variable++) {
        const double *mean = variable == ENERGY ? ppm->energy : ppm->velocity[variable - MOMENTUM];
        double *conserved = line.first + variable * line.variable_stride;
        sweep_up(ppm, mean, line.cells, flux);
        for (int i = 0; i < line.cells; i++)
            conserved[i * line.cell_stride] = line.first[i * line.cell_stride] * mean[i] +
                                              mass[i] * flux[i] - mass[i + 1] * flux[i + 1];
    }
    for (int i = 0; i < line.cells; i++)
        line.first[i * line.cell_stride] += mass[i] - mass[i + 1];
}

/* The remap needs three moved cells beyond each end, and those need the other three. */
void ppm_advance(struct ppm *ppm, struct line line, double time_step)
{
    const int from = -PPM_GHOSTS / 2, to = line.cells + PPM_GHOSTS / 2;
    load(ppm, line);
    trace(ppm, line.axis, from - 1, to + 1, time_step);
    for (int i = from; i <= to; i++)
        solve_face(ppm, i);
    move_cells(ppm, line.axis, from, to, time_step);
    remap(ppm, line, time_step);
}
