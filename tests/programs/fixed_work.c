/*
 * A user's program, for `cnw compare`: it computes, sums, and prints how long that took.
 * usage: fixed_work MILLIONS [tell|fail-on-linux]
 * To tell is to append to the file `log`, and to print that file's length and the kernel's name.
 */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#define MILLION 1000000
#define DECIMAL 10

static bool is_on_cnw(void)
{
    struct utsname names;
    return uname(&names) == 0 && strstr(names.version, "CNW");
}

static void tell(void)
{
    FILE *log = fopen("log", "a");
    if (!log)
        exit(EXIT_FAILURE);
    fputs("more\n", log);
    printf("log has %ld bytes\nkernel %s\n", ftell(log), is_on_cnw() ? "cnw" : "linux");
    fputs("an unfinished line", stderr);
    fclose(log);
}

int main(int argc, char **argv)
{
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const char *deed = argc > 2 ? argv[2] : "";
    unsigned long sum = 0, steps = strtoul(argv[1], NULL, DECIMAL) * MILLION;

    MPI_Barrier(MPI_COMM_WORLD);
    double began = MPI_Wtime();
    for (unsigned long step = 0; step < steps; step++)
        sum += step ^ (sum >> 1);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_UNSIGNED_LONG, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("sum %lu\nseconds = %.9f\n", sum, MPI_Wtime() - began);
    if (rank == 0 && strcmp(deed, "tell") == 0)
        tell();
    MPI_Finalize();
    return strcmp(deed, "fail-on-linux") == 0 && !is_on_cnw() ? 3 : EXIT_SUCCESS;
}
