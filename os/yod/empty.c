/* All the source of the libraries that stand in for another MPICH: see mpi_library.c. */
