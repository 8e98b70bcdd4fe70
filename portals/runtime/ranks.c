/* Sandia's rank helpers. The library's lock guards what they remember. */
#include "portals/runtime/runtime.h"
#include "portals/user/library.h"

#include <p3rt/p3rt.h>
#include <stdlib.h>

#define FROM_ENVIRONMENT ((unsigned)-1)

static struct {
    bool has_begun;
    unsigned launched_rank, launched_size; /* -1 and 0 with no launcher */
    unsigned rank, size;
    struct number_list nids, pids;
} job;

/* Keeps the lock if it returns PTL_OK. */
static int enter(ptl_handle_ni_t ni)
{
    int result = PTL_OK;

    if (ni == PTL_INVALID_HANDLE)
        ptl_lock();
    else
        result = ptl_enter_ni(ni);
    if (result != PTL_OK || job.has_begun)
        return result;
    job.has_begun = true;
    job.nids = ptl_read_list(NID_MAP_VARIABLE);
    job.pids = ptl_read_list(PID_MAP_VARIABLE);
    job.rank = job.launched_rank = ptl_read_number(RANK_VARIABLE);
    job.size = job.launched_size = job.nids.count;
    return PTL_OK;
}

int PtlSetRank(ptl_handle_ni_t ni, unsigned rank, unsigned size)
{
    int result = enter(ni);

    if (result != PTL_OK)
        return result;
    rank = rank == FROM_ENVIRONMENT ? job.launched_rank : rank;
    size = size == FROM_ENVIRONMENT ? job.launched_size : size;
    if (rank >= size)
        return ptl_leave(PTL_FAIL);
    job.rank = rank;
    job.size = size;
    return ptl_leave(PTL_OK);
}

int PtlGetRank(ptl_handle_ni_t ni, unsigned *rank, unsigned *size)
{
    int result = rank && size ? enter(ni) : PTL_SEGV;

    if (result != PTL_OK)
        return result;
    if (job.rank >= job.size)
        return ptl_leave(PTL_FAIL);
    *rank = job.rank;
    *size = job.size;
    return ptl_leave(PTL_OK);
}

int PtlGetRankId(ptl_handle_ni_t ni, unsigned rank, ptl_process_id_t *id)
{
    int result = id ? enter(ni) : PTL_SEGV;

    if (result != PTL_OK)
        return result;
    if (job.nids.count == 0 || job.pids.count == 0)
        return ptl_leave(PTL_FAIL);
    if (rank >= job.nids.count || rank >= job.pids.count)
        return ptl_leave(PTL_PROCESS_INVALID);
    *id = (ptl_process_id_t){job.nids.numbers[rank], job.pids.numbers[rank]};
    return ptl_leave(PTL_OK);
}

/* A program's map has elements of `width` bytes: 4, or 2 for Cray's pids. */
static int set_map(ptl_handle_ni_t ni, struct number_list *list, const void *map, unsigned size,
                   size_t width)
{
    int result = map ? enter(ni) : PTL_SEGV;

    if (result != PTL_OK)
        return result;
    uint32_t *numbers = calloc(size ?: 1, sizeof *numbers);
    if (!numbers)
        return ptl_leave(PTL_NO_SPACE);
    for (unsigned i = 0; i < size; i++)
        __builtin_memcpy(&numbers[i], (const char *)map + i * width, width);
    free(list->numbers);
    *list = (struct number_list){numbers, size};
    return ptl_leave(PTL_OK);
}

static int get_map(ptl_handle_ni_t ni, const struct number_list *list, void *map, unsigned size,
                   size_t width)
{
    int result = map ? enter(ni) : PTL_SEGV;

    if (result != PTL_OK)
        return result;
    for (unsigned i = 0; i < size && i < list->count; i++)
        __builtin_memcpy((char *)map + i * width, &list->numbers[i], width);
    return ptl_leave(list->count ? PTL_OK : PTL_FAIL);
}

int PtlSetNIDMap(ptl_handle_ni_t ni, const ptl_nid_t *map, unsigned size)
{
    return set_map(ni, &job.nids, map, size, sizeof *map);
}

int PtlGetNIDMap(ptl_handle_ni_t ni, ptl_nid_t *map, unsigned size)
{
    return get_map(ni, &job.nids, map, size, sizeof *map);
}

int PtlSetPIDMap(ptl_handle_ni_t ni, const ptl_pid_t *map, unsigned size)
{
    return set_map(ni, &job.pids, map, size, sizeof *map);
}

int PtlGetPIDMap(ptl_handle_ni_t ni, ptl_pid_t *map, unsigned size)
{
    return get_map(ni, &job.pids, map, size, sizeof *map);
}

int PtlSetPIDMapCray(ptl_handle_ni_t ni, const uint16_t *map, unsigned size)
{
    return set_map(ni, &job.pids, map, size, sizeof *map);
}

int PtlGetPIDMapCray(ptl_handle_ni_t ni, uint16_t *map, unsigned size)
{
    return get_map(ni, &job.pids, map, size, sizeof *map);
}
