/* A long message arrives while neither of its ranks calls MPI. A rank that it misses spins on. */
#include <catamount/cnos_mpi_os.h>

#include "mpi_check.h"

static const int lengths[] = {9000, 16385, 1000003};

static void watch(const volatile char *bytes, int length, int seed)
{
    for (int i = 0; i < length; i++)
        while (bytes[i] != pattern(seed, i))
            continue;
}

static void exchange(int length, bool receive_first)
{
    char *out = filled(length, rank), *in = zeroed(length);
    MPI_Request requests[2];
    if (receive_first)
        MPI_Irecv(in, length, MPI_BYTE, left, 0, WORLD, &requests[0]);
    MPI_Barrier(WORLD);
    MPI_Isend(out, length, MPI_BYTE, right, 0, WORLD, &requests[1]);
    if (!receive_first) {
        MPI_Probe(left, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Irecv(in, length, MPI_BYTE, left, 0, WORLD, &requests[0]);
    }
    watch(in, length, left);
    CHECK(cnos_barrier() == 0); /* so that no sender is back in MPI too soon */
    wait_for_each(COUNT_OF(requests), requests);
    free(in);
    free(out);
}

static void receive_first(void)
{
    for (int i = 0; i < COUNT_OF(lengths); i++)
        exchange(lengths[i], true);
}

static void send_first(void)
{
    for (int i = 0; i < COUNT_OF(lengths); i++)
        exchange(lengths[i], false);
}

int main(void)
{
    start();
    RUN(receive_first);
    RUN(send_first);
    return MPI_Finalize();
}
