#include "lu.h"

#include <math.h>

#define FLOPS_AN_UPDATE 8

static double size_of(double complex value)
{
    return fabs(creal(value)) + fabs(cimag(value));
}

static void subtract(double complex *restrict row, const double complex *restrict other,
                     double complex factor, int from, int to)
{
    for (int column = from; column < to; column++)
        row[column] -= times(factor, other[column]);
}

/* Brings the row with the largest entry in the column up to the diagonal, and scales it to 1 there.
 */
static void pivot(double complex *matrix, int order, int width, int column)
{
    double complex *row = matrix + (long)column * width, *best = row;
    for (double complex *other = row; other < matrix + (long)order * width; other += width)
        if (size_of(other[column]) > size_of(best[column]))
            best = other;
    const double complex inverse = 1 / best[column];
    for (int each = column; each < width; each++) {
        const double complex scaled = times(best[each], inverse);
        best[each] = row[each];
        row[each] = scaled;
    }
}

void lu_solve(double complex *matrix, int order, int extra)
{
    const int width = order + extra;
    for (int column = 0; column < order; column++) {
        pivot(matrix, order, width, column);
        const double complex *own = matrix + (long)column * width;
        for (double complex *row = matrix + (column + 1L) * width;
             row < matrix + (long)order * width; row += width)
            subtract(row, own, row[column], column + 1, width);
    }
    for (int column = order - 1; column > 0; column--) {
        const double complex *own = matrix + (long)column * width;
        for (double complex *row = matrix; row < own; row += width)
            subtract(row, own, row[column], order, width);
    }
}

double lu_flops(int order, int extra)
{
    return FLOPS_AN_UPDATE * pow(order, 2) * (order / 3.0 + extra);
}
