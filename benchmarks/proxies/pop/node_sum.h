/* A sum over all ranks in which only the first rank of each node uses the network (Worley, 2007).
 */
#ifndef POP_NODE_SUM_H
#define POP_NODE_SUM_H

#include <mpi.h>

struct node_sum {
    MPI_Comm node;
    MPI_Comm leaders; /* MPI_COMM_NULL on the others */
};

/* All are collective. */
struct node_sum node_sum_create(void);
void node_sum_run(const struct node_sum *sum, double *values, int count);
void node_sum_destroy(struct node_sum *sum);

/* The collectives that this rank calls for one sum. */
int node_sum_collectives(const struct node_sum *sum);

#endif
