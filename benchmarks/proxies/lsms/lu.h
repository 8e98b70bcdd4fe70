/* Dense complex matrices, by rows, and Gaussian elimination with partial pivoting. */
#ifndef LSMS_LU_H
#define LSMS_LU_H

#include "shared/complex_numbers.h"

/* A row has `order` coefficients and then `extra` right-hand sides, which become the solutions. */
void lu_solve(double complex *matrix, int order, int extra);

double lu_flops(int order, int extra);

#endif
