/* Rank 0 puts past the end of rank 1's window, which no match entry will take. */
#include "mpi_check.h"

int main(void)
{
    static int cell;
    MPI_Win window;
    start();
    MPI_Win_create(&cell, sizeof cell, sizeof cell, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_fence(0, window);
    if (rank == 0)
        MPI_Put(&rank, 1, MPI_INT, 1, 1, 1, MPI_INT, window);
    MPI_Win_fence(0, window);
    puts("survived");
    return MPI_Finalize();
}
