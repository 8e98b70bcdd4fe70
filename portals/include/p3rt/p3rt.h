/*
 * Sandia's rank helpers. They start out with what the launcher has put in the environment, and the
 * setters change only what the getters say. `ni` is the open interface, or PTL_INVALID_HANDLE at
 * any time. PTL_FAIL means that neither the environment nor a setter has given the answer.
 */
#ifndef P3RT_P3RT_H
#define P3RT_P3RT_H

#include <portals3.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A rank or size of -1 is taken from the environment. */
int PtlSetRank(ptl_handle_ni_t ni, unsigned rank, unsigned size);
int PtlGetRank(ptl_handle_ni_t ni, unsigned *rank, unsigned *size);

/* PTL_PROCESS_INVALID for a rank that the maps do not reach. */
int PtlGetRankId(ptl_handle_ni_t ni, unsigned rank, ptl_process_id_t *id);

/* The maps are by rank, and are copied. A getter fills at most `size` elements. */
int PtlSetNIDMap(ptl_handle_ni_t ni, const ptl_nid_t *map, unsigned size);
int PtlGetNIDMap(ptl_handle_ni_t ni, ptl_nid_t *map, unsigned size);
int PtlSetPIDMap(ptl_handle_ni_t ni, const ptl_pid_t *map, unsigned size) PTL_DIALECT(PtlSetPIDMap);
int PtlGetPIDMap(ptl_handle_ni_t ni, ptl_pid_t *map, unsigned size) PTL_DIALECT(PtlGetPIDMap);

#ifdef __cplusplus
}
#endif

#endif
