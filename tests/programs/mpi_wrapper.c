/* A library that wraps a call of MPI's, as a profiler does. */
#include <mpi.h>
#include <stdio.h>

int MPI_Finalize(void)
{
    puts("wrapped");
    return PMPI_Finalize();
}
