/* What the self-checking MPI programs share. They print "ok NAME" for each case that passes. */
#ifndef MPI_CHECK_H
#define MPI_CHECK_H

#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define WORLD MPI_COMM_WORLD

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
#define RUN(function)    run(function, #function)
#define COUNT_OF(array)  ((int)(sizeof(array) / sizeof *(array)))

static int rank, ranks, left, right;

static inline void check(bool passed, const char *text, const char *file, int line)
{
    if (passed)
        return;
    (void)fprintf(stderr, "rank %d: %s:%d: %s is false\n", rank, file, line, text);
    MPI_Abort(WORLD, EXIT_FAILURE);
    abort();
}

static inline void start(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    left = (rank + ranks - 1) % ranks;
    right = (rank + 1) % ranks;
}

static inline void run(void (*function)(void), const char *name)
{
    function();
    MPI_Barrier(WORLD);
    if (rank == 0) {
        printf("ok %s\n", name);
        (void)fflush(stdout);
    }
}

static inline void *zeroed(size_t size)
{
    void *memory = calloc(size + 1, 1);
    CHECK(memory != NULL);
    return memory;
}

/* Never 0, and unlike itself when shifted by any power of two. */
static inline char pattern(int seed, int index)
{
    return (char)(1 + (seed * 7 + index) % 251);
}

static inline char *fill(char *bytes, int length, int seed)
{
    for (int i = 0; i < length; i++)
        bytes[i] = pattern(seed, i);
    return bytes;
}

static inline char *filled(int length, int seed)
{
    return fill(zeroed(length), length, seed);
}

static inline bool holds(const char *bytes, int length, int seed)
{
    for (int i = 0; i < length; i++) {
        if (bytes[i] != pattern(seed, i))
            return false;
    }
    return true;
}

static inline int length_of(const MPI_Status *status)
{
    int length;
    MPI_Get_count(status, MPI_BYTE, &length);
    return length;
}

/* Receives a message that must have this length and pattern, and must not spill past its end. */
static inline void expect(int source, int tag, int length, int seed)
{
    char *bytes = zeroed(length + 1);
    MPI_Status status;
    MPI_Recv(bytes, length + 1, MPI_BYTE, source, tag, WORLD, &status);
    CHECK(length_of(&status) == length && holds(bytes, length, seed) && bytes[length] == 0);
    free(bytes);
}

static inline void wait_for_each(int count, MPI_Request *requests)
{
    for (int i = 0; i < count; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
}

#endif
