/*
 * Rank n ends as argument n + 1 says: a number is an exit status. It first prints that word. With
 * -DWITH_MPI it does so between MPI_Init and MPI_Finalize.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

#define ABORT_CODE   17
#define WILD_ADDRESS 0x1234

static void acknowledge(int number)
{
    static const char text[] = "caught\n";
    if (write(STDOUT_FILENO, text, sizeof text - 1) < 0 || number == SIGTERM)
        _exit(0);
}

static void end_as(const char *how)
{
    if (strcmp(how, "fault") == 0) {
        int *volatile wild = (int *)WILD_ADDRESS;
        *(volatile int *)wild = 0;
    }
    if (strcmp(how, "abort") == 0)
        abort();
#ifdef WITH_MPI
    if (strcmp(how, "MPI_Abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, ABORT_CODE);
    if (strcmp(how, "finish") == 0) {
        MPI_Barrier(MPI_COMM_WORLD);
        exit(MPI_Finalize());
    }
#endif
    while (strcmp(how, "wait") == 0 || strcmp(how, "catch") == 0)
        sleep(1);
    exit((int)strtol(how, NULL, 10));
}

int main(int argc, char **argv)
{
    long rank = strtol(getenv("PMI_RANK") ?: "0", NULL, 10);
    const char *how = rank + 1 < argc ? argv[rank + 1] : "0";
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
#endif
    if (strcmp(how, "catch") == 0) {
        signal(SIGINT, acknowledge);
        signal(SIGTERM, acknowledge);
        signal(SIGUSR1, acknowledge);
    }
    puts(how);
    fflush(stdout);
    end_as(how);
}
