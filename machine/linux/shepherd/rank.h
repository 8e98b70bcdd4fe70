/* A rank as its shepherd sees it: a process, and the relays of its streams. */
#ifndef MACHINE_LINUX_SHEPHERD_RANK_H
#define MACHINE_LINUX_SHEPHERD_RANK_H

#include "machine/linux/shepherd/meter.h"
#include "machine/linux/shepherd/relay.h"
#include "os/include/job.h"
#include "os/include/load.h"

#include <sys/types.h>

/* Each has the rank's lane of the same number. */
enum rank_relay {
    RELAY_STDIN = IO_STDIN,
    RELAY_STDOUT = IO_STDOUT,
    RELAY_STDERR = IO_STDERR,
    RELAY_PMI_REQUESTS,
    RELAY_PMI_REPLIES,
    RANK_RELAYS,
};

enum rank_state {
    RANK_WAITING,
    RANK_RUNNING,
    RANK_DRAINING, /* its process has ended, but yod may not have all of its output */
    RANK_REPORTED,
};

struct rank {
    enum rank_state state;
    pid_t pid;
    struct load_rank_end end; /* with its number and its cores from the start */
    struct relay relays[RANK_RELAYS];
};

void rank_start(struct rank *rank, const struct job_image *image, unsigned place);

/* The last two are from wait4(2). */
void rank_reaped(struct rank *rank, int status, const struct rusage *usage);

bool rank_is_drained(const struct rank *rank);

#endif
