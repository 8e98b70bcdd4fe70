/* The last rank aborts with status 7 while the others wait for it. */
#include "mpi_check.h"

int main(void)
{
    start();
    if (rank == ranks - 1)
        MPI_Abort(WORLD, 7);
    MPI_Barrier(WORLD);
    puts("survived");
    return MPI_Finalize();
}
