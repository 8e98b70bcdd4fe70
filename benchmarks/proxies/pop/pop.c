/* After POP: an ocean with islands, stirred by its own uneven heat. */
#include "node_sum.h"
#include "ocean.h"
#include "shared/dump.h"
#include "shared/numbers.h"
#include "shared/timeline.h"
#include "trials.h"

#define SECONDS_A_YEAR (365 * SECONDS_A_DAY)
#define SECONDS_A_DAY  86400.0
#define SALT           35.0

enum {
    BAROCLINIC,
    BAROTROPIC,
    OUTPUT
};
static const char *const phases[] = {"baroclinic", "barotropic", "output", NULL};

static long edge, levels;
static int is_fused, is_by_node, output = DUMP_NOWHERE;

static const struct benchmark about = {
    .name = "pop",
    .format = PROXY_FORMAT,
    .summary =
        "A proxy for POP: an ocean's levels by stencils, and its surface by conjugate gradients.",
    .settings =
        (const struct setting[]){
            {"edge", &edge, 8, GRID_MAX_EDGE, "columns along a block"},
            {"levels", &levels, 2, MAX_LEVELS, "levels in a column"},
            CG_SETTING,
            PROXY_SETTINGS,
            {0},
        },
    .selections =
        (const struct selection[]){
            PROXY_SELECTIONS,
            {"solver", &is_fused, "cg|chronopoulos-gear", "two sums an iteration, or one"},
            {"allreduce", &is_by_node, "all|by-node",
             "among all ranks, or through each node's first"},
            DUMP_SELECTION(output),
            TIMELINE_SELECTION,
            {0},
        },
};

static struct node_sum node_sum;

struct pop {
    struct ocean ocean;
    struct dump dump;
};

static void sum_by_node(void *unused __attribute__((unused)), double *values, int count)
{
    node_sum_run(&node_sum, values, count);
}

static void advance(struct ocean *ocean)
{
    proxy_enter(BAROCLINIC);
    ocean_accelerate(ocean);
    proxy_enter(BAROTROPIC);
    ocean_solve_surface(ocean);
    proxy_enter(BAROCLINIC);
    ocean_carry_tracers(ocean);
}

static void step(void *state)
{
    struct pop *pop = state;
    advance(&pop->ocean);
    proxy_enter(OUTPUT);
    dump_write(&pop->dump, pop->ocean.tracers);
}

/* The salt is even, and must stay so. */
static void set_basin(struct ocean *ocean)
{
    const struct grid *grid = &ocean->grid;
    FOR_EACH_CELL (cell, grid) {
        const double x = grid_position_in_block(grid, &cell, X),
                     y = grid_position_in_block(grid, &cell, Y);
        const double warmth =
            10 + 4 * cos(TURN * grid_position(grid, &cell, Y)) + 2 * sin(TURN * x) * cos(TURN * y);
        ocean->is_wet[cell.index] = square(x - 0.4) + square(y - 0.55) > square(0.2);
        ocean->surface[cell.index] = 0;
        for (int level = 0; level < levels; level++) {
            level_of(ocean, ocean->velocity, X, level)[cell.index] =
                level_of(ocean, ocean->velocity, Y, level)[cell.index] = 0;
            level_of(ocean, ocean->tracers, TEMPERATURE, level)[cell.index] =
                warmth * exp(-4 * (level + 0.5) / levels);
            level_of(ocean, ocean->tracers, SALINITY, level)[cell.index] = SALT;
        }
    }
    ocean_begin(ocean);
}

static double heat_of(const struct ocean *ocean)
{
    double heat = 0;
    for (int level = 0; level < levels; level++)
        heat += grid_total(&ocean->grid, ocean->tracers, level) * DEPTH / levels;
    FOR_EACH_CELL (cell, &ocean->grid)
        heat += ocean->tracers[cell.index] * ocean->surface[cell.index];
    return heat;
}

static void judge(struct ocean *ocean, double heat)
{
    double unevenness = 0;
    for (int level = 0; level < levels; level++)
        FOR_EACH_CELL (cell, &ocean->grid)
            unevenness +=
                fabs(level_of(ocean, ocean->tracers, SALINITY, level)[cell.index] / SALT - 1);
    verify_conserved("heat", heat, heat_of(ocean), heat);
    verify("even-salt", sum_of_ranks(unevenness) / (grid_cells(&ocean->grid) * levels),
           CG_TOLERANCE);
    cg_verify(&ocean->cg, "residual", ocean->right_side, ocean->surface);
    print_answer("surface", grid_fingerprint(&ocean->grid, ocean->surface, 0));
    print_answer("warmth", grid_fingerprint(&ocean->grid, ocean->tracers, 0));
    print_answer("current", grid_fingerprint(&ocean->grid, ocean->velocity, 0));
}

static struct signature signature_of(const struct ocean *ocean)
{
    const int calls = is_by_node ? node_sum_collectives(&node_sum) : 1;
    struct signature signature = {.collectives = (double)ocean->cg.sums * calls / proxy.steps,
                                  .message_bytes = (is_fused ? 2 : 1) * sizeof(double)};
    halo_declare(&ocean->deep_halo, 2, &signature);
    halo_declare(&ocean->pair_halo, 1, &signature);
    halo_declare(&ocean->flat_halo, 1 + (double)ocean->cg.products / proxy.steps, &signature);
    return signature;
}

int main(int argc, char **argv)
{
    proxy_start(&about, phases, argc, argv);
    proxy_default(&edge, 8, 40, 100);
    proxy_default(&levels, 3, 40, 40);
    proxy_default(&proxy.steps, 2, 2, 50);
    struct pop pop = {0};
    struct ocean *ocean = &pop.ocean;
    ocean->grid = grid_create((struct grid_plan){2, {edge, edge, 1}, 1, true});
    ocean->levels = (int)levels;
    ocean->cg = (struct cg){.is_fused = is_fused, .sum = is_by_node ? sum_by_node : NULL};
    ocean_prepare(ocean);
    pop.dump = dump_create(output, &ocean->grid, ocean->levels);
    if (is_by_node)
        node_sum = node_sum_create();
    benchmark_print_header();
    run_trials(ocean);

    set_basin(ocean);
    const double heat = heat_of(ocean);
    ocean->cg.sums = ocean->cg.products = 0;
    proxy_time(step, &pop);
    const struct signature signature = signature_of(ocean);
    judge(ocean, heat);
    dump_verify(&pop.dump, ocean->tracers);
    proxy_print_rate("",
                     TIME_STEP * proxy.steps / SECONDS_A_YEAR / (proxy_seconds() / SECONDS_A_DAY),
                     "years/day");
    if (is_by_node)
        node_sum_destroy(&node_sum);
    return proxy_finish(signature);
}
