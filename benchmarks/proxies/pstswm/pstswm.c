/* After PSTSWM: the shallow-water equations on a sphere, in levels that do not touch one another.
 */
#include "shared/numbers.h"
#include "shared/shallow.h"

#define MAX_LEVELS (4 * KIBI)

enum {
    BY_LATITUDES,
    BY_LEVELS
};
static const char *const phases[] = {SPHERE_PHASE_NAMES, NULL};

static long truncation, levels;
static int split = BY_LATITUDES;

static const struct benchmark about = {
    .name = "pstswm",
    .format = PROXY_FORMAT,
    .summary = "A proxy for PSTSWM: shallow water by the spectral transform method.",
    .settings =
        (const struct setting[]){
            {"truncation", &truncation, 5, MAX_TRUNCATION,
             "the highest wavenumber, such as 85 for T85"},
            {"levels", &levels, 1, MAX_LEVELS, "levels in a block"},
            PROXY_SETTINGS,
            {0},
        },
    .selections =
        (const struct selection[]){
            PROXY_SELECTIONS,
            {"split", &split, "latitudes|levels",
             "with transposes, or as copies that send nothing"},
            {0},
        },
};

static void step(void *shallow)
{
    shallow_begin_step(shallow);
    shallow_end_step(shallow);
}

/* Ranks beyond the number of latitudes form further groups, each with levels of its own. */
static int count_groups(long all_levels)
{
    const int latitudes = sphere_latitudes((int)truncation);
    const int groups = split == BY_LEVELS ? world_size : (world_size - 1) / latitudes + 1;
    if (groups > all_levels)
        benchmark_refuse("%d ranks need at least %d levels, and the problem has %ld", world_size,
                         groups, all_levels);
    if (all_levels / groups > MAX_LEVELS * (long)latitudes)
        benchmark_refuse("the problem is too large: it has %ld levels", all_levels);
    return groups;
}

int main(int argc, char **argv)
{
    proxy_start(&about, phases, argc, argv);
    proxy_default(&truncation, 5, 21, 85);
    proxy_default(&levels, 1, 18, 18);
    proxy_default(&proxy.steps, 4, 3, 72);
    const long all_levels = levels * proxy.blocks;
    const int groups = count_groups(all_levels),
              group = (int)((long)world_rank * groups / world_size);
    MPI_Comm comm;
    MPI_Comm_split(MPI_COMM_WORLD, group, world_rank, &comm);
    struct shallow shallow = {0};
    sphere_prepare(&shallow.sphere, comm, (int)truncation, share_size(all_levels, groups, group));
    benchmark_print_header();
    verify("round-trip", shallow_prepare(&shallow, share_start(all_levels, groups, group)),
           ROUNDING);

    const double mass = shallow_sum(&shallow).mass;
    proxy_time(step, &shallow);
    const struct shallow_sums sums = shallow_sum(&shallow);
    shallow_verify_flow(sums);
    verify_conserved("mass", mass, sums.mass, mass);
    print_answer("flow", sums.fingerprint / all_levels);
    proxy_print_rate("", shallow_days(&shallow) * all_levels / proxy_seconds(), "level-days/s");

    struct signature signature = {0};
    transpose_declare(&shallow.sphere.transposes[OUTWARD], 1, &signature);
    transpose_declare(&shallow.sphere.transposes[INWARD], 1, &signature);
    MPI_Comm_free(&comm);
    return proxy_finish(signature);
}
