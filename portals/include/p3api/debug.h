/* Sandia's aids to debugging. The listings go to the standard output. */
#ifndef P3API_DEBUG_H
#define P3API_DEBUG_H

#include <portals3.h>

/* For PtlNIDebug. */
#define PTL_DBG_DROP   0x1
#define PTL_DBG_NI_ALL 0xffff
#define PTL_DBG_ALL    0xffffffff

#ifdef __cplusplus
extern "C" {
#endif

int PtlTblDump(ptl_handle_ni_t ni, int portal);
int PtlMEDump(ptl_handle_me_t me);
int PtlNIEqDump(ptl_handle_ni_t ni);

#ifdef __cplusplus
}
#endif

#endif
