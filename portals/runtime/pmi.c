/* Cray's PMI, over the cnos calls. MPICH keeps its own copy of these names to itself. */
#include "portals/runtime/runtime.h"

#include <catamount/cnos_mpi_os.h>
#include <pmi.h>
#include <stdbool.h>
#include <stdio.h>

static bool is_initialized;

static int check(const void *result)
{
    if (!is_initialized)
        return PMI_ERR_INIT;
    return result ? PMI_SUCCESS : PMI_ERR_INVALID_ARG;
}

int PMI_Init(int *spawned)
{
    if (!spawned)
        return PMI_ERR_INVALID_ARG;
    *spawned = PMI_FALSE;
    is_initialized = cnos_launcher() == CNOS_LAUNCHER_YOD;
    return is_initialized ? PMI_SUCCESS : PMI_FAIL;
}

int PMI_Initialized(PMI_BOOL *initialized)
{
    if (!initialized)
        return PMI_ERR_INVALID_ARG;
    *initialized = is_initialized;
    return PMI_SUCCESS;
}

int PMI_Finalize(void)
{
    int result = is_initialized ? PMI_SUCCESS : PMI_ERR_INIT;

    is_initialized = false;
    return result;
}

int PMI_Get_rank(int *rank)
{
    int result = check(rank);

    if (result == PMI_SUCCESS)
        *rank = cnos_get_rank();
    return result;
}

int PMI_Get_size(int *size)
{
    int result = check(size);

    if (result == PMI_SUCCESS)
        *size = cnos_get_size();
    return result;
}

int PMI_Barrier(void)
{
    if (!is_initialized)
        return PMI_ERR_INIT;
    return cnos_barrier() == 0 ? PMI_SUCCESS : PMI_FAIL;
}

int PMI_Abort(int status, const char *message)
{
    char request[64];

    if (message)
        (void)fprintf(stderr, "%s\n", message);
    (void)snprintf(request, sizeof request, "cmd=abort exitcode=%d\n", status);
    ptl_ask_launcher(request, ""); /* which gives no answer */
    return PMI_FAIL;
}

int PMI_CNOS_Get_nidpid_map(void **map)
{
    cnos_nidpid_map_t *ids;
    int result = check(map);

    if (result != PMI_SUCCESS)
        return result;
    if (cnos_get_nidpid_map(&ids) < 0)
        return PMI_FAIL;
    *map = ids;
    return PMI_SUCCESS;
}
