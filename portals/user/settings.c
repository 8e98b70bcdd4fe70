/* The calls that read or set something of the open interface as a whole. */
#include "portals/user/library.h"

static struct ptl_library *const library = &ptl_library;

static int copy_out(ptl_handle_ni_t ni, void *out, const void *value, size_t bytes)
{
    int result = ptl_enter_ni(ni);

    if (result != PTL_OK)
        return result;
    if (out)
        __builtin_memcpy(out, value, bytes);
    return ptl_leave(out ? PTL_OK : PTL_SEGV);
}

int PtlNIStatus(ptl_handle_ni_t ni, ptl_sr_index_t index, ptl_sr_value_t *value)
{
    int result = ptl_enter_ni(ni);

    if (result != PTL_OK)
        return result;
    if (index >= PTL_SR_LAST)
        return ptl_leave(PTL_SR_INDEX_INVALID);
    if (index > PTL_SR_RECV_LENGTH && library->mailbox)
        ptl_sync(); /* the rest count what the caller's own commands have done */
    if (value)
        *value = __atomic_load_n(&library->shared->status[index], __ATOMIC_RELAXED);
    return ptl_leave(value ? PTL_OK : PTL_SEGV);
}

int PtlGetId(ptl_handle_ni_t ni, ptl_process_id_t *id)
{
    return copy_out(ni, id, &library->id, sizeof *id);
}

int PtlGetUid(ptl_handle_ni_t ni, ptl_uid_t *uid)
{
    return copy_out(ni, uid, &library->uid, sizeof *uid);
}

int PtlGetJid(ptl_handle_ni_t ni, ptl_jid_t *jid)
{
    return copy_out(ni, jid, &library->jid, sizeof *jid);
}

int PtlNIDist(ptl_handle_ni_t ni, ptl_process_id_t id, unsigned long *distance)
{
    int result = ptl_enter_ni(ni);

    if (result != PTL_OK)
        return result;
    if (id.nid == PTL_NID_ANY || id.pid > PTL_MAX_PID)
        return ptl_leave(PTL_PROCESS_INVALID);
    if (distance)
        *distance = id.nid != library->id.nid ? 2 : id.pid != library->id.pid;
    return ptl_leave(distance ? PTL_OK : PTL_SEGV);
}

int PtlACEntry(ptl_handle_ni_t ni, ptl_ac_index_t access, ptl_process_id_t id, ptl_uid_t uid,
               ptl_jid_t jid, ptl_pt_index_t portal)
{
    struct ptl_command command = {
        .operation = PTL_OP_ACCESS,
        .wants_result = true,
        .access = {access, {id, uid, jid, portal}},
    };
    int result = ptl_enter_ni(ni);

    if (result != PTL_OK)
        return result;
    return ptl_leave(ptl_is_pattern(id) ? ptl_submit(&command) : PTL_PROCESS_INVALID);
}

int PtlNISync(ptl_handle_ni_t ni)
{
    int result = ptl_enter_ni(ni);

    return result == PTL_OK ? ptl_leave(ptl_sync()) : result;
}

unsigned PtlNIDebug(ptl_handle_ni_t ni, unsigned mask)
{
    (void)ni;
    return __atomic_exchange_n(&library->debug_mask, mask, __ATOMIC_RELAXED);
}
