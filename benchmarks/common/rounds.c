#include "rounds.h"

#define US_PER_MS 1e3

static double mean_us(const struct rounds *rounds, long repetitions)
{
    double start = MPI_Wtime();
    for (long done = 0; done < repetitions; done++)
        rounds->step(rounds->context);
    return (MPI_Wtime() - start) * US_PER_SECOND / (double)repetitions;
}

long rounds_affordable(MPI_Comm comm, const struct effort *effort, double step_us)
{
    MPI_Allreduce(MPI_IN_PLACE, &step_us, 1, MPI_DOUBLE, MPI_MAX, comm);

    double sample_us = (double)effort->budget_ms * US_PER_MS / (double)effort->samples;
    if (step_us * (double)effort->repetitions <= sample_us)
        return effort->repetitions;
    return step_us >= sample_us ? 1 : (long)(sample_us / step_us);
}

void rounds_rehearse(struct rounds *rounds, const struct effort *effort)
{
    rounds->step(rounds->context);
    rounds->repetitions = rounds_affordable(rounds->comm, effort, mean_us(rounds, 1));
}

struct samples rounds_time(const struct rounds *rounds, const struct effort *effort)
{
    struct samples samples = {.count = (int)effort->samples};
    /* Ranks leave a collective at different times. A step that is not timed brings them level. */
    rounds->step(rounds->context);
    for (int sample = 0; sample < samples.count; sample++)
        samples.values[sample] = mean_us(rounds, rounds->repetitions);
    MPI_Allreduce(MPI_IN_PLACE, samples.values, samples.count, MPI_DOUBLE, MPI_MAX, rounds->comm);
    return samples;
}
