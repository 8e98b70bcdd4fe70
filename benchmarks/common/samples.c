#include "samples.h"

#include <stdio.h>
#include <stdlib.h>

static int ascending(const void *left, const void *right)
{
    double first = *(const double *)left;
    double second = *(const double *)right;
    return (first > second) - (first < second);
}

double samples_median(const struct samples *samples)
{
    struct samples sorted = *samples;
    qsort(sorted.values, sorted.count, sizeof *sorted.values, ascending);
    return (sorted.values[(sorted.count - 1) / 2] + sorted.values[sorted.count / 2]) / 2;
}

void samples_print(const struct samples *samples, const char *unit)
{
    printf(" median_%s=%.6g samples_%s=", unit, samples_median(samples), unit);
    for (int index = 0; index < samples->count; index++)
        printf("%s%.6g", index ? "," : "", samples->values[index]);
    printf("\n");
}
