/* Each rank prints where it runs, as MPI, Portals and the kernel see it, and then its arguments. */
#include <catamount/cnos_mpi_os.h>
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank, size, neighbours, sum, *part, has_part;
    char host[64];
    MPI_Comm node;
    cnos_nidpid_map_t *map;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &part, &has_part);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Allreduce(&rank, &neighbours, 1, MPI_INT, MPI_SUM, node);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (gethostname(host, sizeof host) != 0 || sum != size * (size - 1) / 2 || !has_part ||
        cnos_get_nidpid_map(&map) != size || map[rank].nid != strtoul(host + 3, NULL, 10))
        return MPI_Abort(MPI_COMM_WORLD, 1);
    printf("%d %d %u %d %d %s %s\n", rank, *part, map[rank].nid, sched_getcpu(), neighbours,
           getenv("MARK") ?: "-", argc > 1 ? argv[1] : "-");
    free(map);
    MPI_Comm_free(&node);
    return MPI_Finalize();
}
