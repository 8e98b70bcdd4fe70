/* The least that an MPI job does, for timing a launch: start, hear from every rank, and stop. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    int rank = 0;
    int size = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    int one = 1;
    int heard = 0;
    MPI_Allreduce(&one, &heard, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("hello from %d ranks\n", heard);
    MPI_Finalize();
    return heard == size ? EXIT_SUCCESS : EXIT_FAILURE;
}
