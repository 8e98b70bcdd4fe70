#include "schedule.h"

#include <mpi.h>

#define SEAMS (2 * SIDES)

/* The sweep is rehearsed without arithmetic. Its messages say where on a seam, and in which
 * direction. */
struct rehearsal {
    const struct mesh *mesh;
    const double (*directions)[AXES];
    int *waiting;           /* by task: for how many borders */
    struct item_list order; /* of the tasks that are ready, and then done */
    struct links lists;     /* what has crossed each seam, over all rounds */
    int *told[SEAMS], *heard;
    int most_news; /* that `heard` can hold */
};

static void release(struct rehearsal *rehearsal, int task)
{
    if (--rehearsal->waiting[task] == 0)
        item_list_add(&rehearsal->order, task);
}

static void count_waits(struct rehearsal *rehearsal, int direction)
{
    const struct mesh *mesh = rehearsal->mesh;
    for (int zone = 0; zone < mesh->zone_count; zone++) {
        const int task = direction * mesh->zones_and_ghosts + zone;
        const struct border *borders = mesh->zones[zone].borders;
        rehearsal->waiting[task] = 1;
        for (int each = 0; each < CORNERS; each++)
            rehearsal->waiting[task] +=
                borders[each].beyond != VACUUM &&
                outflow(&borders[each], rehearsal->directions[direction]) < 0;
        release(rehearsal, task);
    }
}

static void tell(struct rehearsal *rehearsal, int task, int direction, int ghost)
{
    const struct seam *seams = rehearsal->mesh->seams;
    int seam = 0;
    while (ghost >= seams[seam].first_ghost + seams[seam].length)
        seam++;
    struct item_list *sent = &rehearsal->lists.each[seam].sent;
    rehearsal->told[seam][sent->count] =
        direction * seams[seam].length + ghost - seams[seam].first_ghost;
    item_list_add(sent, task);
}

static void finish_task(struct rehearsal *rehearsal, int task)
{
    const struct mesh *mesh = rehearsal->mesh;
    const int direction = task / mesh->zones_and_ghosts, zone = task % mesh->zones_and_ghosts;
    for (int each = 0; each < CORNERS; each++) {
        const struct border *border = &mesh->zones[zone].borders[each];
        if (border->beyond == VACUUM || !(outflow(border, rehearsal->directions[direction]) > 0))
            continue;
        if (border->beyond < mesh->zone_count)
            release(rehearsal, task - zone + border->beyond);
        else
            tell(rehearsal, task, direction, border->beyond);
    }
}

/* Sends the news of one seam, and takes that of the seam opposite. */
static void trade(struct rehearsal *rehearsal, const struct links *before, int out)
{
    const struct mesh *mesh = rehearsal->mesh;
    const struct seam *seam = &mesh->seams[out ^ 1];
    const int old = before->each[out].sent.count;
    MPI_Status status;
    int count = 0;
    MPI_Sendrecv(rehearsal->told[out] + old, rehearsal->lists.each[out].sent.count - old, MPI_INT,
                 mesh->seams[out].peer, out, rehearsal->heard, rehearsal->most_news, MPI_INT,
                 seam->peer, out, MPI_COMM_WORLD, &status);
    MPI_Get_count(&status, MPI_INT, &count);
    for (int each = 0; each < count; each++) {
        const int first_task = rehearsal->heard[each] / seam->length * mesh->zones_and_ghosts;
        const int place = rehearsal->heard[each] % seam->length;
        item_list_add(&rehearsal->lists.each[out ^ 1].received,
                      first_task + seam->first_ghost + place);
        release(rehearsal, first_task + seam->zones[place]);
    }
}

static struct item_list added_since(struct item_list now, int before)
{
    return (struct item_list){now.count - before, now.items + before};
}

static struct round rehearse_round(struct rehearsal *rehearsal, int done)
{
    const struct links before = rehearsal->lists;
    for (int next = done; next < rehearsal->order.count; next++)
        finish_task(rehearsal, rehearsal->order.items[next]);
    struct round round = {.tasks = added_since(rehearsal->order, done), .links = before};
    for (int seam = 0; seam < SEAMS; seam++)
        trade(rehearsal, &before, seam);
    for (int seam = 0; seam < SEAMS; seam++) {
        const struct link *all = &rehearsal->lists.each[seam];
        round.links.each[seam].sent = added_since(all->sent, before.each[seam].sent.count);
        round.links.each[seam].received =
            added_since(all->received, before.each[seam].received.count);
    }
    return round;
}

struct schedule schedule_create(const struct mesh *mesh, const double (*directions)[AXES],
                                int count, int words)
{
    const long tasks = (long)count * mesh->zones_and_ghosts;
    struct rehearsal rehearsal = {.mesh = mesh,
                                  .directions = directions,
                                  .waiting = NEW(int, tasks),
                                  .order.items = NEW(int, tasks)};
    rehearsal.most_news = count * (mesh->grid.size[X] + mesh->grid.size[Y]);
    rehearsal.heard = NEW(int, rehearsal.most_news);
    for (int seam = 0; seam < SEAMS; seam++) {
        const long news = (long)count * mesh->seams[seam].length;
        links_add(&rehearsal.lists, mesh->seams[seam].peer, news, news * words);
        rehearsal.told[seam] = NEW(int, news);
    }
    for (int direction = 0; direction < count; direction++)
        count_waits(&rehearsal, direction);

    /* A path crosses from rank to rank at most twice for each square that it passes along a seam.
     */
    const int most_rounds = 2 * (mesh->grid.whole[X] + mesh->grid.whole[Y]);
    struct schedule schedule = {.rounds = NEW(struct round, most_rounds)};
    for (int done = 0; benchmark_on_any_rank(done < count * mesh->zone_count);) {
        if (schedule.round_count == most_rounds)
            give_up("the zones wait for one another in a cycle");
        schedule.rounds[schedule.round_count] = rehearse_round(&rehearsal, done);
        done += schedule.rounds[schedule.round_count++].tasks.count;
    }
    return schedule;
}
