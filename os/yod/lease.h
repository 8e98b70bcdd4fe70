/*
 * The job's nodes. `cnw lease` takes them from a running machine or boots a private one, and holds
 * them until a pipe from yod closes: however yod ends, nothing stays behind.
 */
#ifndef YOD_LEASE_H
#define YOD_LEASE_H

#include <stdbool.h>
#include <stdint.h>

#include "os/yod/child.h"
#include "os/yod/options.h"
#include "os/yod/support.h"

struct lease {
    struct child holder;
    struct buffer answer;        /* which the strings below lie in */
    const char *fabric;          /* the path of its socket */
    const char *consoles;        /* the folder of the nodes' logs */
    const char *model;           /* that the exact clock simulates */
    uint32_t counts[MOST_PARTS]; /* of each part's nodes */
    uint32_t *nids;              /* part after part */
    uint64_t *memory_bytes;      /* of each of those */
    bool oversubscribed;
    bool exact_clock; /* false, even if it was asked for, where its emulator cannot be had */
};

/* Gives up, with the machine's own reason, if the nodes cannot be had. */
struct lease lease_acquire(const struct options *options);

/* The last lines of a node's console, indented. Empty if it has none. */
struct buffer lease_console_tail(const struct lease *lease, uint32_t nid);

/* Returns once the nodes are free, or the private machine is gone. */
void lease_release(struct lease *lease);

#endif
