/* Sandia's interface selectors. A process has one interface, and yod chooses its mode. */
#ifndef P3NAL_UTCP_H
#define P3NAL_UTCP_H

#include <portals3.h>

#define PTL_IFACE_UTCP  0
#define PTL_IFACE_UTCP0 0

/* PtlNIInit refuses these with PTL_IFACE_INVALID. */
#define PTL_IFACE_UTCP1 0x11
#define PTL_IFACE_UTCP2 0x12
#define PTL_IFACE_UTCP3 0x13

#endif
