/*
 * Linked into a benchmark, this spoils its data behind its back, through MPI's profiling interface
 * and the linker's --wrap=aligned_alloc. The benchmark's own check must then fail.
 */
#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Smaller transfers are the benchmarks' own bookkeeping, and are left alone. */
#define LEAST_BYTES 1024
#define WRONG       0xfd

static void *first_array;

static struct {
    void *buffer;
    int count;
    MPI_Datatype type;
} last_posted;

static bool is_victim(const char *name)
{
    const char *victim = getenv("SABOTAGE");
    return victim && strcmp(victim, name) == 0;
}

static int spoil_last_byte(const char *name, void *buffer, int count, MPI_Datatype type, int status)
{
    int size = 0;
    PMPI_Type_size(type, &size);
    if (is_victim(name) && count * size >= LEAST_BYTES)
        ((unsigned char *)buffer)[count * size - 1] = WRONG;
    return status;
}

static int ranks(MPI_Comm comm)
{
    int size = 0;
    PMPI_Comm_size(comm, &size);
    return size;
}

int MPI_Recv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
             MPI_Status *status)
{
    int result = PMPI_Recv(buf, count, datatype, source, tag, comm, status);
    if (is_victim("trace") && count >= LEAST_BYTES)
        memset(buf, 0, LEAST_BYTES);
    return spoil_last_byte("recv", buf, count, datatype, result);
}

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    last_posted.buffer = buf;
    last_posted.count = count;
    last_posted.type = datatype;
    return PMPI_Irecv(buf, count, datatype, source, tag, comm, request);
}

int MPI_Waitall(int count, MPI_Request array_of_requests[], MPI_Status array_of_statuses[])
{
    int result = PMPI_Waitall(count, array_of_requests, array_of_statuses);
    if (!last_posted.buffer)
        return result;
    return spoil_last_byte("irecv", last_posted.buffer, last_posted.count, last_posted.type,
                           result);
}

int MPI_Sendrecv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag,
                 void *recvbuf, int recvcount, MPI_Datatype recvtype, int source, int recvtag,
                 MPI_Comm comm, MPI_Status *status)
{
    int result = PMPI_Sendrecv(sendbuf, sendcount, sendtype, dest, sendtag, recvbuf, recvcount,
                               recvtype, source, recvtag, comm, status);
    return spoil_last_byte("sendrecv", recvbuf, recvcount, recvtype, result);
}

int MPI_Bcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm)
{
    int result = PMPI_Bcast(buffer, count, datatype, root, comm);
    return spoil_last_byte("bcast", buffer, count, datatype, result);
}

int MPI_Reduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
               int root, MPI_Comm comm)
{
    int result = PMPI_Reduce(sendbuf, recvbuf, count, datatype, op, root, comm);
    return spoil_last_byte("reduce", recvbuf, count, datatype, result);
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm)
{
    int result = PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
    return spoil_last_byte("allreduce", recvbuf, count, datatype, result);
}

int MPI_Allgather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                  int recvcount, MPI_Datatype recvtype, MPI_Comm comm)
{
    int result = PMPI_Allgather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
    return spoil_last_byte("allgather", recvbuf, recvcount * ranks(comm), recvtype, result);
}

int MPI_Alltoall(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 int recvcount, MPI_Datatype recvtype, MPI_Comm comm)
{
    int result = PMPI_Alltoall(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
    return spoil_last_byte("alltoall", recvbuf, recvcount * ranks(comm), recvtype, result);
}

int MPI_Barrier(MPI_Comm comm)
{
    if (is_victim("memory"))
        ((double *)first_array)[LEAST_BYTES - 1] += 1;
    return PMPI_Barrier(comm);
}

void *real_aligned_alloc(size_t alignment, size_t size) __asm__("__real_aligned_alloc");
void *watched_aligned_alloc(size_t alignment, size_t size) __asm__("__wrap_aligned_alloc");

void *watched_aligned_alloc(size_t alignment, size_t size)
{
    void *memory = real_aligned_alloc(alignment, size);
    if (!first_array)
        first_array = memory;
    return memory;
}
