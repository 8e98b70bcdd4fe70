/* Where Cray's later releases kept this header. */
#include <catamount/cnos_mpi_os.h>
