/* The job around a Portals program. All that is known of it comes from four variables. */
#ifndef PORTALS_RUNTIME_RUNTIME_H
#define PORTALS_RUNTIME_RUNTIME_H

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

#define RANK_VARIABLE     "PTL_MY_RID"
#define NID_MAP_VARIABLE  "PTL_NIDMAP"
#define PID_MAP_VARIABLE  "PTL_PIDMAP"
#define LAUNCHER_VARIABLE "PMI_FD"

struct number_list {
    uint32_t *numbers; /* the holder frees them */
    unsigned count;
};

/* variables.c. A variable that is unset or malformed gives an empty list, or -1. */
struct number_list ptl_read_list(const char *variable);
int ptl_read_number(const char *variable);

/*
 * launcher.c. Sends one line of PMI-1 and waits for the answer. Returns 0 if that is the command
 * `expected` and reports no failure, and otherwise an errno.
 */
int ptl_ask_launcher(const char *request, const char *expected);

#pragma GCC visibility pop

#endif
