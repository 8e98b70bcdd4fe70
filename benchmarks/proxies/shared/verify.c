#include "verify.h"

#include <math.h>
#include <mpi.h>
#include <stdio.h>

#include "common/benchmark.h"

double sum_of_ranks(double value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return value;
}

double largest_of_ranks(double value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return value;
}

/* MPI_MAX may drop a NaN, but not an infinity. */
void verify(const char *name, double error, double limit)
{
    const double worst = largest_of_ranks(isnan(error) ? INFINITY : fabs(error));
    if (world_rank != 0)
        return;
    printf("verify name=%s error=%.3e limit=%.3e\n", name, worst, limit);
    if (!(worst <= limit))
        benchmark_fail("the error in %s is %.3e, and may be %.3e", name, worst, limit);
}

void verify_conserved(const char *name, double before, double after, double scale)
{
    const double change = sum_of_ranks(after - before);
    verify(name, change / sum_of_ranks(scale), ROUNDING);
}

void print_answer(const char *name, double part)
{
    const double answer = sum_of_ranks(part);
    if (world_rank != 0)
        return;
    printf("answer name=%s value=%.15e\n", name, answer);
    if (!isfinite(answer))
        benchmark_fail("the %s is not a number", name);
}

void trial_add(struct trial *trial, double start, double found, double exact)
{
    trial->exact_squared += (exact - start) * (exact - start);
    trial->product += (exact - start) * (found - start);
    trial->error_squared += (found - exact) * (found - exact);
}

void trial_verify_rate(const struct trial *trial, const char *name, double limit)
{
    const double product = sum_of_ranks(trial->product);
    verify(name, product / sum_of_ranks(trial->exact_squared) - 1, limit);
}

void trial_verify(const struct trial *trial, const char *name, double limit)
{
    const double error_squared = sum_of_ranks(trial->error_squared);
    verify(name, sqrt(error_squared / sum_of_ranks(trial->exact_squared)), limit);
}
