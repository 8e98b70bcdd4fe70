/*
 * Preloaded into a proxy, this counts what each rank does between MPI_Pcontrol(1) and (0), through
 * MPI's profiling interface. With SABOTAGE set, it also spoils every message of doubles a little.
 */
#include <malloc.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define SPOILAGE      1.01
#define SPOILAGE_STEP 3 /* since a whole state that is scaled may be as good as before */

static bool is_counting;
static long sends, collectives, largest_bytes;
static size_t memory_at_start, memory_grown;

static size_t memory_in_use(void)
{
    struct mallinfo2 information = mallinfo2();
    return information.uordblks + information.hblkhd;
}

static void note(const void *buffer, int count, MPI_Datatype type, bool can_spoil)
{
    int bytes = 0;
    PMPI_Type_size(type, &bytes);
    if (is_counting && (long)count * bytes > largest_bytes)
        largest_bytes = (long)count * bytes;
    if (can_spoil && type == MPI_DOUBLE && getenv("SABOTAGE"))
        for (int each = 0; each < count; each += SPOILAGE_STEP)
            ((double *)buffer)[each] *= SPOILAGE;
}

static int rank_in(MPI_Comm comm)
{
    int rank = 0;
    PMPI_Comm_rank(comm, &rank);
    return rank;
}

static int size_of(MPI_Comm comm)
{
    int size = 0;
    PMPI_Comm_size(comm, &size);
    return size;
}

static void note_send(const void *buffer, int count, MPI_Datatype type, int to, MPI_Comm comm)
{
    if (to == MPI_PROC_NULL || to == rank_in(comm))
        return;
    sends += is_counting;
    note(buffer, count, type, true);
}

static void note_collective(int count, MPI_Datatype type)
{
    collectives += is_counting;
    note(NULL, count, type, false);
}

int MPI_Init(int *argc, char ***argv)
{
    int result = PMPI_Init(argc, argv);
    memory_at_start = memory_in_use();
    return result;
}

int MPI_Pcontrol(const int level, ...)
{
    is_counting = level;
    if (level)
        memory_grown = memory_in_use() - memory_at_start;
    return MPI_SUCCESS;
}

int MPI_Finalize(void)
{
    long most[] = {sends, collectives, largest_bytes, (long)memory_grown};
    PMPI_Allreduce(MPI_IN_PLACE, most, 4, MPI_LONG, MPI_MAX, MPI_COMM_WORLD);
    if (rank_in(MPI_COMM_WORLD) == 0)
        printf("profile sends=%ld collectives=%ld message_bytes=%ld memory_bytes=%ld\n", most[0],
               most[1], most[2], most[3]);
    return PMPI_Finalize();
}

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    note_send(buf, count, datatype, dest, comm);
    return PMPI_Send(buf, count, datatype, dest, tag, comm);
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    note_send(buf, count, datatype, dest, comm);
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Sendrecv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag,
                 void *recvbuf, int recvcount, MPI_Datatype recvtype, int source, int recvtag,
                 MPI_Comm comm, MPI_Status *status)
{
    note_send(sendbuf, sendcount, sendtype, dest, comm);
    return PMPI_Sendrecv(sendbuf, sendcount, sendtype, dest, sendtag, recvbuf, recvcount, recvtype,
                         source, recvtag, comm, status);
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm)
{
    note_collective(count, datatype);
    return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

int MPI_Reduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
               int root, MPI_Comm comm)
{
    note_collective(count, datatype);
    return PMPI_Reduce(sendbuf, recvbuf, count, datatype, op, root, comm);
}

int MPI_Bcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm)
{
    note_collective(count, datatype);
    return PMPI_Bcast(buffer, count, datatype, root, comm);
}

int MPI_Allgather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                  int recvcount, MPI_Datatype recvtype, MPI_Comm comm)
{
    note_collective(sendcount, sendtype);
    return PMPI_Allgather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
}

int MPI_Alltoall(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 int recvcount, MPI_Datatype recvtype, MPI_Comm comm)
{
    collectives += is_counting;
    for (int peer = 0; peer < size_of(comm); peer++)
        note((const double *)sendbuf + (sendtype == MPI_DOUBLE ? peer * sendcount : 0), sendcount,
             sendtype, true);
    return PMPI_Alltoall(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
}

int MPI_Alltoallv(const void *sendbuf, const int sendcounts[], const int sdispls[],
                  MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int rdispls[],
                  MPI_Datatype recvtype, MPI_Comm comm)
{
    collectives += is_counting;
    for (int peer = 0; peer < size_of(comm); peer++)
        if (peer != rank_in(comm))
            note((const double *)sendbuf + sdispls[peer], sendcounts[peer], sendtype, true);
    return PMPI_Alltoallv(sendbuf, sendcounts, sdispls, sendtype, recvbuf, recvcounts, rdispls,
                          recvtype, comm);
}
