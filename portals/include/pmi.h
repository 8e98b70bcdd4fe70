/* As much of Cray's PMI as its Portals programs used on Linux in place of the cnos calls. */
#ifndef PMI_H
#define PMI_H

#define PMI_SUCCESS         0
#define PMI_FAIL            (-1)
#define PMI_ERR_INIT        1
#define PMI_ERR_INVALID_ARG 3

#define PMI_FALSE 0
#define PMI_TRUE  1

typedef int PMI_BOOL;

#ifdef __cplusplus
extern "C" {
#endif

/* These know nothing of MPI's own use of PMI, and do not disturb it. */
int PMI_Init(int *spawned);
int PMI_Initialized(PMI_BOOL *initialized);
int PMI_Finalize(void);

int PMI_Get_rank(int *rank);
int PMI_Get_size(int *size);
int PMI_Barrier(void);

/* Prints any message, and has the launcher end the job. It needs no PMI_Init, and seldom returns.
 */
int PMI_Abort(int status, const char *message);

/* Gives the array that cnos_get_nidpid_map does. */
int PMI_CNOS_Get_nidpid_map(void **map);

#ifdef __cplusplus
}
#endif

#endif
