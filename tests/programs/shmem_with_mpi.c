/*
 * SHMEM and MPI in one program. The argument gives the order in which they start and end: a capital
 * S or M starts one, and a small letter ends it. Whatever is running is used after each step.
 */
#include "shmem_check.h"

#include <mpi.h>

#define LENGTH 100000

static bool has_shmem, has_mpi;
static char sent[LENGTH], by_put[LENGTH], by_message[LENGTH];

static void use_shmem(int step)
{
    mark(sent, LENGTH, me + step);
    shmem_putmem(by_put, sent, LENGTH, next);
    shmem_barrier_all();
    CHECK(is_marked(by_put, LENGTH, previous + step));
    shmem_barrier_all();
}

static void use_mpi(int step)
{
    int rank, ranks;

    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    CHECK(rank == shmem_my_pe() && ranks == shmem_n_pes());
    mark(sent, LENGTH, rank + step);
    MPI_Sendrecv(sent, LENGTH, MPI_BYTE, (rank + 1) % ranks, 0, by_message, LENGTH, MPI_BYTE,
                 MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK(is_marked(by_message, LENGTH, (rank + ranks - 1) % ranks + step));
    MPI_Barrier(MPI_COMM_WORLD);
}

/* PE 0 sits in MPI until the others have finished with its memory. */
static void use_both(void)
{
    static long total, lock;
    long added = me, sum;

    if (me != 0) {
        shmem_set_lock(&lock);
        shmem_long_atomic_add(&total, added, 0);
        shmem_clear_lock(&lock);
    }
    MPI_Allreduce(&added, &sum, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    CHECK(me != 0 || shmem_long_atomic_swap(&total, 0, 0) == sum);
    shmem_barrier_all();
}

int main(int argc, char **argv)
{
    for (int step = 0; argc == 2 && argv[1][step]; step++) {
        char letter = argv[1][step];

        if (letter == 'S')
            start();
        else if (letter == 's')
            shmem_finalize();
        else if (letter == 'M')
            MPI_Init(NULL, NULL);
        else
            MPI_Finalize();
        has_shmem = letter == 'S' || (has_shmem && letter != 's');
        has_mpi = letter == 'M' || (has_mpi && letter != 'm');
        if (has_shmem)
            use_shmem(step);
        if (has_mpi)
            use_mpi(step);
        if (has_shmem && has_mpi)
            use_both();
        if (shmem_my_pe() == 0)
            printf("ok %c\n", letter);
    }
}
