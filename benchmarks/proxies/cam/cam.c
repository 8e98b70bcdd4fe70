/* After CAM: spectral dynamics on some of the ranks, and the physics of columns on any of them. */
#include <sys/param.h>

#include "column.h"
#include "remap.h"
#include "shared/numbers.h"
#include "shared/shallow.h"

#define SUN_DECLINATION 0.409 /* at a solstice, when half of the bands have most of the light */
#define DAYS_A_YEAR     365
#define SECONDS_A_DAY   86400

enum {
    PHYSICS = SPHERE_PHASES,
    REMAP
};
static const char *const phases[] = {SPHERE_PHASE_NAMES, "physics", "remap", NULL};

static long truncation, levels, dynamics_ranks, stride = 1;
static int is_balanced = true, is_point_to_point;

static const struct benchmark about = {
    .name = "cam",
    .format = PROXY_FORMAT,
    .summary = "A proxy for CAM: an atmosphere with spectral dynamics and column physics.",
    .settings =
        (const struct setting[]){
            {"truncation", &truncation, 5, MAX_TRUNCATION, "the highest wavenumber, for one block"},
            {"levels", &levels, 2, MAX_LEVELS, "levels"},
            {"dynamics-ranks", &dynamics_ranks, 1, MEBI,
             "ranks with dynamics (default: all that can)"},
            {"stride", &stride, 1, 2, "from one rank of the dynamics to the next"},
            PROXY_SETTINGS,
            {0},
        },
    .selections =
        (const struct selection[]){
            PROXY_SELECTIONS,
            {"balance", &is_balanced, "off|on", "deal the physics' columns around all ranks"},
            {"remap", &is_point_to_point, "alltoallv|point-to-point", "how they travel"},
            {0},
        },
};

struct cam {
    bool has_dynamics;
    MPI_Comm dynamics_comm;
    struct shallow shallow;
    struct remap remap;
    int truncation, longitudes;
    double *sine; /* of every latitude */
    double days, days_a_step;
    struct budget budget;
};

/* Between the grid and the dynamics' holding. */
static void copy_columns(struct cam *cam, bool is_out)
{
    const struct sphere *sphere = &cam->shallow.sphere;
    const struct holding *holding = &cam->remap.dynamics;
    const long below = (long)INWARD_FIELDS * cam->longitudes;
    double *word = holding->data;
    for (int each = 0; each < holding->columns; each++) {
        const int latitude = holding->column[each] / cam->longitudes - sphere->first_latitude;
        double *point = sphere_row(sphere, latitude, 0, is_out ? GRID_DEPTH : GRID_SOURCE) +
                        holding->column[each] % cam->longitudes;
        for (int level = 0; level < levels; level++, word++, point += below)
            *(is_out ? word : point) = is_out ? *point : *word;
    }
}

static void run_physics(struct cam *cam)
{
    const struct holding *holding = &cam->remap.physics;
    for (int each = 0; each < holding->columns; each++) {
        const int latitude = holding->column[each] / cam->longitudes,
                  longitude = holding->column[each] % cam->longitudes;
        const double sine = cam->sine[latitude],
                     hour = TURN * ((double)longitude / cam->longitudes + cam->days);
        const double sun =
            sine * sin(SUN_DECLINATION) + sqrt(1 - square(sine)) * cos(SUN_DECLINATION) * cos(hour);
        column_run(holding->data + each * levels, (int)levels, sun, &cam->budget);
    }
    cam->days += cam->days_a_step;
}

static void step(void *state)
{
    struct cam *cam = state;
    if (cam->has_dynamics)
        shallow_begin_step(&cam->shallow);
    proxy_enter(REMAP);
    copy_columns(cam, true);
    remap_run(&cam->remap, &cam->remap.dynamics, &cam->remap.physics);
    proxy_enter(PHYSICS);
    run_physics(cam);
    proxy_enter(REMAP);
    remap_run(&cam->remap, &cam->remap.physics, &cam->remap.dynamics);
    copy_columns(cam, false);
    if (cam->has_dynamics)
        shallow_end_step(&cam->shallow);
}

/* Each fourfold of the blocks doubles the resolution. */
static void choose_shape(struct cam *cam)
{
    cam->truncation = (int)truncation;
    for (long blocks = proxy.blocks; blocks >= 4 && cam->truncation <= MAX_TRUNCATION; blocks /= 4)
        cam->truncation *= 2;
    if (cam->truncation > MAX_TRUNCATION)
        benchmark_refuse("%ld blocks take the truncation past %d; try --scaling strong",
                         proxy.blocks, MAX_TRUNCATION);
    const int latitudes = sphere_latitudes(cam->truncation);
    const long most = MIN(latitudes, (world_size - 1) / stride + 1);
    cam->longitudes = 2 * latitudes;
    if (dynamics_ranks > most)
        benchmark_refuse(
            "--dynamics-ranks is at most %ld, for %d ranks and %d latitudes with this --stride",
            most, world_size, latitudes);
    if (!dynamics_ranks)
        dynamics_ranks = most;
}

/* Rank 0 has dynamics, and tells the others what the physics needs of it. */
static double create(struct cam *cam)
{
    const int latitudes = cam->longitudes / 2;
    double round_trip_error = 0;
    cam->has_dynamics = world_rank % stride == 0 && world_rank / stride < dynamics_ranks;
    MPI_Comm_split(MPI_COMM_WORLD, cam->has_dynamics, world_rank, &cam->dynamics_comm);
    if (cam->has_dynamics) {
        sphere_prepare(&cam->shallow.sphere, cam->dynamics_comm, cam->truncation, (int)levels);
        round_trip_error = shallow_prepare(&cam->shallow, 0);
    }
    cam->sine = cam->has_dynamics ? cam->shallow.sphere.sine : NEW(double, latitudes);
    MPI_Bcast(cam->sine, latitudes, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    cam->days_a_step = largest_of_ranks(cam->shallow.time_step) / TURN;

    int *owners = NEW(int, latitudes);
    for (int part = 0; part < dynamics_ranks; part++)
        for (int each = 0; each < share_size(latitudes, (int)dynamics_ranks, part); each++)
            owners[share_start(latitudes, (int)dynamics_ranks, part) + each] = part * (int)stride;
    cam->remap = (struct remap){
        .is_balanced = is_balanced, .is_point_to_point = is_point_to_point, .words = (int)levels};
    remap_prepare(&cam->remap, owners, latitudes, cam->longitudes);
    return round_trip_error;
}

static double label_of(const struct holding *holding, long word, int way)
{
    const long label = holding->column[word / levels] * levels + word % levels + way;
    return (double)label;
}

/* Each column's number makes the trip in place of its levels. */
static void try_remap(const struct remap *remap)
{
    const struct holding *sides[] = {&remap->dynamics, &remap->physics};
    long strays = 0;
    for (int way = 0; way < 2; way++) {
        const struct holding *from = sides[way], *to = sides[!way];
        for (long word = 0; word < from->columns * levels; word++)
            from->data[word] = label_of(from, word, way);
        remap_run(remap, from, to);
        for (long word = 0; word < to->columns * levels; word++)
            strays += to->data[word] != label_of(to, word, way);
    }
    verify("remap", strays, 0);
}

int main(int argc, char **argv)
{
    proxy_start(&about, phases, argc, argv);
    proxy_default(&truncation, 5, 21, 42);
    proxy_default(&levels, 3, 12, 26);
    proxy_default(&proxy.steps, 2, 2, 72);
    struct cam cam = {0};
    choose_shape(&cam);
    benchmark_print_header();
    verify("round-trip", create(&cam), ROUNDING);
    try_remap(&cam.remap);
    if (cam.has_dynamics) {
        shallow_begin_step(&cam.shallow);
        shallow_end_step(&cam.shallow);
    }
    const struct shallow_sums before = shallow_sum(&cam.shallow);
    shallow_verify_flow(before);

    proxy_time(step, &cam);
    const struct shallow_sums after = shallow_sum(&cam.shallow);
    verify_conserved("mass", before.mass, after.mass, before.mass);
    verify_conserved("radiation", cam.budget.entered, cam.budget.absorbed + cam.budget.left,
                     cam.budget.entered);
    print_answer("flow", after.fingerprint);
    print_answer("heating", cam.budget.absorbed);
    proxy_print_rate("", cam.days / DAYS_A_YEAR / (proxy_seconds() / SECONDS_A_DAY), "years/day");

    struct signature signature = {0};
    for (enum heading heading = OUTWARD; heading <= INWARD && cam.has_dynamics; heading++)
        transpose_declare(&cam.shallow.sphere.transposes[heading], 1, &signature);
    remap_declare(&cam.remap, &signature);
    MPI_Comm_free(&cam.dynamics_comm);
    return proxy_finish(signature);
}
