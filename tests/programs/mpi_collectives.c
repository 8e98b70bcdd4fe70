/* Collective operations, with short and long blocks. */
#include "mpi_check.h"

static const int lengths[] = {4, 20000};

static void broadcast(void)
{
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        int root = ranks - 1;
        char *bytes = filled(lengths[i], rank);
        MPI_Bcast(bytes, lengths[i], MPI_BYTE, root, WORLD);
        CHECK(holds(bytes, lengths[i], root));
        free(bytes);
    }
}

static void sum_everywhere(void)
{
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        int *values = zeroed(lengths[i] * sizeof *values);
        for (int at = 0; at < lengths[i]; at++)
            values[at] = at + rank;
        MPI_Allreduce(MPI_IN_PLACE, values, lengths[i], MPI_INT, MPI_SUM, WORLD);
        for (int at = 0; at < lengths[i]; at++)
            CHECK(values[at] == at * ranks + ranks * (ranks - 1) / 2);
        free(values);
    }
}

static void all_to_all(void)
{
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        size_t block = lengths[i];
        char *out = zeroed(block * ranks);
        char *in = zeroed(block * ranks);
        for (int peer = 0; peer < ranks; peer++)
            fill(out + block * peer, lengths[i], rank * ranks + peer);
        MPI_Alltoall(out, lengths[i], MPI_BYTE, in, lengths[i], MPI_BYTE, WORLD);
        for (int peer = 0; peer < ranks; peer++)
            CHECK(holds(in + block * peer, lengths[i], peer * ranks + rank));
        free(in);
        free(out);
    }
}

static void gather_in_background(void)
{
    int *all = zeroed(ranks * sizeof *all);
    MPI_Request request;
    MPI_Iallgather(&right, 1, MPI_INT, all, 1, MPI_INT, WORLD, &request);
    MPI_Barrier(WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int peer = 0; peer < ranks; peer++)
        CHECK(all[peer] == (peer + 1) % ranks);
    free(all);
}

/* A wildcard's source is the sender's rank in the communicator, which here runs backwards. */
static void reversed_communicator(void)
{
    MPI_Comm reversed;
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    int sender;
    MPI_Status status;
    MPI_Sendrecv(&rank, 1, MPI_INT, ranks - 1 - right, 0, &sender, 1, MPI_INT, MPI_ANY_SOURCE, 0,
                 reversed, &status);
    CHECK(sender == left && status.MPI_SOURCE == ranks - 1 - left);
    MPI_Comm_free(&reversed);
}

int main(void)
{
    start();
    RUN(broadcast);
    RUN(sum_everywhere);
    RUN(all_to_all);
    RUN(gather_in_background);
    RUN(reversed_communicator);
    return MPI_Finalize();
}
