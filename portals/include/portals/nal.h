/* Cray's interface selectors, which come with the rest of its dialect. */
#include <portals/portals3.h>
