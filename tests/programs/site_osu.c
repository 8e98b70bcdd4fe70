/* Stands in for a site's osu_latency: a real job, which prints a table with made-up figures. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    const char *largest = getenv("LARGEST") ?: "65536", *figure = getenv("FIGURE") ?: "2.50";
    int rank;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        printf("# OSU MPI Latency Test v0.1\n# Size          Latency (us)\n");
    for (long size = 4; rank == 0 && size <= strtol(largest, NULL, 10); size *= 2)
        printf("%-10ld %17s\n", size, figure);
    MPI_Finalize();
}
