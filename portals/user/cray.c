/*
 * Cray's dialect. Its header binds each call that differs to one of these, which widen its pids and
 * mark its descriptors. The rules that go with that mark are the core's.
 */
#include "portals/user/library.h"

#define CRAY_PID_ANY 0xffff

/* The upper half of a pid is padding there, and holds anything. */
static ptl_pid_t wide_pid(ptl_pid_t narrow)
{
    return (uint16_t)narrow == CRAY_PID_ANY ? PTL_PID_ANY : (uint16_t)narrow;
}

static ptl_process_id_t wide(ptl_process_id_t id)
{
    return (ptl_process_id_t){id.nid, wide_pid(id.pid)};
}

static ptl_md_t marked(ptl_md_t md)
{
    md.options |= PTL_MD_CRAY_RULES;
    return md;
}

int PtlNIInitCray(ptl_interface_t interface, ptl_pid_t pid, ptl_ni_limits_t *wanted,
                  ptl_ni_limits_t *granted, ptl_handle_ni_t *ni)
{
    (void)wanted;
    return ptl_open(interface, wide_pid(pid), granted, ni, PTL_IFACE_DUP);
}

int PtlNIDistCray(ptl_handle_ni_t ni, ptl_process_id_t id, unsigned long *distance)
{
    return PtlNIDist(ni, wide(id), distance);
}

int PtlACEntryCray(ptl_handle_ni_t ni, ptl_ac_index_t access, ptl_process_id_t id, ptl_uid_t uid,
                   ptl_jid_t jid, ptl_pt_index_t portal)
{
    return PtlACEntry(ni, access, wide(id), uid, jid, portal);
}

int PtlMEAttachCray(ptl_handle_ni_t ni, ptl_pt_index_t portal, ptl_process_id_t id,
                    ptl_match_bits_t bits, ptl_match_bits_t ignore, ptl_unlink_t unlink,
                    ptl_ins_pos_t position, ptl_handle_me_t *me)
{
    return PtlMEAttach(ni, portal, wide(id), bits, ignore, unlink, position, me);
}

int PtlMEAttachAnyCray(ptl_handle_ni_t ni, ptl_pt_index_t *portal, ptl_process_id_t id,
                       ptl_match_bits_t bits, ptl_match_bits_t ignore, ptl_unlink_t unlink,
                       ptl_handle_me_t *me)
{
    return PtlMEAttachAny(ni, portal, wide(id), bits, ignore, unlink, me);
}

int PtlMEInsertCray(ptl_handle_me_t base, ptl_process_id_t id, ptl_match_bits_t bits,
                    ptl_match_bits_t ignore, ptl_unlink_t unlink, ptl_ins_pos_t position,
                    ptl_handle_me_t *me)
{
    return PtlMEInsert(base, wide(id), bits, ignore, unlink, position, me);
}

int PtlMDAttachCray(ptl_handle_me_t me, ptl_md_t md, ptl_unlink_t unlink, ptl_handle_md_t *handle)
{
    return PtlMDAttach(me, marked(md), unlink, handle);
}

int PtlMDBindCray(ptl_handle_ni_t ni, ptl_md_t md, ptl_unlink_t unlink, ptl_handle_md_t *handle)
{
    return PtlMDBind(ni, marked(md), unlink, handle);
}

int PtlPutCray(ptl_handle_md_t md, ptl_ack_req_t ack, ptl_process_id_t target,
               ptl_pt_index_t portal, ptl_ac_index_t access, ptl_match_bits_t bits,
               ptl_size_t remote_offset, ptl_hdr_data_t hdr_data)
{
    return PtlPut(md, ack, wide(target), portal, access, bits, remote_offset, hdr_data);
}

int PtlPutRegionCray(ptl_handle_md_t md, ptl_size_t local_offset, ptl_size_t length,
                     ptl_ack_req_t ack, ptl_process_id_t target, ptl_pt_index_t portal,
                     ptl_ac_index_t access, ptl_match_bits_t bits, ptl_size_t remote_offset,
                     ptl_hdr_data_t hdr_data)
{
    return PtlPutRegion(md, local_offset, length, ack, wide(target), portal, access, bits,
                        remote_offset, hdr_data);
}

int PtlGetCray(ptl_handle_md_t md, ptl_process_id_t target, ptl_pt_index_t portal,
               ptl_ac_index_t access, ptl_match_bits_t bits, ptl_size_t remote_offset)
{
    return PtlGet(md, wide(target), portal, access, bits, remote_offset);
}

int PtlGetRegionCray(ptl_handle_md_t md, ptl_size_t local_offset, ptl_size_t length,
                     ptl_process_id_t target, ptl_pt_index_t portal, ptl_ac_index_t access,
                     ptl_match_bits_t bits, ptl_size_t remote_offset)
{
    return PtlGetRegion(md, local_offset, length, wide(target), portal, access, bits,
                        remote_offset);
}

int PtlGetPutCray(ptl_handle_md_t get_md, ptl_handle_md_t put_md, ptl_process_id_t target,
                  ptl_pt_index_t portal, ptl_ac_index_t access, ptl_match_bits_t bits,
                  ptl_size_t remote_offset, ptl_hdr_data_t hdr_data)
{
    return PtlGetPut(get_md, put_md, wide(target), portal, access, bits, remote_offset, hdr_data);
}

int PtlMEMDPostCray(ptl_handle_ni_t ni, ptl_handle_me_t base, ptl_process_id_t id,
                    ptl_match_bits_t bits, ptl_match_bits_t ignore, ptl_unlink_t me_unlink,
                    ptl_ins_pos_t position, ptl_md_t md, ptl_unlink_t md_unlink,
                    ptl_handle_me_t *me, ptl_handle_md_t *md_handle, ptl_handle_eq_t empty)
{
    return PtlMEMDPost(ni, base, wide(id), bits, ignore, me_unlink, position, marked(md), md_unlink,
                       me, md_handle, empty);
}

int PtlMEMDAttachCray(ptl_handle_ni_t ni, ptl_pt_index_t portal, ptl_process_id_t id,
                      ptl_match_bits_t bits, ptl_match_bits_t ignore, ptl_unlink_t me_unlink,
                      ptl_ins_pos_t position, ptl_md_t md, ptl_unlink_t md_unlink,
                      ptl_handle_me_t *me, ptl_handle_md_t *md_handle)
{
    return PtlMEMDAttach(ni, portal, wide(id), bits, ignore, me_unlink, position, marked(md),
                         md_unlink, me, md_handle);
}

int PtlGetPutRegionCray(ptl_handle_md_t get_md, ptl_size_t get_offset, ptl_handle_md_t put_md,
                        ptl_size_t put_offset, ptl_size_t length, ptl_process_id_t target,
                        ptl_pt_index_t portal, ptl_ac_index_t access, ptl_match_bits_t bits,
                        ptl_size_t remote_offset, ptl_hdr_data_t hdr_data)
{
    return PtlGetPutRegion(get_md, get_offset, put_md, put_offset, length, wide(target), portal,
                           access, bits, remote_offset, hdr_data);
}

int PtlAtomicCray(ptl_atomic_t atomic, ptl_handle_md_t get_md, ptl_size_t get_offset,
                  ptl_handle_md_t put_md, ptl_size_t put_offset, ptl_size_t width,
                  ptl_process_id_t target, ptl_pt_index_t portal, ptl_ac_index_t access,
                  ptl_match_bits_t bits, ptl_size_t remote_offset)
{
    return PtlAtomic(atomic, get_md, get_offset, put_md, put_offset, width, wide(target), portal,
                     access, bits, remote_offset);
}

int PtlMDMDCopyCray(ptl_handle_md_t md, ptl_process_id_t target, ptl_pt_index_t portal,
                    ptl_ac_index_t access, ptl_match_bits_t bits, ptl_size_t remote_offset)
{
    return PtlMDMDCopy(md, wide(target), portal, access, bits, remote_offset);
}

int PtlMDUpdateCray(ptl_handle_md_t handle, ptl_md_t *old_md, ptl_md_t *new_md,
                    ptl_handle_eq_t empty)
{
    ptl_md_t md = new_md ? marked(*new_md) : (ptl_md_t){0};

    return PtlMDUpdate(handle, old_md, new_md ? &md : NULL, empty);
}

int PtlEQFreeCray(ptl_handle_eq_t eq)
{
    return ptl_release_queue(eq, PTL_OP_EQ_FREE_IDLE);
}

static bool is_among(ptl_handle_eq_t eq, const ptl_handle_eq_t *eqs, int count)
{
    while (count > 0 && eqs[count - 1] != eq)
        count--;
    return count > 0;
}

/* Shows each other queue's handler its next event. The handler may poll, so this does not nest. */
static void prompt_handlers(const ptl_handle_eq_t *eqs, int count)
{
    static bool is_prompting;

    if (!eqs || __atomic_exchange_n(&is_prompting, true, __ATOMIC_ACQUIRE))
        return;
    for (int slot = 0; slot < PTL_QUEUES; slot++) {
        struct ptl_reader reader = ptl_library.readers[slot];
        ptl_event_t event;

        if (!reader.handler || is_among(reader.handle, eqs, count))
            continue;
        int result = PtlEQPeek(reader.handle, &event);
        if (result == PTL_OK || result == PTL_EQ_DROPPED)
            reader.handler(&event);
    }
    __atomic_store_n(&is_prompting, false, __ATOMIC_RELEASE);
}

int PtlEQPollCray(ptl_handle_eq_t *eqs, int count, ptl_time_t timeout, ptl_event_t *event,
                  int *which)
{
    return ptl_poll(eqs, count, timeout, event, which, prompt_handlers);
}
