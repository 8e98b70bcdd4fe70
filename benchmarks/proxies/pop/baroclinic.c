/* The parts of a step that treat each level, and need only a rank's nearest neighbours. */
#include "ocean.h"
#include "shared/numbers.h"

#define VERTICAL_MIXING 1e-3

static void swap(double **first, double **second)
{
    double *kept = *first;
    *first = *second;
    *second = kept;
}

/* One backward step of diffusion in each column, by Thomas's algorithm. It conserves the column's
 * sum. */
static void mix_vertically(const struct ocean *ocean, double *top)
{
    const double coupling = VERTICAL_MIXING * TIME_STEP / square(DEPTH / ocean->levels);
    const long below = ocean->grid.volume;
    double passed[MAX_LEVELS] = {0};
    for (int level = 0; level < ocean->levels; level++) {
        const int neighbours = (level > 0) + (level < ocean->levels - 1);
        const double inverse = 1 / (1 + coupling * (neighbours - (level ? passed[level - 1] : 0)));
        passed[level] = coupling * inverse;
        double *field = top + level * below;
        for (long i = 0; i < below; i++)
            field[i] = inverse * (field[i] + (level ? coupling * field[i - below] : 0));
    }
    for (int level = ocean->levels - 2; level >= 0; level--)
        for (long i = level * below; i < (level + 1) * below; i++)
            top[i] += passed[level] * top[i + below];
}

/* Adds half a level's weight, over the mean density, to the pressure. */
static void descend(struct ocean *ocean, int level)
{
    const double *temperature = level_of(ocean, ocean->tracers, TEMPERATURE, level);
    const double *salinity = level_of(ocean, ocean->tracers, SALINITY, level);
    const double weight = GRAVITY * DEPTH / ocean->levels / 2;
    for (long i = 0; i < ocean->grid.volume; i++)
        ocean->pressure[i] +=
            weight * (HALINE_CONTRACTION * salinity[i] - THERMAL_EXPANSION * temperature[i]);
}

static void accelerate_level(struct ocean *ocean, int axis, int level)
{
    const struct grid *grid = &ocean->grid;
    const long ahead = grid->stride[axis], aside = grid->stride[!axis];
    const double *own = level_of(ocean, ocean->velocity, axis, level);
    const double *other = level_of(ocean, ocean->velocity, !axis, level);
    const double *is_open = ocean->is_open + axis * grid->volume;
    const double turning = axis == X ? CORIOLIS : -CORIOLIS;
    double *next = level_of(ocean, ocean->next, axis, level);
    const struct box starts = grid_line_starts(grid, X);
    FOR_EACH_IN_BOX (start, grid, starts) {
        for (long i = start.index; i < start.index + grid->size[X]; i++) {
            const double across =
                (other[i] + other[i - ahead] + other[i + aside] + other[i + aside - ahead]) / 4;
            const double advection = (own[i] * (own[i + ahead] - own[i - ahead]) +
                                      across * (own[i + aside] - own[i - aside])) /
                                     2;
            const double friction =
                own[i + ahead] + own[i - ahead] + own[i + aside] + own[i - aside] - 4 * own[i];
            const double push = ocean->pressure[i - ahead] - ocean->pressure[i];
            next[i] = is_open[i] *
                      (own[i] + TIME_STEP * (turning * across + (push - advection) * (1 / SPACING) +
                                             friction * (VISCOSITY / (SPACING * SPACING))));
        }
    }
}

void ocean_accelerate(struct ocean *ocean)
{
    for (long i = 0; i < ocean->grid.volume; i++)
        ocean->pressure[i] = 0;
    for (int level = 0; level < ocean->levels; level++) {
        descend(ocean, level);
        accelerate_level(ocean, X, level);
        accelerate_level(ocean, Y, level);
        descend(ocean, level);
    }
    swap(&ocean->velocity, &ocean->next);
    for (int axis = X; axis <= Y; axis++)
        mix_vertically(ocean, level_of(ocean, ocean->velocity, axis, 0));
}

static inline double upwind(double speed, double behind, double ahead)
{
    return speed * (speed > 0 ? behind : ahead);
}

/* `rising` holds the flow through the level's floor, and is left with that through its ceiling. */
static void carry_level(struct ocean *ocean, int level, double *rising)
{
    const struct grid *grid = &ocean->grid;
    const double *east = level_of(ocean, ocean->velocity, X, level),
                 *north = level_of(ocean, ocean->velocity, Y, level);
    const double thickness = DEPTH / ocean->levels, aspect = thickness / SPACING;
    const long row = grid->stride[Y];
    const long above = level > 0 ? -grid->volume : 0,
               below = level < ocean->levels - 1 ? grid->volume : 0;
    FOR_EACH_CELL (cell, grid) {
        const long i = cell.index;
        const double floor = rising[i];
        rising[i] += aspect * (east[i] - east[i + 1] + north[i] - north[i + row]);
        const double ceiling = level > 0 ? rising[i] : 0;
        const double before = level > 0 ? thickness : thickness + ocean->old_surface[i];
        const double after = level > 0 ? thickness : thickness + ocean->surface[i];
        for (int tracer = 0; tracer < TRACERS; tracer++) {
            const double *here = level_of(ocean, ocean->tracers, tracer, level) + i;
            const double sideways =
                upwind(east[i], here[-1], *here) - upwind(east[i + 1], *here, here[1]) +
                upwind(north[i], here[-row], *here) - upwind(north[i + row], *here, here[row]);
            const double gain = aspect * sideways + upwind(floor, here[below], *here) -
                                upwind(ceiling, *here, here[above]);
            level_of(ocean, ocean->next, tracer, level)[i] =
                (*here * before + TIME_STEP * gain) / after;
        }
    }
}

/* The top level swells with the surface. */
void ocean_carry_tracers(struct ocean *ocean)
{
    halo_exchange(&ocean->deep_halo, ocean->velocity);
    double *rising = ocean->pressure;
    for (long i = 0; i < ocean->grid.volume; i++)
        rising[i] = 0;
    for (int level = ocean->levels - 1; level >= 0; level--)
        carry_level(ocean, level, rising);
    swap(&ocean->tracers, &ocean->next);
    halo_exchange(&ocean->deep_halo, ocean->tracers);
}
