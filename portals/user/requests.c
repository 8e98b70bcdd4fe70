/* Puts, gets, swaps and atomic operations. */
#include "portals/user/library.h"

#define REQUEST_BYTES (offsetof(struct ptl_command, request) + sizeof(struct ptl_request))

static struct ptl_extent *extent_of(ptl_handle_md_t md)
{
    return &ptl_library.extents[ptl_slot(md)];
}

/* Books the most that an operation can take of a threshold. False if the NIC might refuse it. */
static inline bool book(struct ptl_extent *extent, uint32_t uses, bool asks)
{
    bool is_active = extent->sure_uses != 0;

    extent->has_asked |= asks;
    if (extent->sure_uses != PTL_ENDLESS)
        extent->sure_uses -= uses < extent->sure_uses ? uses : extent->sure_uses;
    return is_active;
}

/* Checks here too what the core will check, since a NIC's verdict would come too late to return. */
PTL_ALWAYS_INLINE bool is_sure(const struct ptl_command *command)
{
    const struct ptl_request *request = &command->request;
    struct ptl_extent *extent = extent_of(request->md);
    bool is_get = command->operation == PTL_OP_GET;
    bool costs_two = is_get ? extent->is_cray : request->wants_ack;

    return book(extent, 1 + costs_two, is_get || request->wants_ack) &&
           ptl_check_request(command, extent->bytes, extent->writable) == PTL_OK;
}

/* The usual case of either mode is dealt with here, and anything else left to ptl_submit. */
PTL_ALWAYS_INLINE int send(struct ptl_command *command)
{
    int result = PTL_MAILBOX_FULL;

    if (!ptl_library.mailbox)
        result = ptl_library.settings.bridge->submit(command);
    else if (!is_sure(command))
        command->wants_result = true;
    else if (ptl_library.doorbell && !command->wants_result)
        result = ptl_post_part(command, REQUEST_BYTES);
    return result == PTL_MAILBOX_FULL ? ptl_submit(command) : result;
}

/* Where a request goes, as every call gives it. */
struct destination {
    ptl_process_id_t target;
    ptl_pt_index_t portal;
    ptl_ac_index_t access;
    ptl_match_bits_t bits;
    ptl_size_t offset;
    ptl_hdr_data_t data;
};

/* These two fill in all that the core reads of a put or get, and no more. */
PTL_ALWAYS_INLINE void address(struct ptl_request *request, ptl_ack_req_t ack,
                               struct destination to)
{
    request->target = to.target;
    request->bits = to.bits;
    request->remote_offset = to.offset;
    request->data = to.data;
    request->wants_ack = ack == PTL_ACK_REQ;
    /* An index past the tables is the target's to drop, so it must stay past them. */
    request->portal = to.portal < UINT8_MAX ? to.portal : UINT8_MAX;
    request->access = to.access < UINT8_MAX ? to.access : UINT8_MAX;
}

/* With no length, it is the whole descriptor. */
PTL_ALWAYS_INLINE void describe(struct ptl_command *command, enum ptl_operation operation,
                                ptl_handle_md_t md, ptl_size_t offset, const ptl_size_t *length)
{
    command->operation = operation;
    command->wants_result = false;
    command->request.md = md;
    command->request.local_offset = offset;
    command->request.length = length ? *length : extent_of(md)->bytes;
}

PTL_ALWAYS_INLINE int request(enum ptl_operation operation, ptl_handle_md_t md, ptl_size_t offset,
                              const ptl_size_t *length, ptl_ack_req_t ack, struct destination to)
{
    struct ptl_command command;

    address(&command.request, ack, to);
    int result = ptl_enter_with(md, PTL_KIND_MD);

    if (result != PTL_OK)
        return result;
    describe(&command, operation, md, offset, length);
    return ptl_leave(send(&command));
}

int PtlPut(ptl_handle_md_t md, ptl_ack_req_t ack, ptl_process_id_t target, ptl_pt_index_t portal,
           ptl_ac_index_t access, ptl_match_bits_t bits, ptl_size_t remote_offset,
           ptl_hdr_data_t hdr_data)
{
    return request(PTL_OP_PUT, md, 0, NULL, ack,
                   (struct destination){target, portal, access, bits, remote_offset, hdr_data});
}

int PtlPutRegion(ptl_handle_md_t md, ptl_size_t local_offset, ptl_size_t length, ptl_ack_req_t ack,
                 ptl_process_id_t target, ptl_pt_index_t portal, ptl_ac_index_t access,
                 ptl_match_bits_t bits, ptl_size_t remote_offset, ptl_hdr_data_t hdr_data)
{
    return request(PTL_OP_PUT, md, local_offset, &length, ack,
                   (struct destination){target, portal, access, bits, remote_offset, hdr_data});
}

int PtlGet(ptl_handle_md_t md, ptl_process_id_t target, ptl_pt_index_t portal,
           ptl_ac_index_t access, ptl_match_bits_t bits, ptl_size_t remote_offset)
{
    return request(PTL_OP_GET, md, 0, NULL, PTL_NO_ACK_REQ,
                   (struct destination){target, portal, access, bits, remote_offset, 0});
}

int PtlGetRegion(ptl_handle_md_t md, ptl_size_t local_offset, ptl_size_t length,
                 ptl_process_id_t target, ptl_pt_index_t portal, ptl_ac_index_t access,
                 ptl_match_bits_t bits, ptl_size_t remote_offset)
{
    return request(PTL_OP_GET, md, local_offset, &length, PTL_NO_ACK_REQ,
                   (struct destination){target, portal, access, bits, remote_offset, 0});
}

int PtlMDMDCopy(ptl_handle_md_t md, ptl_process_id_t target, ptl_pt_index_t portal,
                ptl_ac_index_t access, ptl_match_bits_t bits, ptl_size_t remote_offset)
{
    return PtlGet(md, target, portal, access, bits, remote_offset);
}

/* A whole descriptor may be too short for the reply, which is then cut. A region must fit. */
static int swap(ptl_atomic_t atomic, ptl_handle_md_t get_md, ptl_size_t get_offset,
                ptl_handle_md_t put_md, ptl_size_t put_offset, const ptl_size_t *length,
                struct destination to)
{
    struct ptl_command command;
    int result = ptl_enter_with(put_md, PTL_KIND_MD);

    if (result != PTL_OK)
        return result;
    if (!ptl_is_live(get_md, PTL_KIND_MD))
        return ptl_leave(PTL_MD_INVALID);
    struct ptl_extent *reply = extent_of(get_md);

    if (length && (get_offset > reply->bytes || *length > reply->bytes - get_offset))
        return ptl_leave(PTL_MD_ILLEGAL);
    address(&command.request, PTL_NO_ACK_REQ, to);
    describe(&command, PTL_OP_SWAP, put_md, put_offset, length);
    command.request.length *= ptl_operand_count(atomic);
    command.request.atomic = atomic;
    command.request.swap_md = get_md;
    command.request.swap_offset = get_offset;
    command.wants_result = !book(reply, 1, true) || !reply->writable;
    return ptl_leave(send(&command));
}

int PtlGetPut(ptl_handle_md_t get_md, ptl_handle_md_t put_md, ptl_process_id_t target,
              ptl_pt_index_t portal, ptl_ac_index_t access, ptl_match_bits_t bits,
              ptl_size_t remote_offset, ptl_hdr_data_t hdr_data)
{
    return swap(PTL_ATOMIC_SWAP, get_md, 0, put_md, 0, NULL,
                (struct destination){target, portal, access, bits, remote_offset, hdr_data});
}

int PtlGetPutRegion(ptl_handle_md_t get_md, ptl_size_t get_offset, ptl_handle_md_t put_md,
                    ptl_size_t put_offset, ptl_size_t length, ptl_process_id_t target,
                    ptl_pt_index_t portal, ptl_ac_index_t access, ptl_match_bits_t bits,
                    ptl_size_t remote_offset, ptl_hdr_data_t hdr_data)
{
    return swap(PTL_ATOMIC_SWAP, get_md, get_offset, put_md, put_offset, &length,
                (struct destination){target, portal, access, bits, remote_offset, hdr_data});
}

int PtlAtomic(ptl_atomic_t atomic, ptl_handle_md_t get_md, ptl_size_t get_offset,
              ptl_handle_md_t put_md, ptl_size_t put_offset, ptl_size_t width,
              ptl_process_id_t target, ptl_pt_index_t portal, ptl_ac_index_t access,
              ptl_match_bits_t bits, ptl_size_t remote_offset)
{
    if (atomic > PTL_ATOMIC_COMPARE_SWAP || !ptl_is_word_width(width))
        return PTL_MD_ILLEGAL;
    return swap(atomic, get_md, get_offset, put_md, put_offset, &width,
                (struct destination){target, portal, access, bits, remote_offset, 0});
}
