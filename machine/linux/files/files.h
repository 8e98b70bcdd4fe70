/* How a job's shepherd starts the program that serves the service node's files to the kernel. */
#ifndef MACHINE_LINUX_FILES_FILES_H
#define MACHINE_LINUX_FILES_FILES_H

#include "os/include/io.h"

/*
 * Its arguments are yod's nid, a rank of this node, how many nodes the job has, the bytes of the
 * node's /tmp (0 for none), and the user's uid and gid.
 */
#define FILES_PROGRAM "/files"
#define FILES_FUSE_FD 0

/* The one lane of that rank's that carries the whole node's file calls. */
#define FILES_LANE (IO_LANES - 1)

#endif
