/* Portals 3.3, in Sandia's dialect. A file that includes both dialects gets the first. */
#ifndef PORTALS3_H
#define PORTALS3_H

#include <p3/calls.h>

#endif
