/*
 * After UMT2K: radiation in several groups on an unstructured mesh, by upwind finite volumes. Each
 * step is one sweep in every direction, from the scattering of the step before.
 */
#include <string.h>

#include "schedule.h"
#include "shared/ordinates.h"

#define MAX_GROUPS      64
#define SCATTERED_SHARE 0.4
#define SLOWED_SHARE    0.2 /* of a group's collisions, into the next group */

enum {
    SWEEPS,
    EXCHANGES,
    SOURCES
};
static const char *const phases[] = {"sweeps", "exchanges", "sources", NULL};

static long edge, layers, groups, angles;

static const struct benchmark about = {
    .name = "umt2k",
    .format = PROXY_FORMAT,
    .summary = "A proxy for UMT2K: transport sweeps on an unstructured mesh of prisms.",
    .settings =
        (const struct setting[]){
            {"edge", &edge, 4, GRID_MAX_EDGE, "pairs of triangles along a block"},
            {"layers", &layers, 1, GRID_MAX_EDGE, "prisms above a triangle"},
            {"groups", &groups, 1, MAX_GROUPS, "groups of energy"},
            {"angles", &angles, 1, MAX_ORDINATES, "directions in an octant"},
            PROXY_SETTINGS,
            {0},
        },
    .selections = (const struct selection[]){PROXY_SELECTIONS, {0}},
};

struct umt2k {
    struct mesh mesh;
    struct schedule schedule;
    int direction_count, words; /* a zone has a word for each layer and group */
    double directions[OCTANTS * MAX_ORDINATES][AXES];
    double cross_sections[MAX_GROUPS];
    bool is_trial;
    double *intensity; /* by task */
    double *source, *flux, *boundary;
    double leakage;
};

/* In the trial, the intensity is 1 and a beam that fades along its way. */
static double beam(const struct umt2k *umt, const double *direction, const double point[2],
                   double height)
{
    const int *whole = umt->mesh.grid.whole;
    const double way = direction[X] * (point[X] - whole[X] / 2.0) +
                       direction[Y] * (point[Y] - whole[Y] / 2.0) +
                       direction[Z] * (height - layers / 2.0);
    return 1 + exp(-umt->cross_sections[0] * way);
}

static void fill_groups(double *words, double value)
{
    for (int group = 0; group < groups; group++)
        words[group] = value;
}

/* The column of words that lies beyond a border on the mesh's boundary. */
static const double *inflow(struct umt2k *umt, const double *direction, const struct border *border,
                            int corner)
{
    double *column = umt->boundary + corner * umt->words;
    for (int layer = 0; layer < layers; layer++)
        fill_groups(column + layer * groups,
                    umt->is_trial ? beam(umt, direction, border->middle, layer + 0.5) : 0);
    return column;
}

/* What a column is given through its sides, and how readily it loses through them. */
struct sides {
    int count;
    const double *columns[CORNERS];
    double gains[CORNERS], loss, escape;
};

static struct sides sides_of(struct umt2k *umt, int task, int number, const double *direction)
{
    struct sides sides = {0};
    for (int corner = 0; corner < CORNERS; corner++) {
        const struct border *border = &umt->mesh.zones[number].borders[corner];
        const double flow = outflow(border, direction);
        if (flow < 0) {
            sides.columns[sides.count] =
                border->beyond == VACUUM
                    ? inflow(umt, direction, border, corner)
                    : umt->intensity + (long)(task - number + border->beyond) * umt->words;
            sides.gains[sides.count++] = -flow;
        } else {
            sides.loss += flow;
            sides.escape += border->beyond == VACUUM ? flow : 0;
        }
    }
    return sides;
}

static void solve(struct umt2k *umt, int task)
{
    const int number = task % umt->mesh.zones_and_ghosts;
    const struct zone *zone = &umt->mesh.zones[number];
    const double *direction = umt->directions[task / umt->mesh.zones_and_ghosts];
    const struct sides sides = sides_of(umt, task, number, direction);
    const double rise = zone->area * fabs(direction[Z]), weight = 1.0 / umt->direction_count;
    const bool is_upward = direction[Z] > 0;
    const double entering =
        umt->is_trial ? beam(umt, direction, zone->centre, is_upward ? 0 : layers) : 0;
    const double *source = umt->source + (long)number * umt->words;
    double *intensity = umt->intensity + (long)task * umt->words,
           *flux = umt->flux + (long)number * umt->words;

    for (int group = 0; group < groups; group++) {
        const double kept = 1 / (umt->cross_sections[group] * zone->area + sides.loss + rise);
        double value = entering, total = 0;
        for (int passed = 0; passed < layers; passed++) {
            const long word = (is_upward ? passed : layers - 1 - passed) * groups + group;
            double gain = zone->area * source[word] + rise * value;
            for (int side = 0; side < sides.count; side++)
                gain += sides.gains[side] * sides.columns[side][word];
            total += intensity[word] = value = gain * kept;
            flux[word] += weight * value;
        }
        umt->leakage += weight * (rise * value + sides.escape * total);
    }
}

static void sweep(struct umt2k *umt)
{
    memset(umt->flux, 0, sizeof *umt->flux * umt->mesh.zone_count * umt->words);
    umt->leakage = 0;
    for (int each = 0; each < umt->schedule.round_count; each++) {
        const struct round *round = &umt->schedule.rounds[each];
        proxy_enter(SWEEPS);
        for (int task = 0; task < round->tasks.count; task++)
            solve(umt, round->tasks.items[task]);
        proxy_enter(EXCHANGES);
        links_exchange(&round->links, umt->intensity, umt->words);
    }
}

/* A fifth of the zones emit, in the first group. */
static void step(void *state)
{
    struct umt2k *umt = state;
    proxy_enter(SOURCES);
    for (int zone = 0; zone < umt->mesh.zone_count; zone++) {
        const double emission = random_of(umt->mesh.zones[zone].identity, 0) < 0.2;
        for (long word = (long)zone * umt->words; word < (zone + 1L) * umt->words; word += groups) {
            double slowed = emission;
            for (int group = 0; group < groups; group++) {
                const double collisions = umt->cross_sections[group] * umt->flux[word + group];
                umt->source[word + group] = slowed + SCATTERED_SHARE * collisions;
                slowed = SLOWED_SHARE * collisions;
            }
        }
    }
    sweep(umt);
    umt->leakage = sum_of_ranks(umt->leakage);
}

static void create(struct umt2k *umt)
{
    mesh_create(&umt->mesh, (int)edge);
    umt->words = (int)(layers * groups);
    umt->direction_count = OCTANTS * (int)angles;
    for (int each = 0; each < umt->direction_count; each++)
        ordinate(each % OCTANTS, each / OCTANTS, (int)angles, umt->directions[each]);
    umt->intensity =
        NEW(double, (long)umt->direction_count * umt->mesh.zones_and_ghosts * umt->words);
    umt->source = NEW(double, (long)umt->mesh.zone_count * umt->words);
    umt->flux = NEW(double, (long)umt->mesh.zone_count * umt->words);
    umt->boundary = NEW(double, CORNERS * umt->words);
    umt->schedule = schedule_create(&umt->mesh, umt->directions, umt->direction_count, umt->words);
}

/* The scheme is of the first order in the share of the beam that one zone absorbs. */
static void run_trial(struct umt2k *umt)
{
    const double cross_section = 1 / greater(umt->mesh.grid.whole[X], layers);
    umt->is_trial = true;
    fill_groups(umt->cross_sections, cross_section);
    for (long word = 0; word < (long)umt->mesh.zone_count * umt->words; word++)
        umt->source[word] = cross_section;
    sweep(umt);

    struct trial trial = {0};
    for (int zone = 0; zone < umt->mesh.zone_count; zone++) {
        const int each = (int)(umt->mesh.zones[zone].identity % umt->direction_count);
        const double *found =
            umt->intensity + ((long)each * umt->mesh.zones_and_ghosts + zone) * umt->words;
        for (int layer = 0; layer < layers; layer++)
            trial_add(&trial, 1, found[layer * groups + zone % groups],
                      beam(umt, umt->directions[each], umt->mesh.zones[zone].centre, layer + 0.5));
    }
    trial_verify(&trial, "beam", 0.6 * cross_section);
    umt->is_trial = false;
    memset(umt->flux, 0, sizeof *umt->flux * umt->mesh.zone_count * umt->words);
}

static void judge(const struct umt2k *umt)
{
    double given = 0, removed = 0, fingerprint = 0;
    for (int number = 0; number < umt->mesh.zone_count; number++) {
        const struct zone *zone = &umt->mesh.zones[number];
        for (int word = 0; word < umt->words; word++) {
            const double flux = umt->flux[(long)number * umt->words + word];
            given += zone->area * umt->source[(long)number * umt->words + word];
            removed += zone->area * umt->cross_sections[word % groups] * flux;
            fingerprint += random_of(zone->identity, word) * flux;
        }
    }
    verify_conserved("balance", given, removed + umt->leakage / world_size, given);
    print_answer("flux", fingerprint / grid_cells(&umt->mesh.grid));
}

int main(int argc, char **argv)
{
    proxy_start(&about, phases, argc, argv);
    proxy_default(&edge, 6, 20, 64);
    proxy_default(&layers, 2, 6, 16);
    proxy_default(&groups, 2, 4, 8);
    proxy_default(&angles, 1, 3, 6);
    proxy_default(&proxy.steps, 2, 3, 10);
    static struct umt2k umt;
    create(&umt);
    benchmark_print_header();
    run_trial(&umt);

    for (int group = 0; group < groups; group++)
        umt.cross_sections[group] = 0.2 + 0.1 * group;
    proxy_time(step, &umt);
    judge(&umt);
    const double unknowns = 2 * grid_cells(&umt.mesh.grid) * umt.words * umt.direction_count;
    proxy_print_grind_time("", proxy_seconds(), unknowns * proxy.steps);

    struct signature signature = {.collectives = 1, .message_bytes = sizeof(double)};
    for (int each = 0; each < umt.schedule.round_count; each++)
        links_declare(&umt.schedule.rounds[each].links, umt.words, 1, &signature);
    return proxy_finish(signature);
}
