#include "flow.h"

/* The primitive variables, whose gradients drive diffusion. */
enum {
    VELOCITY,
    TEMPERATURE = VELOCITY + AXES,
    FRACTIONS
};

#define HEAT_CAPACITY (GAS_GAMMA / (GAS_GAMMA - 1))

/* Carpenter and Kennedy's (1994), which needs only two copies of the state. */
static const struct {
    double kept, weight;
} stages[FLOW_STAGES] = {
    {0, 1432997174477.0 / 9575080441755},
    {-567301805773.0 / 1357537059087, 5161836677717.0 / 13612068292357},
    {-2404267990393.0 / 2016746695238, 1720146321549.0 / 2090206949498},
    {-3550918686646.0 / 2091501179385, 3134564353537.0 / 4481467310338},
    {-1275806237668.0 / 842570457699, 2277821191437.0 / 14882151754819},
};

void flow_prepare(struct flow *flow, int edge, int species)
{
    flow->grid = grid_create((struct grid_plan){AXES, {edge, edge, edge}, FLOW_GHOSTS, true});
    const struct grid *grid = &flow->grid;
    flow->species = species;
    flow->variables = SPECIES + species;
    flow->primitive_halo = halo_create(grid, FRACTIONS + species, false);
    flow->flux_halo = halo_create(grid, flow->variables, false);
    flow->conserved = grid_field(grid, flow->variables);
    flow->change = grid_field(grid, flow->variables);
    flow->flux = grid_field(grid, flow->variables);
    flow->primitive = grid_field(grid, FRACTIONS + species);
    for (int axis = X; axis < AXES; axis++)
        flow->gradient[axis] = grid_field(grid, FRACTIONS + species);
}

static inline double derivative(const double *value, long stride)
{
    return 4.0 / 5 * (value[stride] - value[-stride]) -
           1.0 / 5 * (value[2 * stride] - value[-2 * stride]) +
           4.0 / 105 * (value[3 * stride] - value[-3 * stride]) -
           1.0 / 280 * (value[4 * stride] - value[-4 * stride]);
}

/* Sets each variable of `result` to its derivative in `field`, or else takes that away from it. */
static void differentiate(struct halo *halo, double *field, int axis, double *result,
                          bool subtracts)
{
    const struct grid *grid = halo->grid;
    proxy_enter(HALOS);
    halo_exchange_along(halo, field, axis);
    proxy_enter(DERIVATIVES);
    const struct box starts = grid_line_starts(grid, X);
    const long stride = grid->stride[axis];
    for (int variable = 0; variable < halo->variables; variable++) {
        FOR_EACH_IN_BOX (start, grid, starts) {
            const long first = variable * grid->volume + start.index, end = first + grid->size[X];
            if (subtracts)
                for (long i = first; i < end; i++)
                    result[i] -= derivative(field + i, stride);
            else
                for (long i = first; i < end; i++)
                    result[i] = derivative(field + i, stride);
        }
    }
    proxy_enter(POINTWISE);
}

static void find_primitives(struct flow *flow)
{
    const long next = flow->grid.volume;
    FOR_EACH_CELL (cell, &flow->grid) {
        const double *conserved = flow->conserved + cell.index;
        double *primitive = flow->primitive + cell.index;
        const struct gas gas = gas_load(conserved, next);
        const double volume = 1 / gas.density;
        for (int axis = X; axis < AXES; axis++)
            primitive[(VELOCITY + axis) * next] = gas.velocity[axis];
        primitive[TEMPERATURE * next] = gas.pressure * volume;
        for (int species = 0; species < flow->species; species++)
            primitive[(FRACTIONS + species) * next] =
                conserved[(SPECIES + species) * next] * volume;
    }
}

static void find_flux(struct flow *flow, long cell, int axis)
{
    const long next = flow->grid.volume;
    const double diffusivity = flow->chemistry.diffusivity;
    const double *conserved = flow->conserved + cell, *primitive = flow->primitive + cell;
    const double *along = flow->gradient[axis] + cell;
    double *flux = flow->flux + cell;
    const double speed = primitive[(VELOCITY + axis) * next];

    double expansion = 0;
    for (int each = X; each < AXES; each++)
        expansion += flow->gradient[each][(VELOCITY + each) * next + cell];
    const double pressure = conserved[DENSITY * next] * primitive[TEMPERATURE * next] +
                            2.0 / 3 * diffusivity * expansion;

    double energy_flux =
        conserved[ENERGY * next] * speed - diffusivity * HEAT_CAPACITY * along[TEMPERATURE * next];
    for (int each = X; each < AXES; each++) {
        const double strain =
            along[(VELOCITY + each) * next] + flow->gradient[each][(VELOCITY + axis) * next + cell];
        const double stress = (each == axis ? pressure : 0) - diffusivity * strain;
        flux[(MOMENTUM + each) * next] = conserved[(MOMENTUM + each) * next] * speed + stress;
        energy_flux += stress * primitive[(VELOCITY + each) * next];
    }
    flux[DENSITY * next] = conserved[(MOMENTUM + axis) * next];
    flux[ENERGY * next] = energy_flux;
    for (int species = 0; species < flow->species; species++)
        flux[(SPECIES + species) * next] = conserved[(SPECIES + species) * next] * speed -
                                           diffusivity * along[(FRACTIONS + species) * next];
}

/* Each reaction has a barrier of its own, lower than that of the one before. */
static void react(struct flow *flow, long cell)
{
    const long next = flow->grid.volume;
    const struct chemistry *chemistry = &flow->chemistry;
    const double barrier = chemistry->activation / flow->primitive[TEMPERATURE * next + cell];
    double *change = flow->change + cell;
    for (int species = 0; species < flow->species - 1; species++) {
        const double burnt = chemistry->rate * exp(-barrier / (species + 1)) *
                             flow->conserved[(SPECIES + species) * next + cell];
        change[(SPECIES + species) * next] -= burnt;
        change[(SPECIES + species + 1) * next] += burnt;
        change[ENERGY * next] += chemistry->heat * burnt;
    }
}

static void add_rates_of_change(struct flow *flow)
{
    find_primitives(flow);
    for (int axis = X; axis < AXES; axis++)
        differentiate(&flow->primitive_halo, flow->primitive, axis, flow->gradient[axis], false);
    for (int axis = X; axis < AXES; axis++) {
        FOR_EACH_CELL (cell, &flow->grid)
            find_flux(flow, cell.index, axis);
        differentiate(&flow->flux_halo, flow->flux, axis, flow->change, true);
    }
    FOR_EACH_CELL (cell, &flow->grid)
        react(flow, cell.index);
}

void flow_advance(struct flow *flow, double time_step)
{
    const struct grid *grid = &flow->grid;
    const struct box starts = grid_line_starts(grid, X);
    proxy_enter(POINTWISE);
    for (int stage = 0; stage < FLOW_STAGES; stage++) {
        add_rates_of_change(flow);
        const double weight = stages[stage].weight * time_step;
        const double kept = stages[(stage + 1) % FLOW_STAGES].kept;
        for (int variable = 0; variable < flow->variables; variable++) {
            FOR_EACH_IN_BOX (start, grid, starts) {
                const long first = variable * grid->volume + start.index;
                for (long i = first; i < first + grid->size[X]; i++) {
                    flow->conserved[i] += weight * flow->change[i];
                    flow->change[i] *= kept;
                }
            }
        }
    }
}

void flow_declare(const struct flow *flow, struct signature *signature)
{
    halo_declare(&flow->primitive_halo, FLOW_STAGES, signature);
    halo_declare(&flow->flux_halo, FLOW_STAGES, signature);
}
