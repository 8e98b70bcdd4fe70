/*
 * Memory bandwidth, after McCalpin's STREAM. All ranks run each kernel at once, and a sample is
 * the bytes that all of them moved over the time that the slowest took.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/benchmark.h"
#include "common/samples.h"

/* A trial multiplies `a` by s * s + 2 * s, which this scalar keeps near 1 for any length of run. */
#define SCALAR       0.415
#define TOLERANCE    1e-11
#define START_VALUES 1021 /* a prime, so that a page in the wrong place shows */
#define BYTES_PER_MB 1e6

static long elements = 4 * MEBI;
static long trials = 20;

static const struct benchmark streams = {
    .name = "streams",
    .format = 1,
    .summary = "Measures the memory bandwidth of all ranks together: Copy, Scale, Add and Triad.",
    .settings =
        (const struct setting[]){
            {"elements", &elements, KIBI, KIBI *MEBI, "doubles in each of a rank's three arrays"},
            {"samples", &trials, 1, SAMPLES_MAX, "timed trials, after one that is not"},
            {0},
        },
};

struct arrays {
    double *a, *b, *c;
    long length;
};

static void copy(struct arrays arrays)
{
    for (long index = 0; index < arrays.length; index++)
        arrays.c[index] = arrays.a[index];
}

static void scale(struct arrays arrays)
{
    for (long index = 0; index < arrays.length; index++)
        arrays.b[index] = SCALAR * arrays.c[index];
}

static void add(struct arrays arrays)
{
    for (long index = 0; index < arrays.length; index++)
        arrays.c[index] = arrays.a[index] + arrays.b[index];
}

static void triad(struct arrays arrays)
{
    for (long index = 0; index < arrays.length; index++)
        arrays.a[index] = arrays.b[index] + SCALAR * arrays.c[index];
}

static const struct kernel {
    const char *name;
    void (*run)(struct arrays);
    int arrays_moved;
} kernels[] = {{"copy", copy, 2}, {"scale", scale, 2}, {"add", add, 3}, {"triad", triad, 3}};

#define KERNELS (sizeof kernels / sizeof *kernels)

static double start_value(long index)
{
    return (double)(1 + (index + world_rank) % START_VALUES);
}

static bool is_close(double value, double expected)
{
    return value > expected * (1 - TOLERANCE) && value < expected * (1 + TOLERANCE);
}

/* Compares every element with what `rounds` of the four kernels must make of its start value. */
static void check(struct arrays arrays, long rounds)
{
    const double growth = SCALAR * SCALAR + 2 * SCALAR;
    double before_last = 1;
    for (long round = 1; round < rounds; round++)
        before_last *= growth;

    for (long index = 0; index < arrays.length; index++) {
        double a = before_last * start_value(index);
        if (!is_close(arrays.a[index], growth * a) || !is_close(arrays.b[index], SCALAR * a) ||
            !is_close(arrays.c[index], (1 + SCALAR) * a)) {
            benchmark_fail("element %ld is wrong", index);
            return;
        }
    }
}

/* Runs a kernel on all ranks at once, and returns their bandwidth in MB/s. */
static double bandwidth(const struct kernel *kernel, struct arrays arrays)
{
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    kernel->run(arrays);
    double seconds = MPI_Wtime() - start;
    double slowest = 0;
    MPI_Allreduce(&seconds, &slowest, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    double bytes = (double)arrays.length * sizeof(double) * kernel->arrays_moved * world_size;
    return bytes / BYTES_PER_MB / slowest;
}

int main(int argc, char **argv)
{
    benchmark_start(&streams, argc, argv);
    struct arrays arrays = {.length = elements};
    arrays.a = benchmark_allocate(elements * sizeof(double));
    arrays.b = benchmark_allocate(elements * sizeof(double));
    arrays.c = benchmark_allocate(elements * sizeof(double));
    for (long index = 0; index < elements; index++)
        arrays.a[index] = start_value(index);
    benchmark_print_header();

    static struct samples samples[KERNELS];
    for (size_t kernel = 0; kernel < KERNELS; kernel++)
        bandwidth(&kernels[kernel], arrays);
    for (long trial = 0; trial < trials; trial++)
        for (size_t kernel = 0; kernel < KERNELS; kernel++)
            samples[kernel].values[samples[kernel].count++] = bandwidth(&kernels[kernel], arrays);
    check(arrays, trials + 1);

    for (size_t kernel = 0; world_rank == 0 && kernel < KERNELS; kernel++) {
        printf("bandwidth kernel=%s", kernels[kernel].name);
        samples_print(&samples[kernel], "mb_per_s");
    }
    free(arrays.a);
    free(arrays.b);
    free(arrays.c);
    return benchmark_finish();
}
