#include "fluid.h"

#include <string.h>

#define COURANT    0.3
#define FINE_WIDTH 0.5

/* Of the jump in pressure or density across a coarse cell, as a share of the lesser value. */
#define SPLIT_ABOVE 0.4

static void exchange(struct fluid *fluid, double *data, int words)
{
    const int phase = proxy_enter(GATHER_SCATTER);
    links_exchange(&fluid->mesh.links, data, words);
    links_declare(&fluid->mesh.links, words, 1, &fluid->traffic);
    proxy_enter(phase);
}

/* The matrix of one backward step of Euler's, times each cell's volume, which makes it symmetric.
 */
static void apply(void *context, double *temperature, double *result)
{
    struct fluid *fluid = context;
    const struct mesh *mesh = &fluid->mesh;
    exchange(fluid, temperature, 1);
    for (int cell = 0; cell < mesh->cells; cell++)
        result[cell] = mesh->volume[cell] * fluid_cell(fluid, cell)[DENSITY] * temperature[cell];
    for (int each = 0; each < mesh->face_count; each++) {
        const struct face *face = &mesh->faces[each];
        const double flow =
            fluid->conductance[each] * (temperature[face->low] - temperature[face->high]);
        result[face->low] += flow;
        result[face->high] -= flow;
    }
    for (int ghost = mesh->cells; ghost < mesh->cells_and_ghosts; ghost++)
        result[ghost] = 0;
}

void fluid_prepare(struct fluid *fluid, int edge)
{
    mesh_prepare(&fluid->mesh, edge, GAS_VARIABLES);
    const long capacity = fluid->mesh.capacity;
    fluid->gas = NEW(double, capacity *GAS_VARIABLES);
    fluid->spare = NEW(double, capacity *GAS_VARIABLES);
    fluid->states = NEW(struct gas, capacity);
    fluid->roughness = NEW(double, capacity);
    fluid->temperature = NEW(double, capacity);
    fluid->heat = NEW(double, capacity);
    fluid->conductance = NEW(double, capacity *AXES);
    fluid->cg = (struct cg){.length = capacity, .apply = apply, .context = fluid};
    cg_prepare(&fluid->cg);
}

/* Of a split ghost only the children on the face have data. The others are never read. */
static void find_states(struct fluid *fluid)
{
    exchange(fluid, fluid->gas, GAS_VARIABLES);
    const struct mesh *mesh = &fluid->mesh;
    for (int cell = 0; cell < mesh->cells; cell++)
        fluid->states[cell] = gas_load(fluid_cell(fluid, cell), 1);
    for (const struct link *link = mesh->links.each; link < mesh->links.each + mesh->links.count;
         link++)
        for (int each = 0; each < link->received.count; each++)
            fluid->states[link->received.items[each]] =
                gas_load(fluid_cell(fluid, link->received.items[each]), 1);
}

static inline void add_side(const struct fluid *fluid, int cell, int axis, double wave,
                            double *flux)
{
    const struct gas *state = &fluid->states[cell];
    const double *conserved = fluid_cell(fluid, cell);
    for (int variable = 0; variable < GAS_VARIABLES; variable++)
        flux[variable] += conserved[variable] * (state->velocity[axis] + wave);
    flux[MOMENTUM + axis] += state->pressure;
    flux[ENERGY] += state->pressure * state->velocity[axis];
}

/* Godunov's method of the first order, with Rusanov's flux. */
double fluid_move(struct fluid *fluid, double longest)
{
    proxy_enter(HYDRO);
    const struct mesh *mesh = &fluid->mesh;
    find_states(fluid);
    double fastest = 0;
    for (int cell = 0; cell < mesh->cells; cell++)
        fastest = greater(fastest, gas_signal_speed(fluid->states[cell]));
    fastest = largest_of_ranks(fastest);
    const double time_step = lesser(longest, COURANT * FINE_WIDTH / fastest);

    double *gain = memset(fluid->spare, 0, sizeof *gain * mesh->cells_and_ghosts * GAS_VARIABLES);
    for (const struct face *face = mesh->faces; face < mesh->faces + mesh->face_count; face++) {
        const double wave = greater(gas_signal_speed(fluid->states[face->low]),
                                    gas_signal_speed(fluid->states[face->high]));
        double flux[GAS_VARIABLES] = {0};
        add_side(fluid, face->low, face->axis, wave, flux);
        add_side(fluid, face->high, face->axis, -wave, flux);
        for (int variable = 0; variable < GAS_VARIABLES; variable++) {
            gain[face->low * GAS_VARIABLES + variable] -= flux[variable] * face->area / 2;
            gain[face->high * GAS_VARIABLES + variable] += flux[variable] * face->area / 2;
        }
    }
    for (int cell = 0; cell < mesh->cells; cell++)
        for (int variable = 0; variable < GAS_VARIABLES; variable++)
            fluid_cell(fluid, cell)[variable] +=
                time_step / mesh->volume[cell] * gain[cell * GAS_VARIABLES + variable];
    return time_step;
}

static void set_up_conduction(struct fluid *fluid, double time_step)
{
    const struct mesh *mesh = &fluid->mesh;
    double *diagonal = fluid->cg.inverse_diagonal;
    for (int cell = 0; cell < mesh->cells; cell++) {
        const struct gas gas = gas_load(fluid_cell(fluid, cell), 1);
        diagonal[cell] = mesh->volume[cell] * gas.density;
        fluid->temperature[cell] = gas.pressure / ((GAS_GAMMA - 1) * gas.density);
        fluid->heat[cell] = diagonal[cell] * fluid->temperature[cell];
    }
    for (int ghost = mesh->cells; ghost < mesh->cells_and_ghosts; ghost++)
        diagonal[ghost] = fluid->heat[ghost] = 0;
    for (int each = 0; each < mesh->face_count; each++) {
        const struct face *face = &mesh->faces[each];
        fluid->conductance[each] = time_step * CONDUCTIVITY * face->area / face->distance;
        diagonal[face->low] += fluid->conductance[each];
        diagonal[face->high] += fluid->conductance[each];
    }
    for (int cell = 0; cell < mesh->cells; cell++)
        diagonal[cell] = 1 / diagonal[cell];
    fluid->cg.length = mesh->cells_and_ghosts;
}

/* The energy changes by the faces' flows, so that what the solver leaves over does not break its
 * balance. */
void fluid_conduct(struct fluid *fluid, double time_step)
{
    proxy_enter(CONDUCTION);
    const struct mesh *mesh = &fluid->mesh;
    set_up_conduction(fluid, time_step);
    cg_solve(&fluid->cg, fluid->heat, fluid->temperature);
    exchange(fluid, fluid->temperature, 1);
    for (int each = 0; each < mesh->face_count; each++) {
        const struct face *face = &mesh->faces[each];
        const double flow = fluid->conductance[each] *
                            (fluid->temperature[face->low] - fluid->temperature[face->high]);
        fluid_cell(fluid, face->low)[ENERGY] -= flow / mesh->volume[face->low];
        fluid_cell(fluid, face->high)[ENERGY] += flow / mesh->volume[face->high];
    }
}

static double jump(double first, double second)
{
    return fabs(first - second) / lesser(first, second);
}

static void find_roughness(struct fluid *fluid)
{
    const struct mesh *mesh = &fluid->mesh;
    find_states(fluid);
    memset(fluid->roughness, 0, mesh->cells_and_ghosts * sizeof *fluid->roughness);
    for (const struct face *face = mesh->faces; face < mesh->faces + mesh->face_count; face++) {
        const struct gas *low = &fluid->states[face->low], *high = &fluid->states[face->high];
        const double slope =
            greater(jump(low->pressure, high->pressure), jump(low->density, high->density)) /
            face->distance;
        fluid->roughness[face->low] = greater(fluid->roughness[face->low], slope);
        fluid->roughness[face->high] = greater(fluid->roughness[face->high], slope);
    }
}

/* Appends a coarse cell's gas to the next mesh's. Children take their parent's state, and it their
 * mean. */
static double *carry_over(const double *old, int old_parts, int parts, double *next)
{
    if (parts == old_parts)
        return mempcpy(next, old, sizeof *old * parts * GAS_VARIABLES);
    double mean[GAS_VARIABLES] = {0};
    for (int word = 0; word < old_parts * GAS_VARIABLES; word++)
        mean[word % GAS_VARIABLES] += old[word] / old_parts;
    for (int part = 0; part < parts; part++)
        next = mempcpy(next, mean, sizeof mean);
    return next;
}

void fluid_refine(struct fluid *fluid)
{
    proxy_enter(REFINEMENT);
    struct mesh *mesh = &fluid->mesh;
    find_roughness(fluid);
    double *next = fluid->spare;
    FOR_EACH_CELL (cell, &mesh->grid) {
        const int first = mesh->first[cell.index], old_parts = mesh_parts(mesh, cell.index);
        double roughest = 0;
        for (int part = 0; part < old_parts; part++)
            roughest = greater(roughest, fluid->roughness[first + part]);
        mesh->is_split[cell.index] = roughest > SPLIT_ABOVE;
        next = carry_over(fluid_cell(fluid, first), old_parts, mesh_parts(mesh, cell.index), next);
    }
    next = fluid->spare;
    fluid->spare = fluid->gas;
    fluid->gas = next;
    mesh_build(mesh);
    halo_declare(&mesh->halo, 1, &fluid->traffic);
}
