/* Portals 3.3, in Cray's dialect. A file that includes both dialects gets the first. */
#ifndef PORTALS_PORTALS3_H
#define PORTALS_PORTALS3_H

#ifndef P3_TYPES_H
#define PTL_CRAY_DIALECT 1
#endif

#include <p3/calls.h>
#include <p3/cray.h>

#endif
