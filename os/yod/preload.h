#ifndef YOD_PRELOAD_H
#define YOD_PRELOAD_H

#include "os/yod/environment.h"

/* If IOBUF_PARAMS asks for anything, has the ranks load iobuf. Gives up if it is bad. */
void preload_iobuf(struct environment *environment);

/* Has mpi4py open CNW's MPICH, if the command is a Python. */
void preload_mpi_for_python(struct environment *environment, const char *command);

/* Says that a static program cannot have iobuf, if it was asked for. */
void preload_note_static(const struct environment *environment, const char *program);

#endif
