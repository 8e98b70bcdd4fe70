/*
 * The job's processes, found by Portals id. A peer's first message can arrive before the caller
 * has put it in the address vector, so whichever comes first creates it.
 */
#include <stdlib.h>
#include <string.h>

#include "provider.h"

static struct peer *peers;   /* in order of creation */
static struct peer **sorted; /* by id, and so alike in every process once all are known */
static unsigned known;

void peers_open(void)
{
    peers = allocate_zeroed(network.job_size, sizeof(struct peer));
    sorted = allocate_zeroed(network.job_size, sizeof(struct peer *));
    known = 0;
}

void peers_close(void)
{
    free(sorted);
    free(peers);
}

static uint64_t sort_key(ptl_process_id_t id)
{
    return (uint64_t)id.nid << 32 | id.pid;
}

/* Where the id is, or belongs. */
static unsigned position(ptl_process_id_t id)
{
    unsigned low = 0;
    unsigned high = known;
    while (low < high) {
        unsigned middle = (low + high) / 2;
        if (sort_key(sorted[middle]->id) < sort_key(id))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct peer *peer_find(ptl_process_id_t id)
{
    unsigned place = position(id);
    if (place < known && sort_key(sorted[place]->id) == sort_key(id))
        return sorted[place];
    if (known == network.job_size)
        fatal("process %u on node %u is not one of this job's %u", id.pid, id.nid, known);

    struct peer *peer = &peers[known];
    *peer = (struct peer){.id = id, .credits = credit_window()};
    STAILQ_INIT(&peer->backlog);
    memmove(&sorted[place + 1], &sorted[place], (known - place) * sizeof(struct peer *));
    sorted[place] = peer;
    known++;
    return peer;
}

/* The peer this far round the ring of all processes from us, or NULL if some are unknown. */
struct peer *peer_after(unsigned distance)
{
    if (known < network.job_size)
        return NULL;
    return sorted[(position(network.self) + distance) % known];
}
