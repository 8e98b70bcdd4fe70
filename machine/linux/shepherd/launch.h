/* Making a rank's process. */
#ifndef MACHINE_LINUX_SHEPHERD_LAUNCH_H
#define MACHINE_LINUX_SHEPHERD_LAUNCH_H

#include "machine/linux/shepherd/rank.h"
#include "os/include/io.h"
#include "os/include/job.h"

#include <sys/types.h>

/* The process leads a group of its own. If it cannot run the program, it says so and fails. */
pid_t launch(const struct job_image *image, const struct rank *rank, unsigned place,
             const int streams[IO_STREAMS]);

#endif
