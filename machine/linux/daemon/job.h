/* The node's one job, which the load protocol's agent drives and a shepherd runs. */
#ifndef MACHINE_LINUX_DAEMON_JOB_H
#define MACHINE_LINUX_DAEMON_JOB_H

#include "machine/linux/daemon/configuration.h"
#include "os/load/agent.h"

/* `device` is the driver's file. Returns what the agent should call. */
const struct agent_kernel *job_service(const struct configuration *configuration, int device);

/* The socket from the shepherd, or -1. When it is readable, job_hear_shepherd should be called. */
int job_socket(void);
void job_hear_shepherd(void);

#endif
