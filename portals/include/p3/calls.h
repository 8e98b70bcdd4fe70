/*
 * The calls of Portals 3.3, which docs/portals.md describes. Where the dialects differ, a call in
 * Cray's has a symbol of its own, so one program may hold code of both.
 *
 * Beyond what the specification promises, puts from one process to another start and end at the
 * target in the order of the calls. Every function may be called from any thread.
 */
#ifndef P3_CALLS_H
#define P3_CALLS_H

#include <p3/types.h>

#ifdef PTL_CRAY_DIALECT
#define PTL_DIALECT(name) __asm__(#name "Cray")
#else
#define PTL_DIALECT(name)
#endif

#ifdef __cplusplus
extern "C" {
#endif

int PtlInit(int *max_interfaces);
void PtlFini(void);

/* The wanted limits are ignored. */
int PtlNIInit(ptl_interface_t interface, ptl_pid_t pid, ptl_ni_limits_t *wanted,
              ptl_ni_limits_t *granted, ptl_handle_ni_t *ni) PTL_DIALECT(PtlNIInit);
int PtlNIFini(ptl_handle_ni_t ni);
int PtlNIStatus(ptl_handle_ni_t ni, ptl_sr_index_t index, ptl_sr_value_t *value);
int PtlNIHandle(ptl_handle_any_t handle, ptl_handle_ni_t *ni);

/* 0 to the caller itself, 1 within its node, and otherwise 2. */
int PtlNIDist(ptl_handle_ni_t ni, ptl_process_id_t id, unsigned long *distance)
    PTL_DIALECT(PtlNIDist);

int PtlGetId(ptl_handle_ni_t ni, ptl_process_id_t *id);
int PtlGetUid(ptl_handle_ni_t ni, ptl_uid_t *uid);
int PtlGetJid(ptl_handle_ni_t ni, ptl_jid_t *jid);
int PtlHandleIsEqual(ptl_handle_any_t first, ptl_handle_any_t second);

int PtlACEntry(ptl_handle_ni_t ni, ptl_ac_index_t access, ptl_process_id_t id, ptl_uid_t uid,
               ptl_jid_t jid, ptl_pt_index_t portal) PTL_DIALECT(PtlACEntry);

int PtlMEAttach(ptl_handle_ni_t ni, ptl_pt_index_t portal, ptl_process_id_t id,
                ptl_match_bits_t bits, ptl_match_bits_t ignore, ptl_unlink_t unlink,
                ptl_ins_pos_t position, ptl_handle_me_t *me) PTL_DIALECT(PtlMEAttach);
int PtlMEAttachAny(ptl_handle_ni_t ni, ptl_pt_index_t *portal, ptl_process_id_t id,
                   ptl_match_bits_t bits, ptl_match_bits_t ignore, ptl_unlink_t unlink,
                   ptl_handle_me_t *me) PTL_DIALECT(PtlMEAttachAny);
int PtlMEInsert(ptl_handle_me_t base, ptl_process_id_t id, ptl_match_bits_t bits,
                ptl_match_bits_t ignore, ptl_unlink_t unlink, ptl_ins_pos_t position,
                ptl_handle_me_t *me) PTL_DIALECT(PtlMEInsert);
int PtlMEUnlink(ptl_handle_me_t me);

int PtlMDAttach(ptl_handle_me_t me, ptl_md_t md, ptl_unlink_t unlink, ptl_handle_md_t *handle)
    PTL_DIALECT(PtlMDAttach);
int PtlMDBind(ptl_handle_ni_t ni, ptl_md_t md, ptl_unlink_t unlink, ptl_handle_md_t *handle)
    PTL_DIALECT(PtlMDBind);
int PtlMDUnlink(ptl_handle_md_t handle);
int PtlMDUpdate(ptl_handle_md_t handle, ptl_md_t *old_md, ptl_md_t *new_md, ptl_handle_eq_t empty)
    PTL_DIALECT(PtlMDUpdate);

/* Reading a queue never enters the kernel. */
int PtlEQAlloc(ptl_handle_ni_t ni, ptl_size_t count, ptl_eq_handler_t handler, ptl_handle_eq_t *eq);
int PtlEQFree(ptl_handle_eq_t eq) PTL_DIALECT(PtlEQFree);
int PtlEQGet(ptl_handle_eq_t eq, ptl_event_t *event);
int PtlEQWait(ptl_handle_eq_t eq, ptl_event_t *event);
int PtlEQPoll(ptl_handle_eq_t *eqs, int count, ptl_time_t timeout, ptl_event_t *event, int *which)
    PTL_DIALECT(PtlEQPoll);

/* These wait only for the caller's own NIC, never for the target process. */
int PtlPut(ptl_handle_md_t md, ptl_ack_req_t ack, ptl_process_id_t target, ptl_pt_index_t portal,
           ptl_ac_index_t access, ptl_match_bits_t bits, ptl_size_t remote_offset,
           ptl_hdr_data_t hdr_data) PTL_DIALECT(PtlPut);
int PtlPutRegion(ptl_handle_md_t md, ptl_size_t local_offset, ptl_size_t length, ptl_ack_req_t ack,
                 ptl_process_id_t target, ptl_pt_index_t portal, ptl_ac_index_t access,
                 ptl_match_bits_t bits, ptl_size_t remote_offset, ptl_hdr_data_t hdr_data)
    PTL_DIALECT(PtlPutRegion);
int PtlGet(ptl_handle_md_t md, ptl_process_id_t target, ptl_pt_index_t portal,
           ptl_ac_index_t access, ptl_match_bits_t bits, ptl_size_t remote_offset)
    PTL_DIALECT(PtlGet);
int PtlGetRegion(ptl_handle_md_t md, ptl_size_t local_offset, ptl_size_t length,
                 ptl_process_id_t target, ptl_pt_index_t portal, ptl_ac_index_t access,
                 ptl_match_bits_t bits, ptl_size_t remote_offset) PTL_DIALECT(PtlGetRegion);
int PtlGetPut(ptl_handle_md_t get_md, ptl_handle_md_t put_md, ptl_process_id_t target,
              ptl_pt_index_t portal, ptl_ac_index_t access, ptl_match_bits_t bits,
              ptl_size_t remote_offset, ptl_hdr_data_t hdr_data) PTL_DIALECT(PtlGetPut);

/* Cray's additions, which are offered in both dialects. */

/*
 * PtlMEInsert and PtlMDAttach in one step, made only if the queue `empty` has no event unread or
 * owed to a message under way. Otherwise PTL_MD_NO_UPDATE, and nothing is left behind.
 */
int PtlMEMDPost(ptl_handle_ni_t ni, ptl_handle_me_t base, ptl_process_id_t id,
                ptl_match_bits_t bits, ptl_match_bits_t ignore, ptl_unlink_t me_unlink,
                ptl_ins_pos_t position, ptl_md_t md, ptl_unlink_t md_unlink, ptl_handle_me_t *me,
                ptl_handle_md_t *md_handle, ptl_handle_eq_t empty) PTL_DIALECT(PtlMEMDPost);
int PtlMEMDAttach(ptl_handle_ni_t ni, ptl_pt_index_t portal, ptl_process_id_t id,
                  ptl_match_bits_t bits, ptl_match_bits_t ignore, ptl_unlink_t me_unlink,
                  ptl_ins_pos_t position, ptl_md_t md, ptl_unlink_t md_unlink, ptl_handle_me_t *me,
                  ptl_handle_md_t *md_handle) PTL_DIALECT(PtlMEMDAttach);
int PtlGetPutRegion(ptl_handle_md_t get_md, ptl_size_t get_offset, ptl_handle_md_t put_md,
                    ptl_size_t put_offset, ptl_size_t length, ptl_process_id_t target,
                    ptl_pt_index_t portal, ptl_ac_index_t access, ptl_match_bits_t bits,
                    ptl_size_t remote_offset, ptl_hdr_data_t hdr_data) PTL_DIALECT(PtlGetPutRegion);

/* Another name for PtlGet. */
int PtlMDMDCopy(ptl_handle_md_t md, ptl_process_id_t target, ptl_pt_index_t portal,
                ptl_ac_index_t access, ptl_match_bits_t bits, ptl_size_t remote_offset)
    PTL_DIALECT(PtlMDMDCopy);

/* Like PtlEQGet, but leaves the event in the queue, and calls no handler. */
int PtlEQPeek(ptl_handle_eq_t eq, ptl_event_t *event);

/* Keeps a mask, and returns the last. As on Catamount, nothing is traced. */
unsigned PtlNIDebug(ptl_handle_ni_t ni, unsigned mask);

/* By result. ptl_event_str is exported too, but programs declare that in ways that conflict. */
extern const char *ptl_err_str[];

/* Sandia's additions. */

const char *PtlErrorStr(unsigned code);
const char *PtlEventKindStr(ptl_event_kind_t kind);
const char *PtlNIFailStr(ptl_handle_ni_t ni, ptl_ni_fail_t failure);

/* Messages move without this. It returns when the interface has news, or the time is up. */
int PtlProgress(ptl_handle_any_t handle, ptl_time_t timeout);

/* CNW's additions. */

/*
 * The one wait routine of both kernels: call it just before a poll when the last one found nothing.
 * It usually returns at once. With CNW_REST=1 in the environment, a long run of calls halts the
 * core until the next event, for a fraction of a millisecond at most. With CNW_REST=exact it tells
 * the exact clock, which spares the host without changing any time.
 *
 * It returns a count that changes with each event and drop. While that is as it was before a poll
 * that found nothing, another would find nothing too.
 */
ptl_seq_t PtlIdle(ptl_handle_ni_t ni);

/*
 * For an event loop on Linux: gives a descriptor and a time-out for poll(2), after which the queues
 * should be read again. The time-out is 0 if any event is unread, and may be -1. Call it before
 * every poll.
 */
int PtlPollFd(ptl_handle_ni_t ni, int *fd, int *timeout_ms);

/*
 * Returns once the NIC has acted on every earlier call. Only a process that tells a peer of a new
 * entry by some way other than Portals needs it.
 */
int PtlNISync(ptl_handle_ni_t ni);

/*
 * PtlGetPutRegion on an unsigned word of 1, 2, 4 or 8 bytes, which the target combines with the
 * operand instead of replacing it. The reply is the word as it was.
 */
int PtlAtomic(ptl_atomic_t atomic, ptl_handle_md_t get_md, ptl_size_t get_offset,
              ptl_handle_md_t put_md, ptl_size_t put_offset, ptl_size_t width,
              ptl_process_id_t target, ptl_pt_index_t portal, ptl_ac_index_t access,
              ptl_match_bits_t bits, ptl_size_t remote_offset) PTL_DIALECT(PtlAtomic);

/*
 * For libraries that share the interface and may end in any order. Joining does what PtlInit and
 * PtlNIInit do. The last to leave closes the interface; any other only empties its own portals.
 */
int PtlNIJoin(ptl_handle_ni_t *ni);
int PtlNILeave(ptl_handle_ni_t ni, ptl_pt_index_t first_portal, ptl_pt_index_t last_portal);

#ifdef __cplusplus
}
#endif

#endif
