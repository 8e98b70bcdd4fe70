#include "node_sum.h"

#include <stdlib.h>
#include <string.h>

#include "shared/proxy.h"

/* By the nodes' names: an MPI that shares no memory takes each rank for a node of its own. */
struct node_sum node_sum_create(void)
{
    char own[MPI_MAX_PROCESSOR_NAME] = "";
    int length = 0, leader = 0;
    MPI_Get_processor_name(own, &length);
    char(*names)[sizeof own] = benchmark_allocate(world_size * sizeof own);
    MPI_Allgather(own, sizeof own, MPI_CHAR, names, sizeof own, MPI_CHAR, MPI_COMM_WORLD);
    while (strcmp(names[leader], own) != 0)
        leader++;
    free(names);

    struct node_sum sum;
    MPI_Comm_split(MPI_COMM_WORLD, leader, world_rank, &sum.node);
    MPI_Comm_split(MPI_COMM_WORLD, leader == world_rank ? 0 : MPI_UNDEFINED, world_rank,
                   &sum.leaders);
    return sum;
}

void node_sum_run(const struct node_sum *sum, double *values, int count)
{
    if (sum->leaders == MPI_COMM_NULL) {
        MPI_Reduce(values, NULL, count, MPI_DOUBLE, MPI_SUM, 0, sum->node);
    } else {
        MPI_Reduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_SUM, 0, sum->node);
        MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_SUM, sum->leaders);
    }
    MPI_Bcast(values, count, MPI_DOUBLE, 0, sum->node);
}

void node_sum_destroy(struct node_sum *sum)
{
    MPI_Comm_free(&sum->node);
    if (sum->leaders != MPI_COMM_NULL)
        MPI_Comm_free(&sum->leaders);
}

int node_sum_collectives(const struct node_sum *sum)
{
    return sum->leaders == MPI_COMM_NULL ? 2 : 3;
}
