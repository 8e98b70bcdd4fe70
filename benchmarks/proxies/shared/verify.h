/* How a proxy shows that its results are right. Every function that returns nothing prints. */
#ifndef PROXIES_VERIFY_H
#define PROXIES_VERIFY_H

/* The limit of an error that only rounding causes. */
#define ROUNDING 1e-10

/* These and all below are collective, but for trial_add. */
double sum_of_ranks(double value);
double largest_of_ranks(double value);

/* Fails the run unless every rank's error is a number, and within the limit. */
void verify(const char *name, double error, double limit);

/* For a total that must not change, as a share of `scale`. The arguments are this rank's parts. */
void verify_conserved(const char *name, double before, double after, double scale);

/* Sums the ranks' parts to a number that depends on the whole solution, and on nothing else. */
void print_answer(const char *name, double part);

/*
 * Sets the change that a solver made against the change that the equations demand. A solver that
 * does nothing is wrong by 1, however short the step.
 */
struct trial {
    double exact_squared, product, error_squared;
};

void trial_add(struct trial *trial, double start, double found, double exact);

/* The change's size along the exact one, which a scheme's own diffusion leaves alone. */
void trial_verify_rate(const struct trial *trial, const char *name, double limit);

/* All of the error. */
void trial_verify(const struct trial *trial, const char *name, double limit);

#endif
