/*
 * Portals 3.3, in Sandia's dialect. docs/portals.md has the limits and what is left out.
 *
 * Beyond what the specification promises, puts from one process to another start and end at the
 * target in the order of the calls. Every function may be called from any thread.
 */
#ifndef PORTALS3_H
#define PORTALS3_H

#include <p3/types.h>

#ifdef __cplusplus
extern "C" {
#endif

int PtlInit(int *max_interfaces);
void PtlFini(void);

/* The wanted limits are ignored, and the launcher chooses the pid. */
int PtlNIInit(ptl_interface_t interface, ptl_pid_t pid, ptl_ni_limits_t *wanted,
              ptl_ni_limits_t *granted, ptl_handle_ni_t *ni);
int PtlNIFini(ptl_handle_ni_t ni);
int PtlNIStatus(ptl_handle_ni_t ni, ptl_sr_index_t index, ptl_sr_value_t *value);
int PtlGetId(ptl_handle_ni_t ni, ptl_process_id_t *id);
int PtlGetUid(ptl_handle_ni_t ni, ptl_uid_t *uid);
int PtlGetJid(ptl_handle_ni_t ni, ptl_jid_t *jid);

int PtlMEAttach(ptl_handle_ni_t ni, ptl_pt_index_t portal, ptl_process_id_t id,
                ptl_match_bits_t bits, ptl_match_bits_t ignore, ptl_unlink_t unlink,
                ptl_ins_pos_t position, ptl_handle_me_t *me);
int PtlMEInsert(ptl_handle_me_t base, ptl_process_id_t id, ptl_match_bits_t bits,
                ptl_match_bits_t ignore, ptl_unlink_t unlink, ptl_ins_pos_t position,
                ptl_handle_me_t *me);
int PtlMEUnlink(ptl_handle_me_t me);

int PtlMDAttach(ptl_handle_me_t me, ptl_md_t md, ptl_unlink_t unlink, ptl_handle_md_t *handle);
int PtlMDBind(ptl_handle_ni_t ni, ptl_md_t md, ptl_unlink_t unlink, ptl_handle_md_t *handle);
int PtlMDUnlink(ptl_handle_md_t handle);
int PtlMDUpdate(ptl_handle_md_t handle, ptl_md_t *old_md, ptl_md_t *new_md, ptl_handle_eq_t empty);

/*
 * Cray's PtlMEInsert and PtlMDAttach in one step, made only if the queue `empty` has no event
 * unread or owed to a message under way. Otherwise PTL_MD_NO_UPDATE, and nothing is left behind.
 */
int PtlMEMDPost(ptl_handle_ni_t ni, ptl_handle_me_t base, ptl_process_id_t id,
                ptl_match_bits_t bits, ptl_match_bits_t ignore, ptl_unlink_t me_unlink,
                ptl_ins_pos_t position, ptl_md_t md, ptl_unlink_t md_unlink, ptl_handle_me_t *me,
                ptl_handle_md_t *md_handle, ptl_handle_eq_t empty);

/* Reading a queue never enters the kernel. */
int PtlEQAlloc(ptl_handle_ni_t ni, ptl_size_t count, ptl_eq_handler_t handler, ptl_handle_eq_t *eq);
int PtlEQFree(ptl_handle_eq_t eq);
int PtlEQGet(ptl_handle_eq_t eq, ptl_event_t *event);
int PtlEQWait(ptl_handle_eq_t eq, ptl_event_t *event);
int PtlEQPoll(ptl_handle_eq_t *eqs, int count, ptl_time_t timeout, ptl_event_t *event, int *which);

/* These wait only for room in the NIC's mailbox, never for the target process. */
int PtlPut(ptl_handle_md_t md, ptl_ack_req_t ack, ptl_process_id_t target, ptl_pt_index_t portal,
           ptl_ac_index_t access, ptl_match_bits_t bits, ptl_size_t remote_offset,
           ptl_hdr_data_t hdr_data);
int PtlPutRegion(ptl_handle_md_t md, ptl_size_t local_offset, ptl_size_t length, ptl_ack_req_t ack,
                 ptl_process_id_t target, ptl_pt_index_t portal, ptl_ac_index_t access,
                 ptl_match_bits_t bits, ptl_size_t remote_offset, ptl_hdr_data_t hdr_data);
int PtlGet(ptl_handle_md_t md, ptl_process_id_t target, ptl_pt_index_t portal,
           ptl_ac_index_t access, ptl_match_bits_t bits, ptl_size_t remote_offset);
int PtlGetRegion(ptl_handle_md_t md, ptl_size_t local_offset, ptl_size_t length,
                 ptl_process_id_t target, ptl_pt_index_t portal, ptl_ac_index_t access,
                 ptl_match_bits_t bits, ptl_size_t remote_offset);

const char *PtlErrorStr(unsigned code);
const char *PtlEventKindStr(ptl_event_kind_t kind);

/*
 * CNW's addition, and the one wait routine of both kernels: call it just before a poll when the
 * last one found nothing. It usually returns at once. With CNW_REST=1 in the environment, a long
 * run of calls halts the core until the next event, for a fraction of a millisecond at most. With
 * CNW_REST=exact it tells the exact clock, which spares the host without changing any time.
 */
void PtlIdle(ptl_handle_ni_t ni);

/*
 * CNW's addition, for an event loop on Linux: gives a descriptor and a time-out for poll(2), after
 * which the queues should be read again. The time-out is 0 if any event is unread, and may be -1.
 * Call it before every poll.
 */
int PtlPollFd(ptl_handle_ni_t ni, int *fd, int *timeout_ms);

#ifdef __cplusplus
}
#endif

#endif
