/* The rate of BLAS's matrix product, with a copy on every rank at once. The slowest counts. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/benchmark.h"
#include "common/rounds.h"

#define MAX_ORDER                (32 * KIBI)
#define FLOPS_PER_US_IN_A_GFLOPS 1e3

/* The elements are small whole numbers, so that no order of adding rounds. These are primes. */
#define A_VALUES 7
#define B_VALUES 11
#define WEIGHTS  13

/* Fortran's interface, which every BLAS has. The last two are the lengths of the strings. */
void dgemm_(const char *transpose_a, const char *transpose_b, const int *rows, const int *columns,
            const int *inner, const double *alpha, const double *a, const int *a_stride,
            const double *b, const int *b_stride, const double *beta, double *c,
            const int *c_stride, size_t transpose_a_length, size_t transpose_b_length);

static long min_order = 16;
static long max_order = KIBI;
static struct effort effort = {.samples = 6, .repetitions = 100, .budget_ms = 100};

static const struct benchmark dgemm = {
    .name = "dgemm",
    .format = 1,
    .summary = "Multiplies square matrices with BLAS, on all ranks at once.",
    .settings =
        (const struct setting[]){
            {"min-order", &min_order, 1, MAX_ORDER, "rows of the smallest matrix; they double"},
            {"max-order", &max_order, 1, MAX_ORDER, "rows of the largest"},
            EFFORT_SETTINGS(effort),
            {0},
        },
};

/* c = a b, by columns. */
struct product {
    int order;
    double *a, *b, *c;
    double *vectors; /* four of them, for the check */
};

static void multiply(void *context)
{
    const struct product *product = context;
    const int *order = &product->order;
    const double one = 1, zero = 0;
    dgemm_("N", "N", order, order, order, &one, product->a, order, product->b, order, &zero,
           product->c, order, 1, 1);
}

static void apply(int order, const double *matrix, const double *vector, double *result)
{
    for (int row = 0; row < order; row++)
        result[row] = 0;
    for (int column = 0; column < order; column++, matrix += order)
        for (int row = 0; row < order; row++)
            result[row] += matrix[row] * vector[column];
}

/* Freivalds's test, c w = a (b w). No weight is 0, so any one wrong element shows. */
static bool is_right(const struct product *product)
{
    const int order = product->order;
    double *weights = product->vectors;
    double *halfway = weights + order, *expected = halfway + order, *found = expected + order;
    for (int index = 0; index < order; index++)
        weights[index] = 1 + index % WEIGHTS;
    apply(order, product->b, weights, halfway);
    apply(order, product->a, halfway, expected);
    apply(order, product->c, weights, found);
    for (int row = 0; row < order; row++)
        if (found[row] != expected[row])
            return false;
    return true;
}

static void measure(struct product *product)
{
    const long elements = (long)product->order * product->order;
    for (long index = 0; index < elements; index++) {
        product->a[index] = (double)(1 + (index + world_rank) % A_VALUES);
        product->b[index] = (double)(1 + index % B_VALUES);
    }
    struct rounds rounds = {.comm = MPI_COMM_WORLD, .step = multiply, .context = product};
    rounds_rehearse(&rounds, &effort);
    for (long index = 0; index < elements; index++)
        product->c[index] = NAN;
    struct samples samples = rounds_time(&rounds, &effort);
    if (!is_right(product))
        benchmark_fail("the product of order %d is wrong", product->order);
    if (world_rank != 0)
        return;

    const double flops = 2.0 * (double)elements * product->order;
    for (int sample = 0; sample < samples.count; sample++)
        samples.values[sample] = flops / samples.values[sample] / FLOPS_PER_US_IN_A_GFLOPS;
    printf("rate order=%d repetitions=%ld", product->order, rounds.repetitions);
    samples_print(&samples, "gflops");
}

int main(int argc, char **argv)
{
    benchmark_start(&dgemm, argc, argv);
    if (min_order > max_order)
        benchmark_refuse("--min-order is above --max-order");
    const size_t bytes = max_order * max_order * sizeof(double);
    struct product product = {0};
    product.a = benchmark_allocate(bytes);
    product.b = benchmark_allocate(bytes);
    product.c = benchmark_allocate(bytes);
    product.vectors = benchmark_allocate(4 * max_order * sizeof(double));
    benchmark_print_header();

    for (product.order = (int)min_order; product.order <= max_order; product.order *= 2)
        measure(&product);
    free(product.a);
    free(product.b);
    free(product.c);
    free(product.vectors);
    return benchmark_finish();
}
