/* The value of -noise. */
#ifndef YOD_NOISE_H
#define YOD_NOISE_H

#include <stdbool.h>

#include "os/include/job.h"

#define NOISE_SYNTAX                                                                               \
    "catamount or FREQUENCY:DURATION, as in 100Hz:25us, then any of :aligned, :random and "        \
    ":ranks=FIRST[-LAST[/STEP]]; up to 50kHz, and at most half of the time"

/* Replaces all the sources. Returns false if the text is not as NOISE_SYNTAX says. */
bool noise_parse(const char *text, struct job_noise sources[JOB_NOISE_SOURCES]);

#endif
