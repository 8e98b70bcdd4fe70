/* Some programs look for Sandia's headers in this folder. */
#include <p3rt/p3rt.h>
