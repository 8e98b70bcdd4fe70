/* Where Cray kept it. */
#include <shmem.h>
