/* The configuration that the kernel's command line names, and the proof that it is in force. */
#ifndef MACHINE_LINUX_DAEMON_CONFIGURATION_H
#define MACHINE_LINUX_DAEMON_CONFIGURATION_H

#include <stdbool.h>

struct configuration {
    bool is_tuned;
    unsigned cores;
};

/* Reads it from init's environment, sets what no command line can, and lets the kernel settle. */
struct configuration configure(void);

/* If it is not, says how on the console. */
bool is_in_force(const struct configuration *configuration);

#endif
