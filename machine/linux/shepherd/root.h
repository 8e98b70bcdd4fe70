/* The file system as a job sees it. */
#ifndef MACHINE_LINUX_SHEPHERD_ROOT_H
#define MACHINE_LINUX_SHEPHERD_ROOT_H

#include "machine/linux/shepherd/shepherd.h"
#include "os/include/job.h"

#include <sys/types.h>

/*
 * Makes the service node's file system the root, mounts the job's own files and the node's /proc,
 * /sys and /dev over it, and enters the job's directory. `rank` is one of this node's. Returns the
 * process that serves the root.
 */
pid_t enter_root(const struct job_image *image, const struct shepherd_job *job, uint32_t rank);

#endif
