/* Some programs look for Sandia's headers in this folder. */
#include <p3nal_utcp.h>
