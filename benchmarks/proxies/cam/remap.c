#include "remap.h"

#include <string.h>

/* Each latitude's deal begins one rank further on, so that no rank is left with the same hours. */
static int physics_rank(const struct remap *remap, const int *owners, int longitudes, int column)
{
    return remap->is_balanced ? (column + column / longitudes) % world_size
                              : owners[column / longitudes];
}

/* Gives -1 for a column that this rank does not have on that side. */
static int peer_of(const struct remap *remap, const struct holding *side, const int *owners,
                   int longitudes, int column)
{
    const int dynamics = owners[column / longitudes],
              physics = physics_rank(remap, owners, longitudes, column);
    if (side == &remap->dynamics)
        return dynamics == world_rank ? physics : -1;
    return physics == world_rank ? dynamics : -1;
}

static void fill(const struct remap *remap, struct holding *side, const int *owners, int latitudes,
                 int longitudes)
{
    side->counts = NEW(int, world_size);
    side->offsets = NEW(int, world_size);
    for (int column = 0; column < latitudes * longitudes; column++) {
        const int peer = peer_of(remap, side, owners, longitudes, column);
        if (peer >= 0) {
            side->counts[peer]++;
            side->columns++;
        }
    }
    side->column = NEW(int, side->columns);
    side->data = NEW(double, (long)side->columns * remap->words);
    for (int peer = 0, end = 0; peer < world_size; peer++)
        side->offsets[peer] = end += side->counts[peer];
    for (int column = latitudes * longitudes - 1; column >= 0; column--) {
        const int peer = peer_of(remap, side, owners, longitudes, column);
        if (peer >= 0)
            side->column[--side->offsets[peer]] = column;
    }
    for (int peer = 0; peer < world_size; peer++) {
        side->counts[peer] *= remap->words;
        side->offsets[peer] *= remap->words;
    }
}

void remap_prepare(struct remap *remap, const int *owners, int latitudes, int longitudes)
{
    fill(remap, &remap->dynamics, owners, latitudes, longitudes);
    fill(remap, &remap->physics, owners, latitudes, longitudes);
    remap->requests = NEW(MPI_Request, world_size);
    remap->statuses = NEW(MPI_Status, world_size);
}

/* MPI_Isend and MPI_Recv, which Worley found the fastest. */
static void trade(const struct remap *remap, const struct holding *from, const struct holding *to)
{
    int pending = 0;
    for (int distance = 1; distance < world_size; distance++) {
        const int peer = (world_rank + distance) % world_size;
        if (from->counts[peer])
            MPI_Isend(from->data + from->offsets[peer], from->counts[peer], MPI_DOUBLE, peer, 0,
                      MPI_COMM_WORLD, &remap->requests[pending++]);
    }
    memcpy(to->data + to->offsets[world_rank], from->data + from->offsets[world_rank],
           from->counts[world_rank] * sizeof(double));
    for (int distance = 1; distance < world_size; distance++) {
        const int peer = (world_rank + world_size - distance) % world_size;
        if (to->counts[peer])
            MPI_Recv(to->data + to->offsets[peer], to->counts[peer], MPI_DOUBLE, peer, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Waitall(pending, remap->requests, remap->statuses);
}

static bool is_collective(const struct remap *remap)
{
    return remap->is_balanced && !remap->is_point_to_point;
}

void remap_run(const struct remap *remap, const struct holding *from, const struct holding *to)
{
    if (is_collective(remap))
        MPI_Alltoallv(from->data, from->counts, from->offsets, MPI_DOUBLE, to->data, to->counts,
                      to->offsets, MPI_DOUBLE, MPI_COMM_WORLD);
    else
        trade(remap, from, to);
}

void remap_declare(const struct remap *remap, struct signature *signature)
{
    const struct holding *sides[] = {&remap->dynamics, &remap->physics};
    for (int side = 0; side < 2; side++) {
        signature->collectives += is_collective(remap);
        for (int peer = 0; peer < world_size; peer++) {
            if (peer != world_rank && sides[side]->counts[peer]) {
                signature->sends += !is_collective(remap);
                signature_note_message(signature, sides[side]->counts[peer] * sizeof(double));
            }
        }
    }
}
