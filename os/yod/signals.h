/* The signals that yod passes on to the ranks, read from a descriptor like any other event. */
#ifndef YOD_SIGNALS_H
#define YOD_SIGNALS_H

#include <signal.h>

#include "os/yod/waits.h"

struct signals {
    int fd;
    sigset_t caught;
    int last;           /* the latest signal */
    milliseconds since; /* and when it came */
};

/* From here on, SIGUSR1 and SIGUSR2 do nothing unless the signals are open. */
void signals_prepare(struct signals *signals);

/* Signals that yod was started to ignore, as by nohup, stay ignored. */
void signals_open(struct signals *signals);

/* From here on they act on yod, as they did before signals_open. */
void signals_close(struct signals *signals);

/* The next signal that has come, or 0. */
int signals_next(struct signals *signals);

#endif
