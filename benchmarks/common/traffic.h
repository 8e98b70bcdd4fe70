/*
 * Messages for ranks that are busy with something else. The ranks of rank 0's node listen: they
 * post their receives beforehand, and then leave MPI alone. The ranks of other nodes send.
 */
#ifndef BENCHMARKS_TRAFFIC_H
#define BENCHMARKS_TRAFFIC_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

struct traffic {
    long messages; /* for each listener */
    bool sends;
    int listeners;
    int *ranks; /* the listeners, and then the senders */
    long *inbox;
    MPI_Request *receives;
};

/* Deals out the parts and posts the receives. With no messages every rank listens. Collective. */
struct traffic traffic_prepare(long messages);

/* Sends this rank's share, at an even pace, in the middle of the next `duration_ns`. */
void traffic_send(const struct traffic *traffic, uint64_t duration_ns);

/* How many messages the network has delivered by itself. It makes no MPI call. */
long traffic_arrived(const struct traffic *traffic);

/* Awaits the other messages, checks them all, and frees everything. */
void traffic_finish(struct traffic *traffic);

#endif
