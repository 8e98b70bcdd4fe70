/* Complex products without C's care for infinities, which costs a call for each. */
#ifndef PROXIES_COMPLEX_NUMBERS_H
#define PROXIES_COMPLEX_NUMBERS_H

#include <complex.h>

/* glibc defines it for gcc alone. */
#ifndef CMPLX
#define CMPLX(real, imaginary) __builtin_complex((double)(real), (double)(imaginary))
#endif

static inline double complex times(double complex first, double complex second)
{
    return CMPLX(creal(first) * creal(second) - cimag(first) * cimag(second),
                 creal(first) * cimag(second) + cimag(first) * creal(second));
}

static inline double complex times_i(double complex value)
{
    return CMPLX(-cimag(value), creal(value));
}

#endif
