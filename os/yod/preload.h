#ifndef YOD_PRELOAD_H
#define YOD_PRELOAD_H

#include "os/yod/environment.h"

/* The path of a file in the tree that yod was installed in. The caller frees it. */
char *preload_installed(const char *folder, const char *name);

/* Has the ranks load such a file first. Returns false if they already were to. */
bool preload_library(struct environment *environment, const char *folder, const char *library);

/* If IOBUF_PARAMS asks for anything, has the ranks load iobuf. Gives up if it is bad. */
void preload_iobuf(struct environment *environment);

/* Where the kernel would keep a rank's threads on one of its cores, loads machine/linux/spread.c.
 */
void preload_thread_spreader(struct environment *environment, enum target target, uint32_t depth);

/* For MPI_COLL_OPT_ON, loads portals/collectives, unless MPICH knows the nodes itself. */
void preload_collectives(struct environment *environment);

/* Has mpi4py open CNW's MPICH, if the command is a Python. */
void preload_mpi_for_python(struct environment *environment, const char *command);

/* Says that a static program cannot have iobuf, if it was asked for. */
void preload_note_static(const struct environment *environment, const char *program);

#endif
