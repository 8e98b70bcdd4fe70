/* Catamount's view of the job. Every call works before PtlInit, and beside MPI. */
#ifndef CATAMOUNT_CNOS_MPI_OS_H
#define CATAMOUNT_CNOS_MPI_OS_H

#include <catamount/types.h>
#include <portals/portals3.h>

#define CNOS_LAUNCHER_NONE 0
#define CNOS_LAUNCHER_YOD  1

typedef ptl_process_id_t cnos_nidpid_map_t;

#ifdef __cplusplus
extern "C" {
#endif

int cnos_launcher(void);

/* These three return -1 in a process that no launcher started. */
int cnos_get_rank(void);
int cnos_get_size(void);

/* Gives each rank's id under PTL_PID_ANY, in a new array that may be freed. Returns its length. */
int cnos_get_nidpid_map(cnos_nidpid_map_t **map);

/*
 * Returns 0 once every rank has called it, with their earlier entries and descriptors in place.
 * If the launcher cannot be reached, it says so and returns -1.
 */
int cnos_barrier(void);

/* The launcher sets up the barrier and sees each rank start and end, so these have no work. */
void cnos_barrier_init(ptl_handle_ni_t ni);
void cnos_pm_barrier(int finished);

/* The map cannot be changed: this returns 0 if it has `id` for the caller already, and else -1. */
int cnos_register_ptlid(ptl_process_id_t id);

/* The bytes of SHMEM's symmetric heap, or 0 if SHMEM is not running. */
size_t cnos_shmem_size(void);

/*
 * Signals the caller, or with a rank of -1 the whole job. Returns 0, or -1 and sets errno: ENOTSUP
 * for any other single rank, ESRCH for one that does not exist, EINVAL for a bad signal.
 */
int killrank(rank_t rank, int number);

#ifdef __cplusplus
}
#endif

#endif
