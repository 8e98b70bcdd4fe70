/* Times a step that all the ranks of a communicator take together, many times over. */
#ifndef BENCHMARKS_ROUNDS_H
#define BENCHMARKS_ROUNDS_H

#include <mpi.h>

#include "options.h"
#include "samples.h"

#define ROUNDS_MAX_BUDGET_MS 3600000

struct effort {
    long samples, repetitions, budget_ms;
};

/* The options that set an effort, for a benchmark's list. */
/* clang-format off */
#define EFFORT_SETTINGS(effort) EFFORT_SETTINGS_UP_TO(effort, MEBI)
#define EFFORT_SETTINGS_UP_TO(effort, most) \
    {"samples", &(effort).samples, 1, SAMPLES_MAX, "samples at each size"}, \
    {"repetitions", &(effort).repetitions, 1, most, "the most repetitions in a sample"}, \
    {"budget-ms", &(effort).budget_ms, 1, ROUNDS_MAX_BUDGET_MS, "time for the samples of one size"}
/* clang-format on */

struct rounds {
    MPI_Comm comm;
    void (*step)(void *context);
    void *context;
    long repetitions;
};

/* The repetitions that a sample can afford, if a step took this rank `step_us`. Collective. */
long rounds_affordable(MPI_Comm comm, const struct effort *effort, double step_us);

/* Warms the step up, and sets the repetitions that a sample can afford. Collective. */
void rounds_rehearse(struct rounds *rounds, const struct effort *effort);

/* A sample is a step's mean time in microseconds, on the rank that took longest. Collective. */
struct samples rounds_time(const struct rounds *rounds, const struct effort *effort);

#endif
