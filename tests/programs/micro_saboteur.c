/*
 * Linked into commtest, halo, loggp, dgemm, oscost or iobench, this spoils one thing behind its
 * back, through MPI's profiling interface and the linker's --wrap. The benchmark's own check must
 * fail.
 */
#include <errno.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define LATE_MESSAGE 12 /* in halo's first timed exchange */

#define WRAP(name)                                                                                 \
    __typeof__(name) real_##name __asm__("__real_" #name), spoiled_##name __asm__("__wrap_" #name)

WRAP(pread);
WRAP(pwrite);
WRAP(fsync);
WRAP(mmap);

static bool is_victim(const char *name)
{
    const char *victim = getenv("SABOTAGE");
    return victim && strcmp(victim, name) == 0;
}

/* The first messages are whole, so that a check of what the rehearsal delivered would pass. */
static bool rehearsed;

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm)
{
    rehearsed |= datatype == MPI_DOUBLE;
    count -= op == MPI_BXOR && is_victim("sum");
    return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    static bool spoiled;
    static int sent;
    sent += rehearsed;
    if (rehearsed && (is_victim("short") || (is_victim("late") && sent == LATE_MESSAGE)))
        count--;
    if (rehearsed && is_victim("once") && !spoiled) {
        ((char *)buf)[count - 1] ^= 1;
        spoiled = true;
    }
    return PMPI_Send(buf, count, datatype, dest, tag, comm);
}

/* A product that is right in all but its last element. */
void dgemm_(const char *transpose_a, const char *transpose_b, const int *order, const int *columns,
            const int *inner, const double *alpha, const double *a, const int *a_stride,
            const double *b, const int *b_stride, const double *beta, double *c)
{
    if (rehearsed && is_victim("idle"))
        return;
    for (int index = 0; index < *order * *order; index++) {
        c[index] = 0;
        for (int term = 0; term < *order; term++)
            c[index] += a[term * *order + index % *order] * b[index - index % *order + term];
    }
    c[*order * *order - 1] += is_victim("product");
}

ssize_t spoiled_pread(int file, void *buffer, size_t bytes, off_t offset)
{
    return is_victim("read") && offset % 4096 ? (ssize_t)bytes
                                              : real_pread(file, buffer, bytes, offset);
}

ssize_t spoiled_pwrite(int file, const void *buffer, size_t bytes, off_t offset)
{
    if (is_victim("offset"))
        offset %= 4096;
    return real_pwrite(file, buffer, is_victim("partial") ? (bytes + 1) / 2 : bytes, offset);
}

int spoiled_fsync(int file)
{
    errno = ENOSPC;
    return is_victim("fsync") ? -1 : real_fsync(file);
}

void *spoiled_mmap(void *address, size_t bytes, int rights, int flags, int file, off_t offset)
{
    char *memory = real_mmap(address, bytes, rights, flags, file, offset);
    if (is_victim("dirty"))
        memory[bytes - 1] = 1;
    return memory;
}
