/* Repeated measurements of one thing. Every sample is printed; none is picked as the best. */
#ifndef BENCHMARKS_SAMPLES_H
#define BENCHMARKS_SAMPLES_H

#define SAMPLES_MAX   1000
#define US_PER_SECOND 1e6

struct samples {
    int count;
    double values[SAMPLES_MAX];
};

double samples_median(const struct samples *samples);

/* Prints " median_UNIT=M samples_UNIT=A,B,C" and ends the line. */
void samples_print(const struct samples *samples, const char *unit);

#endif
