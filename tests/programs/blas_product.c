/* Multiplies and solves with the distribution's OpenBLAS, on as many threads as it chooses. */
#include <math.h>
#include <stdio.h>

#define N 256

int openblas_get_num_threads(void);
void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
            const double *, const int *, const double *, const int *, const double *, double *,
            const int *);
void dgesv_(const int *, const int *, double *, const int *, int *, double *, const int *, int *);

static double a[N * N], b[N * N], product[N * N];

int main(void)
{
    const int n = N;
    const double one = 1, zero = 0;
    double sum = 0, error = 0;
    int pivots[N], status;

    for (int i = 0; i < N * N; i++) { /* whole numbers, so that no order of adding rounds */
        a[i] = i % 7 - 3 + (i % (N + 1) == 0 ? 4 * N : 0);
        b[i] = i % 11;
    }
    dgemm_("N", "N", &n, &n, &n, &one, a, &n, b, &n, &zero, product, &n);
    for (int i = 0; i < N * N; i++)
        sum += product[i] * (i % 13);
    dgesv_(&n, &n, a, &n, pivots, product, &n, &status);
    for (int i = 0; i < N * N; i++)
        error += fabs(product[i] - b[i]);
    printf("%d threads\nsum %.0f\nsolved %d\n", openblas_get_num_threads(), sum,
           status == 0 && error < 1e-6);
    return 0;
}
