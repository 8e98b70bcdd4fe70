/* Types and constants of Portals 3.3. Programs include <portals3.h> or <portals/portals3.h>. */
#ifndef P3_TYPES_H
#define P3_TYPES_H

/* Not <stdbool.h>: an old program may have a `bool` of its own. */
#ifdef __KERNEL__
#include <p3/base.h>
#else
#include <stddef.h>
#include <stdint.h>
#endif

typedef uint64_t ptl_size_t;
typedef uint64_t ptl_match_bits_t;
typedef uint64_t ptl_hdr_data_t;
typedef uint64_t ptl_sr_value_t;
typedef uint32_t ptl_handle_any_t;
typedef ptl_handle_any_t ptl_handle_ni_t;
typedef ptl_handle_any_t ptl_handle_me_t;
typedef ptl_handle_any_t ptl_handle_md_t;
typedef ptl_handle_any_t ptl_handle_eq_t;
typedef uint32_t ptl_nid_t;
typedef uint32_t ptl_uid_t;
typedef uint32_t ptl_jid_t;
typedef uint32_t ptl_pt_index_t;
typedef uint32_t ptl_ac_index_t;
typedef uint32_t ptl_interface_t;
typedef uint32_t ptl_sr_index_t;
typedef uint32_t ptl_seq_t;
typedef uint32_t ptl_ni_fail_t;
typedef uint32_t ptl_time_t; /* milliseconds */

/* Cray's narrow pid lies in the low half of Sandia's, so their structures have one layout. */
#ifdef PTL_CRAY_DIALECT
typedef uint16_t ptl_pid_t;
#else
typedef uint32_t ptl_pid_t;
#endif

#define PTL_NID_ANY         ((ptl_nid_t)-1)
#define PTL_PID_ANY         ((ptl_pid_t)-1)
#define PTL_UID_ANY         ((ptl_uid_t)-1)
#define PTL_JID_ANY         ((ptl_jid_t)-1)
#define PTL_PT_INDEX_ANY    ((ptl_pt_index_t)-1)
#define PTL_INVALID_HANDLE  ((ptl_handle_any_t)-1)
#define PTL_HANDLE_NONE     ((ptl_handle_any_t)-2)
#define PTL_EQ_NONE         ((ptl_handle_eq_t)-3)
#define PTL_MD_THRESH_INF   (-1)
#define PTL_TIME_FOREVER    ((ptl_time_t)-1)
#define PTL_EQ_HANDLER_NONE NULL
#define PTL_NI_OK           0
#define PTL_NI_FAIL         1
#define PTL_MAX_TRANS_SZ    0x80000000UL /* the longest put or get */

#ifndef PTL_IFACE_DEFAULT
#define PTL_IFACE_DEFAULT 0
#endif

enum ptl_result {
    PTL_OK,
    PTL_AC_INDEX_INVALID,
    PTL_EQ_DROPPED,
    PTL_EQ_EMPTY,
    PTL_EQ_INVALID,
    PTL_FAIL,
    PTL_HANDLE_INVALID,
    PTL_IFACE_INVALID,
    PTL_MD_ILLEGAL,
    PTL_MD_INVALID,
    PTL_MD_IN_USE,
    PTL_MD_NO_UPDATE,
    PTL_ME_INVALID,
    PTL_ME_IN_USE,
    PTL_ME_LIST_TOO_LONG,
    PTL_NI_INVALID,
    PTL_NO_INIT,
    PTL_NO_SPACE,
    PTL_PID_INVALID,
    PTL_PROCESS_INVALID,
    PTL_PT_FULL,
    PTL_PT_INDEX_INVALID,
    PTL_SEGV,
    PTL_SR_INDEX_INVALID,
    PTL_UNKNOWN_ERROR,
    PTL_MAX_ERRNO = 34 /* Cray's own codes come between */
};

#ifndef PTL_CRAY_DIALECT
typedef enum ptl_result ptl_err_t;
#endif

/* Each group of four counts those made, those gone, the most at once, and those that exist. */
enum ptl_status_register {
    PTL_SR_DROP_COUNT,
    PTL_SR_DROP_LENGTH,
    PTL_SR_RECV_COUNT, /* requests that matched */
    PTL_SR_RECV_LENGTH,
    PTL_SR_SEND_COUNT, /* requests made */
    PTL_SR_SEND_LENGTH,
    PTL_SR_PTLS_MAX, /* portal indexes with a match list */
    PTL_SR_PTLS_CUR,
    PTL_SR_MSGS_ALLOC, /* operations between their START and END */
    PTL_SR_MSGS_FREED,
    PTL_SR_MSGS_MAX,
    PTL_SR_MSGS_CUR,
    PTL_SR_MES_ALLOC,
    PTL_SR_MES_FREED,
    PTL_SR_MES_MAX,
    PTL_SR_MES_CUR,
    PTL_SR_MDS_ALLOC,
    PTL_SR_MDS_FREED,
    PTL_SR_MDS_MAX,
    PTL_SR_MDS_CUR,
    PTL_SR_EQS_ALLOC,
    PTL_SR_EQS_FREED,
    PTL_SR_EQS_MAX,
    PTL_SR_EQS_CUR,
    PTL_SR_MD_ALIGN_128, /* descriptors made, by the best alignment of their start */
    PTL_SR_MD_ALIGN_64,
    PTL_SR_MD_ALIGN_32,
    PTL_SR_MD_ALIGN_16,
    PTL_SR_MD_ALIGN_8,
    PTL_SR_LAST /* one past the last */
};

typedef enum {
    PTL_RETAIN,
    PTL_UNLINK
} ptl_unlink_t;

typedef enum {
    PTL_INS_BEFORE,
    PTL_INS_AFTER
} ptl_ins_pos_t;

typedef enum {
    PTL_ACK_REQ,
    PTL_NO_ACK_REQ,
    PTL_NOACK_REQ = PTL_NO_ACK_REQ
} ptl_ack_req_t;

/* What PtlAtomic makes of a word and an operand. */
typedef enum {
    PTL_ATOMIC_SWAP,
    PTL_ATOMIC_ADD,
    PTL_ATOMIC_AND,
    PTL_ATOMIC_OR,
    PTL_ATOMIC_XOR,
    PTL_ATOMIC_COMPARE_SWAP /* a second operand follows: the value that the word must have */
} ptl_atomic_t;

/* Each END kind follows its START kind. */
typedef enum {
    PTL_EVENT_GET_START,
    PTL_EVENT_GET_END,
    PTL_EVENT_PUT_START,
    PTL_EVENT_PUT_END,
    PTL_EVENT_GETPUT_START,
    PTL_EVENT_GETPUT_END,
    PTL_EVENT_REPLY_START,
    PTL_EVENT_REPLY_END,
    PTL_EVENT_SEND_START,
    PTL_EVENT_SEND_END,
    PTL_EVENT_ACK,
    PTL_EVENT_UNLINK
} ptl_event_kind_t;

#define PTL_MD_OP_PUT              0x001 /* serve puts */
#define PTL_MD_OP_GET              0x002 /* serve gets */
#define PTL_MD_MANAGE_REMOTE       0x004 /* the request gives the offset */
#define PTL_MD_TRUNCATE            0x008 /* cut a long request instead of passing it on */
#define PTL_MD_ACK_DISABLE         0x010
#define PTL_MD_IOVEC               0x020 /* `start` is an array of `length` segments */
#define PTL_MD_MAX_SIZE            0x040 /* go inactive when less than max_size is left */
#define PTL_MD_EVENT_START_DISABLE 0x080
#define PTL_MD_EVENT_END_DISABLE   0x100

typedef struct {
    ptl_nid_t nid;
    ptl_pid_t pid;
} ptl_process_id_t;

typedef struct {
    void *iov_base;
    ptl_size_t iov_len;
} ptl_md_iovec_t;

typedef struct {
    int max_mes;
    int max_mds;
    int max_eqs;
    int max_ac_index;
    int max_pt_index;
    int max_md_iovecs;
    int max_me_list;
    int max_getput_md;
} ptl_ni_limits_t;

typedef struct {
    void *start;
    ptl_size_t length;
    int threshold;
    ptl_size_t max_size;
    unsigned int options;
    void *user_ptr;
    ptl_handle_eq_t eq_handle;
} ptl_md_t;

typedef struct {
    ptl_event_kind_t type;
    ptl_process_id_t initiator;
    ptl_uid_t uid;
    ptl_jid_t jid;
    ptl_pt_index_t pt_index;
    ptl_match_bits_t match_bits;
    ptl_size_t rlength;
    ptl_size_t mlength;
    ptl_size_t offset;
    ptl_handle_md_t md_handle;
    ptl_md_t md;
    ptl_hdr_data_t hdr_data;
    ptl_seq_t link;
    ptl_ni_fail_t ni_fail_type;
    int unlinked; /* 1 if the descriptor went with this event's operation */
    volatile ptl_seq_t sequence;
} ptl_event_t;

typedef void (*ptl_eq_handler_t)(ptl_event_t *event);

#endif
