/* Arithmetic that has no answer: what it gives, what it flags, and what it raises when unmasked. */
#include "tests/suites/libc/show.h"

#include <fenv.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <setjmp.h>
#include <signal.h>

#define FLAGGED(expression)                                                                        \
    (feclearexcept(FE_ALL_EXCEPT), errno = 0, result = (expression), show_flags(#expression))

/* The x87 reports an exception at its next instruction that waits. */
#define TRAPPED(exceptions, expression)                                                            \
    do {                                                                                           \
        int code = sigsetjmp(escape, 1);                                                           \
                                                                                                   \
        if (code == 0) {                                                                           \
            feclearexcept(FE_ALL_EXCEPT);                                                          \
            feenableexcept(exceptions);                                                            \
            result = (expression);                                                                 \
            __asm__ volatile("fwait");                                                             \
        }                                                                                          \
        fedisableexcept(FE_ALL_EXCEPT);                                                            \
        printf("%s: SIGFPE with code %d\n", #expression, code);                                    \
    } while (0)

static volatile double zero, one = 1, huge = DBL_MAX, tiny = DBL_MIN;
static volatile long double long_huge = LDBL_MAX, long_tiny = LDBL_MIN, result;
static volatile int none, minus_one = -1, least = INT_MIN;
static sigjmp_buf escape;

static void show_flags(const char *expression)
{
    int flags = fetestexcept(FE_ALL_EXCEPT), error = errno;

    printf("%s: %Lg, flags %#x, errno %d\n", expression, fabsl(result), flags, error);
}

static void masked(void)
{
    FLAGGED(one / zero);
    FLAGGED(zero / zero);
    FLAGGED(huge * huge);
    FLAGGED(tiny * tiny);
    FLAGGED(tiny / 4);
    FLAGGED(one / 3);
    FLAGGED(one / zero - one / zero);
    FLAGGED(lrint(huge));
    FLAGGED(long_huge * long_huge);
    FLAGGED(sqrt(-one));
    FLAGGED(log(zero));
    FLAGGED(acos(2 * one));
    FLAGGED(exp(1000 * one));
    FLAGGED(pow(zero, -one));
    FLAGGED(fmod(one, zero));
}

static void leap(int number, siginfo_t *information, void *context)
{
    (void)number, (void)context;
    siglongjmp(escape, information->si_code);
}

static void unmasked(void)
{
    sigaction(SIGFPE, &(struct sigaction){.sa_sigaction = leap, .sa_flags = SA_SIGINFO}, NULL);
    TRAPPED(0, least % none);
    TRAPPED(0, least % minus_one);
    TRAPPED(FE_DIVBYZERO, long_tiny / zero);
    TRAPPED(FE_INVALID, (long double)zero / zero);
    TRAPPED(FE_OVERFLOW, long_huge * long_huge);
    TRAPPED(FE_UNDERFLOW, long_tiny * long_tiny);
    TRAPPED(FE_INEXACT, (long double)one / 3);
    TRAPPED(FE_INVALID, long_tiny / zero);
}

/* With an argument, it ends by dividing by zero with no handler. */
int main(int count, char **arguments)
{
    (void)arguments;
    if (count > 1)
        return least / none;
    masked();
    unmasked();
    return 0;
}
