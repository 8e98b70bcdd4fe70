/* A Portals message as it travels, and the record of one end's part in it. */
#ifndef PORTALS_CORE_MESSAGE_H
#define PORTALS_CORE_MESSAGE_H

#include "portals/core/atomic.h"
#include "portals/core/buffer.h"

#define PTL_INLINE_BYTES 32 /* a payload this short rides with its header; a swap's always does */

enum ptl_message_kind {
    PTL_MESSAGE_PUT = 1,
    PTL_MESSAGE_GET,
    PTL_MESSAGE_SWAP,
    PTL_MESSAGE_ACK,
    PTL_MESSAGE_REPLY,
};

/* The sender's NIC stamps the source, uid and jid, whatever the host wrote there. */
struct ptl_header {
    uint8_t kind;
    union {
        uint8_t wants_ack; /* of a put */
        uint8_t atomic;    /* of a swap: a ptl_atomic_t */
    };
    uint8_t portal;
    uint8_t access;
    uint16_t source_pid, target_pid;
    uint32_t source_nid, target_nid;
    uint32_t uid, jid;
    uint64_t match_bits;
    uint64_t data;      /* a put's header data; otherwise where the initiator wants the reply */
    uint64_t offset;    /* at the target */
    uint32_t requested; /* the bytes that the initiator named */
    uint32_t length;    /* the bytes that it carries, or that an ack reports */
    uint32_t md;        /* the initiator's descriptor, for the response to find */
    uint32_t link;      /* and its number for the operation */
};

struct ptl_message {
    struct ptl_header header;
    uint8_t payload[PTL_INLINE_BYTES];
};

/* An operation between its START and END events. Whoever moves the data keeps this meanwhile. */
struct ptl_transfer {
    struct ptl_header header;
    struct ptl_buffer buffer; /* the local bytes */
    uint32_t length;          /* how many of them the operation covers */
    int32_t threshold;        /* this and the next are what the events report */
    uint64_t offset;
    ptl_handle_eq_t end_queue; /* which is owed the END event */
    ptl_handle_md_t md;
    ptl_seq_t link;
    uint8_t start_event;
    uint8_t owes_ack;
    uint8_t has_header_data;
};

static inline uint32_t ptl_payload_bytes(const struct ptl_header *header)
{
    return header->kind == PTL_MESSAGE_GET || header->kind == PTL_MESSAGE_ACK ? 0 : header->length;
}

static inline bool ptl_is_inline(const struct ptl_header *header)
{
    return ptl_payload_bytes(header) <= PTL_INLINE_BYTES;
}

static inline bool ptl_is_atomic(const struct ptl_header *header)
{
    return header->kind == PTL_MESSAGE_SWAP && header->atomic != PTL_ATOMIC_SWAP;
}

/* How many of the target's bytes a request is about. */
static inline uint32_t ptl_bytes_wanted(const struct ptl_header *header)
{
    if (ptl_is_atomic(header))
        return header->length / ptl_operand_count(header->atomic);
    return header->kind == PTL_MESSAGE_GET ? header->requested : header->length;
}

static inline bool ptl_is_response(const struct ptl_header *header)
{
    return header->kind == PTL_MESSAGE_ACK || header->kind == PTL_MESSAGE_REPLY;
}

static inline bool ptl_expects_response(const struct ptl_header *header)
{
    return !ptl_is_response(header) && (header->kind != PTL_MESSAGE_PUT || header->wants_ack);
}

/* The acknowledgement or reply of a request that has matched. Its uid and jid are yet to be set. */
static inline struct ptl_header ptl_response(const struct ptl_transfer *transfer)
{
    const struct ptl_header *request = &transfer->header;
    struct ptl_header response = *request;

    response.kind = request->kind == PTL_MESSAGE_PUT ? PTL_MESSAGE_ACK : PTL_MESSAGE_REPLY;
    response.wants_ack = false;
    response.source_nid = request->target_nid;
    response.source_pid = request->target_pid;
    response.target_nid = request->source_nid;
    response.target_pid = request->source_pid;
    response.length = transfer->length;
    return response;
}

#endif
