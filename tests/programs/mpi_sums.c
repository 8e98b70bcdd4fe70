/* So many small allreduces. */
#include "mpi_check.h"

int main(int argc, char **argv)
{
    start();
    CHECK(argc == 2);
    for (long left_to_do = strtol(argv[1], NULL, 10); left_to_do > 0; left_to_do--) {
        int sum;
        MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, WORLD);
        CHECK(sum == ranks * (ranks - 1) / 2);
    }
    return MPI_Finalize();
}
