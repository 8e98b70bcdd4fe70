/* Where Cray kept it. */
#include <shmemx.h>
