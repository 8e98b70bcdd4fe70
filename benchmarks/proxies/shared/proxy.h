/*
 * The frame of every proxy: its common options, its timed steps and their phases, and its output.
 * A proxy starts, sets up, runs a trial whose answer is known, times its steps, and finishes.
 */
#ifndef PROXIES_PROXY_H
#define PROXIES_PROXY_H

#include "common/benchmark.h"
#include "memory.h"
#include "verify.h"

#define PROXY_FORMAT     1
#define PROXY_MAX_BLOCKS MEBI
#define PROXY_MAX_STEPS  MEBI

struct proxy_options {
    int size, scaling;
    long blocks; /* the problem is this many times what a rank has in weak scaling */
    long steps;
};

extern struct proxy_options proxy;

/* The common options, for a proxy's lists. */
/* clang-format off */
#define PROXY_SETTINGS \
    {"blocks", &proxy.blocks, 1, PROXY_MAX_BLOCKS, "blocks in the problem, in strong scaling (default 4)"}, \
    {"steps", &proxy.steps, 1, PROXY_MAX_STEPS, "steps to time"}
#define PROXY_SELECTIONS \
    {"size", &proxy.size, "test|emulated|hardware", "sets each number that is not given"}, \
    {"scaling", &proxy.scaling, "weak|strong", "a block for each rank, or a fixed problem"}
/* clang-format on */

/* What one rank does in a step. Messages to itself do not count. */
struct signature {
    double sends;
    double collectives;
    long message_bytes;      /* the largest that it sends, alone or within a collective */
    long most_message_bytes; /* where the data decide, that lies between the two; otherwise 0 */
};

static inline void signature_note_message(struct signature *signature, long bytes)
{
    if (bytes > signature->message_bytes)
        signature->message_bytes = bytes;
}

/* `phases` ends with NULL. */
void proxy_start(const struct benchmark *benchmark, const char *const *phases, int argc,
                 char **argv);

/* Gives a setting its value for --size, unless the user has given one. */
void proxy_default(long *setting, long test, long emulated, long hardware);

/* Charges the time from now on to `phase`, and returns the phase before. */
int proxy_enter(int phase);

/* Times the steps, within MPI_Pcontrol(1) and (0), and prints their times. Collective. */
void proxy_time(void (*step)(void *state), void *state);

/* The slowest rank's time, in all and in one phase. */
double proxy_seconds(void);
double proxy_phase_seconds(int phase);

/* `phase` is empty for a figure of the whole run. */
void proxy_print_rate(const char *phase, double value, const char *unit);
void proxy_print_grind_time(const char *phase, double seconds, double items);

/* Prints the signature and the verdict, stops MPI and returns the exit status. Collective. */
int proxy_finish(struct signature signature);

#endif
