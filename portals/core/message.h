/* A Portals message as it travels, and the record of one end's part in it. */
#ifndef PORTALS_CORE_MESSAGE_H
#define PORTALS_CORE_MESSAGE_H

#include <p3/types.h>

#define PTL_INLINE_BYTES 32 /* a payload this short rides with its header */

enum ptl_message_kind {
    PTL_MESSAGE_PUT = 1,
    PTL_MESSAGE_GET,
    PTL_MESSAGE_ACK,
    PTL_MESSAGE_REPLY,
};

/* The sender's NIC stamps the source, uid and jid, whatever the host wrote there. */
struct ptl_header {
    uint8_t kind;
    uint8_t wants_ack;
    uint8_t portal;
    uint8_t access;
    uint16_t source_pid, target_pid;
    uint32_t source_nid, target_nid;
    uint32_t uid, jid;
    uint64_t match_bits;
    uint64_t data;      /* a put's header data; for a get and its reply, the initiator's offset */
    uint64_t offset;    /* at the target */
    uint32_t requested; /* the bytes that the initiator named */
    uint32_t length;    /* the bytes that a put or reply carries, or that an ack reports */
    uint32_t md;        /* the initiator's descriptor, for the response to find */
    uint32_t link;      /* and its number for the operation */
};

struct ptl_message {
    struct ptl_header header;
    uint8_t payload[PTL_INLINE_BYTES];
};

#define PTL_PAGE_BYTES 4096

/*
 * Memory as the NIC sees it. If `pages` is 0, it is contiguous from the physical `address`.
 * Otherwise `pages` is the physical address of an array of the uint64_t physical addresses of
 * pages, and `address` counts bytes from the start of the first.
 */
struct ptl_buffer {
    uint64_t address;
    uint64_t pages;
};

/* An operation between its START and END events. Whoever moves the data keeps this meanwhile. */
struct ptl_transfer {
    struct ptl_header header;
    struct ptl_buffer buffer; /* the local bytes */
    uint64_t offset;          /* what the events report */
    uint32_t length;          /* how many local bytes move */
    ptl_handle_md_t md;
    ptl_seq_t link;
    uint8_t start_event;
    uint8_t owes_ack;
};

static inline uint32_t ptl_payload_bytes(const struct ptl_header *header)
{
    bool carries = header->kind == PTL_MESSAGE_PUT || header->kind == PTL_MESSAGE_REPLY;
    return carries ? header->length : 0;
}

static inline bool ptl_is_inline(const struct ptl_header *header)
{
    return ptl_payload_bytes(header) <= PTL_INLINE_BYTES;
}

/* The physical address of the page list's entry for the first byte of a buffer that has a list. */
static inline uint64_t ptl_buffer_page_entry(struct ptl_buffer buffer)
{
    return buffer.pages + buffer.address / PTL_PAGE_BYTES * sizeof(uint64_t);
}

#endif
