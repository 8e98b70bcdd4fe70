/* Gives CNW's MPICH to a program that was built against another of the same ABI. */
#ifndef YOD_MPI_LIBRARY_H
#define YOD_MPI_LIBRARY_H

#include "os/yod/libraries.h"

/*
 * Has the loader take CNW's in place of any other that it sought for `program`. Returns whether
 * that changed the environment, and so the libraries. Gives up on an MPI of another ABI.
 */
bool mpi_library_replace(struct environment *environment, const struct libraries *libraries,
                         const char *program);

#endif
