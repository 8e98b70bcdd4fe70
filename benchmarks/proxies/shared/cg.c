#include "cg.h"

#include <mpi.h>

#include "numbers.h"
#include "proxy.h"
#include "timeline.h"

#define MAX_ITERATIONS 10000
#define RESIDUAL_DRIFT 10 /* by rounding, and by the preconditioner's norm */

long cg_least_iterations;

void cg_prepare(struct cg *cg)
{
    cg->inverse_diagonal = NEW(double, cg->length);
    cg->residual = NEW(double, cg->length);
    cg->preconditioned = NEW(double, cg->length);
    cg->direction = NEW(double, cg->length);
    cg->image = NEW(double, cg->length);
    if (cg->is_fused)
        cg->fresh_image = NEW(double, cg->length);
}

static void multiply(struct cg *cg, double *vector, double *result)
{
    cg->products++;
    cg->apply(cg->context, vector, result);
}

static void sum(struct cg *cg, double *values, int count)
{
    cg->sums++;
    if (cg->sum)
        COMMUNICATE(cg->sum(cg->context, values, count));
    else
        COMMUNICATE(
            MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD));
    timeline_allreduce(count * sizeof *values);
}

static double dot(const struct cg *cg, const double *first, const double *second)
{
    double total = 0;
    for (long i = 0; i < cg->length; i++)
        total += first[i] * second[i];
    return total;
}

/* Returns this rank's part of the residual's product with the result. */
static double precondition(struct cg *cg)
{
    double total = 0;
    for (long i = 0; i < cg->length; i++) {
        cg->preconditioned[i] = cg->inverse_diagonal[i] * cg->residual[i];
        total += cg->preconditioned[i] * cg->residual[i];
    }
    return total;
}

static void descend(struct cg *cg, double distance, double *solution)
{
    for (long i = 0; i < cg->length; i++) {
        solution[i] += distance * cg->direction[i];
        cg->residual[i] -= distance * cg->image[i];
    }
}

static void turn(const struct cg *cg, double *vector, const double *fresh, double kept)
{
    for (long i = 0; i < cg->length; i++)
        vector[i] = fresh[i] + kept * vector[i];
}

/* A NaN ends both loops at once, and cg_verify then fails. */
static bool is_done(double norm, double goal, int iterations)
{
    return !(norm > (iterations < cg_least_iterations ? 0 : goal));
}

static void iterate(struct cg *cg, double goal, double *solution)
{
    double before = INFINITY;
    for (int iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
        double norm = precondition(cg);
        sum(cg, &norm, 1);
        if (is_done(norm, goal, iteration))
            return;
        turn(cg, cg->direction, cg->preconditioned, norm / before);
        multiply(cg, cg->direction, cg->image);
        double curvature = dot(cg, cg->direction, cg->image);
        sum(cg, &curvature, 1);
        descend(cg, norm / curvature, solution);
        before = norm;
    }
}

/* The direction's image and curvature follow from the residual's, by recurrence. */
static void iterate_fused(struct cg *cg, double goal, double *solution)
{
    double before = INFINITY, curvature = 0;
    for (int iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
        double sums[2] = {precondition(cg)};
        multiply(cg, cg->preconditioned, cg->fresh_image);
        sums[1] = dot(cg, cg->preconditioned, cg->fresh_image);
        sum(cg, sums, 2);
        const double norm = sums[0], kept = norm / before;
        if (is_done(norm, goal, iteration))
            return;
        turn(cg, cg->direction, cg->preconditioned, kept);
        turn(cg, cg->image, cg->fresh_image, kept);
        curvature = sums[1] - square(kept) * curvature;
        descend(cg, norm / curvature, solution);
        before = norm;
    }
}

static void find_residual(struct cg *cg, const double *right_side, double *solution)
{
    for (long i = 0; i < cg->length; i++)
        cg->image[i] = cg->direction[i] = 0;
    multiply(cg, solution, cg->image);
    for (long i = 0; i < cg->length; i++)
        cg->residual[i] = right_side[i] - cg->image[i];
}

void cg_solve(struct cg *cg, const double *right_side, double *solution)
{
    double scale = 0;
    for (long i = 0; i < cg->length; i++)
        scale += cg->inverse_diagonal[i] * square(right_side[i]);
    sum(cg, &scale, 1);
    find_residual(cg, right_side, solution);
    (cg->is_fused ? iterate_fused : iterate)(cg, square(CG_TOLERANCE) * scale, solution);
}

void cg_verify(struct cg *cg, const char *name, const double *right_side, double *solution)
{
    find_residual(cg, right_side, solution);
    const double left = sum_of_ranks(dot(cg, cg->residual, cg->residual));
    const double scale = sum_of_ranks(dot(cg, right_side, right_side));
    verify(name, left == 0 ? 0 : sqrt(left / scale), RESIDUAL_DRIFT * CG_TOLERANCE);
}
