/* After SAGE: a blast on a mesh that is refined cell by cell, with heat conducted by an implicit
 * solve. */
#include "fluid.h"

#define TRIAL_TIME_STEP 0.05
#define TRIAL_SWING     0.1

static const char *const phases[] = {"hydro", "conduction", "refinement", "gather-scatter", NULL};

static long edge;

static const struct benchmark about = {
    .name = "sage",
    .format = PROXY_FORMAT,
    .summary = "A proxy for SAGE: gas dynamics and conduction on an adaptive mesh.",
    .settings =
        (const struct setting[]){
            {"edge", &edge, 8, GRID_MAX_EDGE, "coarse cells along a block"},
            PROXY_SETTINGS,
            {0},
        },
    .selections = (const struct selection[]){PROXY_SELECTIONS, {0}},
};

struct sage {
    struct fluid fluid;
    double cell_cycles;
};

/* One of the mesh's cells, and its centre as a share of the problem's length and of its block's. */
struct site {
    int cell;
    double position[AXES], in_block[AXES];
    long identity;
};

typedef void visitor(struct fluid *fluid, const struct site *site, void *context);

static void visit(struct fluid *fluid, visitor *action, void *context)
{
    const struct mesh *mesh = &fluid->mesh;
    FOR_EACH_CELL (coarse, &mesh->grid) {
        for (int part = 0; part < mesh_parts(mesh, coarse.index); part++) {
            struct site site = {.cell = mesh->first[coarse.index] + part,
                                .identity = grid_identity(&mesh->grid, &coarse) * CHILDREN + part};
            for (int axis = X; axis < AXES; axis++) {
                const double offset = mesh_offset(mesh, coarse.index, part, axis);
                site.position[axis] =
                    grid_position(&mesh->grid, &coarse, axis) + offset / mesh->grid.whole[axis];
                site.in_block[axis] =
                    grid_position_in_block(&mesh->grid, &coarse, axis) + offset / edge;
            }
            action(fluid, &site, context);
        }
    }
}

static void step(void *state)
{
    struct sage *sage = state;
    fluid_refine(&sage->fluid);
    fluid_conduct(&sage->fluid, fluid_move(&sage->fluid, INFINITY));
    sage->cell_cycles += sage->fluid.mesh.cells;
}

static void set_wave(struct fluid *fluid, const struct site *site,
                     void *unused __attribute__((unused)))
{
    gas_store(gas_wave(fluid->mesh.grid.whole, site->position, 0), fluid_cell(fluid, site->cell),
              1);
}

static void note_wave(struct fluid *fluid, const struct site *site, void *trial)
{
    const int *whole = fluid->mesh.grid.whole;
    gas_wave_note(trial, gas_wave(whole, site->position, 0),
                  gas_load(fluid_cell(fluid, site->cell), 1),
                  gas_wave(whole, site->position, TRIAL_TIME_STEP));
}

static double ripple(const struct site *site)
{
    return TRIAL_SWING * sin(TURN * (site->position[X] + site->position[Y] + site->position[Z]));
}

static void set_ripple(struct fluid *fluid, const struct site *site,
                       void *unused __attribute__((unused)))
{
    const struct gas gas = {.density = 1, .pressure = (GAS_GAMMA - 1) * (1 + ripple(site))};
    gas_store(gas, fluid_cell(fluid, site->cell), 1);
}

/* The time in which conduction, by one backward step, halves the ripple. */
static double halving_time(const int whole[AXES])
{
    return 1 / (CONDUCTIVITY *
                (square(TURN / whole[X]) + square(TURN / whole[Y]) + square(TURN / whole[Z])));
}

static void note_ripple(struct fluid *fluid, const struct site *site, void *trial)
{
    trial_add(trial, 1 + ripple(site), fluid_cell(fluid, site->cell)[ENERGY], 1 + ripple(site) / 2);
}

/* On a mesh with a split slab in each block. Only the rates count, as the scheme is of the first
 * order. */
static void run_trials(struct fluid *fluid)
{
    const struct grid *grid = &fluid->mesh.grid;
    const double coarseness = gas_wave_coarseness(grid->whole);
    FOR_EACH_CELL (cell, grid)
        fluid->mesh.is_split[cell.index] = grid_position_in_block(grid, &cell, Y) < 0.125;
    mesh_build(&fluid->mesh);

    struct trial sound = {0}, conduction = {0};
    visit(fluid, set_wave, NULL);
    fluid_move(fluid, TRIAL_TIME_STEP);
    visit(fluid, note_wave, &sound);
    trial_verify_rate(&sound, "wave-speed", 0.3 * coarseness);

    visit(fluid, set_ripple, NULL);
    fluid_conduct(fluid, halving_time(grid->whole));
    visit(fluid, note_ripple, &conduction);
    trial_verify_rate(&conduction, "conduction", 0.1 * coarseness);
}

static void set_blast(struct fluid *fluid, const struct site *site,
                      void *unused __attribute__((unused)))
{
    gas_store(gas_blast(site->in_block), fluid_cell(fluid, site->cell), 1);
}

static void add_up(struct fluid *fluid, const struct site *site, void *totals)
{
    for (int variable = 0; variable < GAS_VARIABLES; variable++)
        ((double *)totals)[variable] +=
            fluid->mesh.volume[site->cell] * fluid_cell(fluid, site->cell)[variable];
}

static void add_fingerprint(struct fluid *fluid, const struct site *site, void *total)
{
    *(double *)total += random_of(site->identity, ENERGY) * fluid->mesh.volume[site->cell] *
                        square(fluid_cell(fluid, site->cell)[ENERGY]);
}

int main(int argc, char **argv)
{
    proxy_start(&about, phases, argc, argv);
    proxy_default(&edge, 8, 18, 40);
    proxy_default(&proxy.steps, 2, 2, 30);
    struct sage sage = {0};
    struct fluid *fluid = &sage.fluid;
    fluid_prepare(fluid, (int)edge);
    benchmark_print_header();
    run_trials(fluid);

    double before[GAS_VARIABLES] = {0}, after[GAS_VARIABLES] = {0}, fingerprint = 0;
    visit(fluid, set_blast, NULL);
    visit(fluid, add_up, before);
    fluid->traffic = (struct signature){0};
    fluid->cg.sums = 0;
    proxy_time(step, &sage);
    struct signature signature = fluid->traffic;
    signature.sends /= proxy.steps;
    signature.collectives = 1 + (double)fluid->cg.sums / proxy.steps;
    signature_note_message(&signature, sizeof(double));

    visit(fluid, add_up, after);
    visit(fluid, add_fingerprint, &fingerprint);
    gas_verify_conserved(before, after);
    cg_verify(&fluid->cg, "residual", fluid->heat, fluid->temperature);
    print_answer("energy", fingerprint / grid_cells(&fluid->mesh.grid));
    print_answer("cells", fluid->mesh.cells);
    proxy_print_rate("", sum_of_ranks(sage.cell_cycles) / world_size / proxy_seconds(),
                     "cell-cycles/s/rank");
    return proxy_finish(signature);
}
