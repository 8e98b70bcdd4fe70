/* The last rank aborts with status 7 while the others wait for a message that never comes. */
#include "mpi_check.h"

int main(void)
{
    start();
    MPI_Barrier(WORLD);
    if (rank == ranks - 1) {
        MPI_Abort(WORLD, 7);
        puts("MPI_Abort returned");
    }
    expect(left, 0, 0, 0);
    return MPI_Finalize();
}
