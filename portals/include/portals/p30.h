/* The name by which Cray's file systems know the interface. */
#include <portals/portals3.h>
