/* Writes to standard output and to the file "log", and then calls MPI_Abort. */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    dprintf(STDOUT_FILENO, "last words\n");
    dprintf(creat("log", 0600), "last words\n");
    return MPI_Abort(MPI_COMM_WORLD, 7);
}
