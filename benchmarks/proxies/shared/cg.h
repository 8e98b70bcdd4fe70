/* Conjugate gradients, with the diagonal as preconditioner, for a matrix spread over all ranks. */
#ifndef PROXIES_CG_H
#define PROXIES_CG_H

#include <stdbool.h>

#define CG_TOLERANCE 1e-9

/* With this, a solve can take the same iterations on any number of ranks. */
extern long cg_least_iterations;

#define CG_SETTING                                                                                 \
    {"least-iterations", &cg_least_iterations, 0, 1000, "of each solve, even if it has converged"}

/*
 * Vectors may hold ghosts among their entries. `apply` fills those of its argument, and must leave
 * those of its result at 0, as they are in the right-hand side.
 */
struct cg {
    long length;
    void (*apply)(void *context, double *vector, double *result);
    void (*sum)(void *context, double *values, int count); /* over ranks; NULL for MPI_Allreduce */
    void *context;
    bool is_fused; /* Chronopoulos and Gear's variant, with one sum an iteration in place of two */

    double *inverse_diagonal; /* for the caller to fill */
    double *residual, *preconditioned, *direction, *image, *fresh_image;
    long products, sums; /* so far, for the caller to reset */
};

/* Allocates vectors for up to `cg->length` entries. */
void cg_prepare(struct cg *cg);

/* Improves `solution` until the residual is CG_TOLERANCE of the right-hand side. Collective. */
void cg_solve(struct cg *cg, const double *right_side, double *solution);

/* Holds the true residual to that tolerance, and not the one that the iteration carried. */
void cg_verify(struct cg *cg, const char *name, const double *right_side, double *solution);

#endif
