/* Catamount's calls. Ids are filled in at Sandia's width, which serves both dialects. */
#include "portals/runtime/runtime.h"
#include "portals/user/library.h"

#include <catamount/cnos_mpi_os.h>
#include <catamount/dclock.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#define EVERY_RANK (-1)

int cnos_launcher(void)
{
    return cnos_get_rank() >= 0 && cnos_get_size() > 0 ? CNOS_LAUNCHER_YOD : CNOS_LAUNCHER_NONE;
}

int cnos_get_rank(void)
{
    return ptl_read_number(RANK_VARIABLE);
}

int cnos_get_size(void)
{
    struct number_list nids = ptl_read_list(NID_MAP_VARIABLE);

    free(nids.numbers);
    return nids.count ? (int)nids.count : -1;
}

int cnos_get_nidpid_map(cnos_nidpid_map_t **map)
{
    if (!map)
        return -1;
    struct number_list nids = ptl_read_list(NID_MAP_VARIABLE);
    struct number_list pids = ptl_read_list(PID_MAP_VARIABLE);

    *map = nids.count && nids.count == pids.count ? calloc(nids.count, sizeof **map) : NULL;
    for (unsigned rank = 0; *map && rank < nids.count; rank++)
        (*map)[rank] = (cnos_nidpid_map_t){nids.numbers[rank], pids.numbers[rank]};
    free(nids.numbers);
    free(pids.numbers);
    return *map ? (int)nids.count : -1;
}

/* Programs seldom look at the result, so a failure is printed too. */
int cnos_barrier(void)
{
    PtlNISync(PTL_THE_NI); /* refused, harmlessly, if the interface is closed */
    if (ptl_ask_launcher("cmd=barrier_in\n", "cmd=barrier_out") == 0)
        return 0;
    (void)fputs("cnos_barrier: no launcher answers on " LAUNCHER_VARIABLE
                "; start the program with yod\n",
                stderr);
    return -1;
}

void cnos_barrier_init(ptl_handle_ni_t ni)
{
    (void)ni;
}

void cnos_pm_barrier(int finished)
{
    (void)finished;
}

int cnos_register_ptlid(ptl_process_id_t id)
{
    cnos_nidpid_map_t *map;
    int size = cnos_get_nidpid_map(&map);
    int rank = cnos_get_rank();
    bool is_known =
        rank >= 0 && rank < size && map[rank].nid == id.nid && map[rank].pid == (uint16_t)id.pid;

    free(map);
    return is_known ? 0 : -1;
}

/* Only a program that uses SHMEM has this. */
extern size_t shmemx_heap_size(void) __attribute__((weak));

size_t cnos_shmem_size(void)
{
    return shmemx_heap_size ? shmemx_heap_size() : 0;
}

/* Returns 0 or an errno. As with kill, signal 0 only asks whether there is such a rank. */
static int signal_rank(rank_t rank, int number)
{
    char request[64];

    if (number < 0 || number >= NSIG)
        return EINVAL;
    if (rank < EVERY_RANK || rank >= cnos_get_size())
        return ESRCH;
    if (number == 0)
        return 0;
    if (rank != EVERY_RANK)
        return rank != cnos_get_rank() ? ENOTSUP : raise(number) == 0 ? 0 : errno;
    (void)snprintf(request, sizeof request, "cmd=signal number=%d\n", number);
    return ptl_ask_launcher(request, "cmd=signal_result");
}

int killrank(rank_t rank, int number)
{
    int error = signal_rank(rank, number);

    if (error)
        errno = error;
    return error ? -1 : 0;
}

double dclock(void)
{
    return (double)ptl_host_now() / 1e9;
}
