/* A communicator as two levels: the ranks of each node, and one leader for every node. */
#ifndef COLLECTIVES_HIERARCHY_H
#define COLLECTIVES_HIERARCHY_H

#include <mpi.h>

/* A node's leader is its lowest rank. */
#define LEADER 0

struct position {
    int node;  /* its leader's rank among the leaders */
    int local; /* its rank within the node */
};

struct hierarchy {
    MPI_Comm node;
    MPI_Comm leaders; /* MPI_COMM_NULL on a rank that is none */
    int rank, size;
    struct position positions[]; /* by rank */
};

/*
 * Collective the first time for a communicator. NULL, on all of its ranks alike, if it has no two
 * levels. Errors on the levels are returned, and reach no handler.
 */
const struct hierarchy *hierarchy_of(MPI_Comm comm);

#endif
