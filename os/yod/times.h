/* The line of -times: how long a job took to load, start up, run and exit. */
#ifndef YOD_TIMES_H
#define YOD_TIMES_H

#include <stdint.h>

#include "os/yod/simulation.h"

enum moment {
    MOMENT_OFFERED,    /* yod offers the image to the nodes */
    MOMENT_STARTED,    /* it orders them to start the ranks */
    MOMENT_ACQUAINTED, /* the ranks have each other's addresses, as they do late in MPI_Init */
    MOMENT_FINALIZED,  /* the last of them has left MPI, or else has ended */
    MOMENT_ENDED,      /* it hears of the last rank's end */
    MOMENTS
};

struct times {
    uint64_t ns[MOMENTS];
    enum moment latest; /* that has been noted */
};

/* By the job's clock. Every later moment is taken to be now too, until it is noted itself. */
void times_note(struct times *times, const struct simulation *simulation, enum moment moment);

void times_report(const struct times *times);

#endif
