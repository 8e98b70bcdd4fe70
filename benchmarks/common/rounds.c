#include "rounds.h"

#define US_PER_SECOND 1e6
#define US_PER_MS     1e3

static double mean_us(const struct rounds *rounds, long repetitions)
{
    double start = MPI_Wtime();
    for (long done = 0; done < repetitions; done++)
        rounds->step(rounds->context);
    return (MPI_Wtime() - start) * US_PER_SECOND / (double)repetitions;
}

void rounds_rehearse(struct rounds *rounds, const struct effort *effort)
{
    rounds->step(rounds->context);
    double step_us = mean_us(rounds, 1);
    MPI_Allreduce(MPI_IN_PLACE, &step_us, 1, MPI_DOUBLE, MPI_MAX, rounds->comm);

    double sample_us = (double)effort->budget_ms * US_PER_MS / (double)effort->samples;
    if (step_us * (double)effort->repetitions <= sample_us)
        rounds->repetitions = effort->repetitions;
    else
        rounds->repetitions = step_us >= sample_us ? 1 : (long)(sample_us / step_us);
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
