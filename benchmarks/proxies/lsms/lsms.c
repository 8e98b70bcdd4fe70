/*
 * After LSMS: electrons that scatter among the atoms of a cubic alloy. Each atom sees only its own
 * zone of neighbours, whose matrix 1 - t G it inverts. A step is one round towards
 * self-consistency.
 */
#include "lu.h"
#include "shared/halo.h"
#include "shared/numbers.h"

#define ZONE_ATOMS   19 /* itself, and its first and second neighbours */
#define MAX_ORBITALS 36
#define MIXING       0.2
#define BORN_TERMS   40
#define STRENGTH     0.1 /* the most that an atom scatters; weak enough for Born's series */

enum {
    MATRICES,
    FACTORING,
    EXCHANGE
};
static const char *const phases[] = {"matrices", "factoring", "exchange", NULL};

static long edge, orbitals, energies;

static const struct benchmark about = {
    .name = "lsms",
    .format = PROXY_FORMAT,
    .summary = "A proxy for LSMS: a dense complex LU for each atom and energy.",
    .settings =
        (const struct setting[]){
            {"edge", &edge, 2, KIBI, "atoms along a block"},
            {"orbitals", &orbitals, 1, MAX_ORBITALS,
             "of an atom; a matrix has 19 times as many rows"},
            {"energies", &energies, 1, KIBI, "points on the contour of energy"},
            PROXY_SETTINGS,
            {0},
        },
    .selections = (const struct selection[]){PROXY_SELECTIONS, {0}},
};

struct lsms {
    struct grid grid;
    struct halo halo;
    int zone[ZONE_ATOMS][AXES]; /* offsets, the atom's own first */
    int order;
    double *potential, *charge;
    double *scattering; /* t of each orbital: the real parts, and then the imaginary */
    double complex *propagator, *matrix;
    double asymmetry;
};

static void create(struct lsms *lsms)
{
    lsms->grid = grid_create((struct grid_plan){AXES, {edge, edge, edge}, 1, true});
    lsms->halo = halo_create(&lsms->grid, 2 * (int)orbitals, true);
    for (int place = 0, count = 1; place < 27; place++) {
        const int x = place % 3 - 1, y = place / 3 % 3 - 1, z = place / 9 - 1;
        if (x * x + y * y + z * z == 1 || x * x + y * y + z * z == 2) {
            lsms->zone[count][X] = x;
            lsms->zone[count][Y] = y;
            lsms->zone[count++][Z] = z;
        }
    }
    lsms->order = ZONE_ATOMS * (int)orbitals;
    lsms->potential = grid_field(&lsms->grid, 1);
    lsms->charge = grid_field(&lsms->grid, 1);
    lsms->scattering = grid_field(&lsms->grid, 2 * (int)orbitals);
    lsms->propagator = NEW(double complex, lsms->order * lsms->order);
    lsms->matrix = NEW(double complex, lsms->order *(lsms->order + orbitals));
}

/* The energies lie on half a circle above the real axis. */
static double complex momentum_at(int energy)
{
    return csqrt(2 + 1.5 * cexp(I * M_PI * (energy + 0.5) / energies));
}

static double first_potential(const struct grid *grid, const struct cell *atom)
{
    return random_of(grid_identity(grid, atom), 0);
}

/* Each orbital has one resonance, which the potential moves. */
static double complex scattering_of(double potential, int orbital, double complex momentum)
{
    return STRENGTH / (momentum * momentum - potential - 0.3 * orbital + I);
}

/* A spherical wave, which mixes the orbitals. The matrix is symmetric. */
static void find_propagator(struct lsms *lsms, double complex momentum)
{
    for (int pair = 0; pair < ZONE_ATOMS * ZONE_ATOMS; pair++) {
        const int to = pair / ZONE_ATOMS, from = pair % ZONE_ATOMS;
        double distance = 0;
        for (int axis = X; axis < AXES; axis++)
            distance += square(lsms->zone[to][axis] - lsms->zone[from][axis]);
        distance = sqrt(distance);
        const double complex wave =
            to == from ? 0 : -cexp(I * momentum * distance) / (distance * sqrt(orbitals));
        for (int row = 0; row < orbitals; row++)
            for (int column = 0; column < orbitals; column++)
                lsms->propagator[(to * orbitals + row) * lsms->order + from * orbitals + column] =
                    wave / (1 + square(row - column) * distance);
    }
}

static struct cell member_of(const struct lsms *lsms, struct cell atom, int member)
{
    for (int axis = X; axis < AXES; axis++)
        atom.at[axis] += lsms->zone[member][axis];
    atom.index = grid_index(&lsms->grid, atom.at);
    return atom;
}

static void share_scattering(struct lsms *lsms, double complex momentum)
{
    const long next = lsms->grid.volume;
    FOR_EACH_CELL (atom, &lsms->grid) {
        for (int orbital = 0; orbital < orbitals; orbital++) {
            const double complex own =
                scattering_of(lsms->potential[atom.index], orbital, momentum);
            lsms->scattering[orbital * next + atom.index] = creal(own);
            lsms->scattering[(orbitals + orbital) * next + atom.index] = cimag(own);
        }
    }
    proxy_enter(EXCHANGE);
    halo_exchange(&lsms->halo, lsms->scattering);
}

/* Solves (1 - t G) tau = t for the columns of the atom's own orbitals. */
static void solve_atom(struct lsms *lsms, const struct cell *atom)
{
    proxy_enter(MATRICES);
    const int order = lsms->order;
    for (int row = 0; row < order; row++) {
        const double *parts = lsms->scattering + row % orbitals * lsms->grid.volume +
                              member_of(lsms, *atom, row / (int)orbitals).index;
        const double complex scattering = CMPLX(parts[0], parts[orbitals * lsms->grid.volume]);
        double complex *entries = lsms->matrix + row * (order + orbitals);
        for (int column = 0; column < order; column++)
            entries[column] = -times(scattering, lsms->propagator[row * order + column]);
        entries[row] += 1;
        for (int column = 0; column < orbitals; column++)
            entries[order + column] = row == column ? scattering : 0;
    }
    proxy_enter(FACTORING);
    lu_solve(lsms->matrix, order, (int)orbitals);
    proxy_enter(MATRICES);
}

static double complex tau(const struct lsms *lsms, int row, int column)
{
    return lsms->matrix[row * (lsms->order + orbitals) + lsms->order + column];
}

/* An atom's potential moves against its excess of charge over the mean. */
static void step(void *state)
{
    struct lsms *lsms = state;
    FOR_EACH_CELL (atom, &lsms->grid)
        lsms->charge[atom.index] = 0;
    for (int energy = 0; energy < energies; energy++) {
        proxy_enter(MATRICES);
        find_propagator(lsms, momentum_at(energy));
        share_scattering(lsms, momentum_at(energy));
        FOR_EACH_CELL (atom, &lsms->grid) {
            solve_atom(lsms, &atom);
            for (int row = 0; row < orbitals; row++) {
                lsms->charge[atom.index] -=
                    cimag(tau(lsms, row, row)) / (STRENGTH * orbitals * energies);
                for (int column = 0; column < row; column++)
                    lsms->asymmetry += cabs(tau(lsms, row, column) - tau(lsms, column, row));
            }
        }
    }
    proxy_enter(EXCHANGE);
    const double mean =
        sum_of_ranks(grid_total(&lsms->grid, lsms->charge, 0)) / grid_cells(&lsms->grid);
    FOR_EACH_CELL (atom, &lsms->grid)
        lsms->potential[atom.index] -= MIXING * (lsms->charge[atom.index] - mean);
}

/* Sums the paths of up to BORN_TERMS scatterings from the first orbital, with no message or LU. */
static void sum_paths(const struct lsms *lsms, const struct cell *atom, double complex momentum,
                      double complex *sum)
{
    double complex scattering[ZONE_ATOMS * MAX_ORBITALS], next[ZONE_ATOMS * MAX_ORBITALS];
    for (int row = 0; row < lsms->order; row++) {
        const struct cell member = member_of(lsms, *atom, row / (int)orbitals);
        scattering[row] =
            scattering_of(first_potential(&lsms->grid, &member), row % (int)orbitals, momentum);
        sum[row] = 0;
    }
    for (int term = 0; term < BORN_TERMS; term++) {
        for (int row = 0; row < lsms->order; row++) {
            double complex arriving = row == 0;
            for (int column = 0; column < lsms->order; column++)
                arriving += times(lsms->propagator[row * lsms->order + column], sum[column]);
            next[row] = times(scattering[row], arriving);
        }
        for (int row = 0; row < lsms->order; row++)
            sum[row] = next[row];
    }
}

/* The rank's first atom and its last have ghosts on every side between them. */
static void run_trial(struct lsms *lsms)
{
    const double complex momentum = momentum_at(0);
    find_propagator(lsms, momentum);
    share_scattering(lsms, momentum);
    double error = 0;
    for (int is_last = 0; is_last <= 1; is_last++) {
        struct cell atom = {0};
        double complex paths[ZONE_ATOMS * MAX_ORBITALS] = {0};
        for (int axis = X; axis < AXES; axis++)
            atom.at[axis] = is_last * (lsms->grid.size[axis] - 1);
        solve_atom(lsms, &atom);
        sum_paths(lsms, &atom, momentum, paths);
        for (int row = 0; row < lsms->order; row++)
            error += cabs(tau(lsms, row, 0) - paths[row]) / cabs(paths[0]);
    }
    verify("born-series", error, ROUNDING);
}

int main(int argc, char **argv)
{
    proxy_start(&about, phases, argc, argv);
    proxy_default(&edge, 2, 2, 2);
    proxy_default(&orbitals, 2, 4, 16);
    proxy_default(&energies, 1, 2, 16);
    proxy_default(&proxy.steps, 2, 1, 5);
    struct lsms lsms = {0};
    create(&lsms);
    FOR_EACH_CELL (atom, &lsms.grid)
        lsms.potential[atom.index] = first_potential(&lsms.grid, &atom);
    benchmark_print_header();
    run_trial(&lsms);

    const double before = grid_total(&lsms.grid, lsms.potential, 0);
    proxy_time(step, &lsms);
    const double solves = grid_cells(&lsms.grid) * energies * proxy.steps;
    verify("reciprocity", sum_of_ranks(lsms.asymmetry) / (solves * STRENGTH), ROUNDING);
    verify_conserved("neutrality", before, grid_total(&lsms.grid, lsms.potential, 0), before);
    print_answer("charge", grid_fingerprint(&lsms.grid, lsms.charge, 0));
    proxy_print_rate("", 1e-9 * solves * lu_flops(lsms.order, (int)orbitals) / proxy_seconds(),
                     "GFLOP/s");

    struct signature signature = {.collectives = 1, .message_bytes = sizeof(double)};
    halo_declare(&lsms.halo, energies, &signature);
    return proxy_finish(signature);
}
