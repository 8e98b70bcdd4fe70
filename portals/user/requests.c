/* Puts, gets and swaps. */
#include "portals/user/library.h"

static struct ptl_extent *extent_of(ptl_handle_md_t md)
{
    return &ptl_library.extents[ptl_slot(md)];
}

/* Books the most that an operation can take of a threshold. False if the NIC might refuse it. */
static inline bool book(struct ptl_extent *extent, uint32_t uses, bool asks)
{
    bool is_sure = extent->sure_uses != 0;

    extent->has_asked |= asks;
    if (extent->sure_uses != PTL_ENDLESS)
        extent->sure_uses -= uses < extent->sure_uses ? uses : extent->sure_uses;
    return is_sure;
}

/* Checks here too what the core will check, since a NIC's verdict would come too late to return. */
PTL_ALWAYS_INLINE int offload(struct ptl_command *command)
{
    const struct ptl_request *request = &command->request;
    struct ptl_extent *extent = extent_of(request->md);
    bool is_get = command->operation == PTL_OP_GET;
    bool costs_two = is_get ? extent->is_cray : request->wants_ack;

    if (ptl_check_request(command, extent->bytes, extent->writable) != PTL_OK)
        command->wants_result = true; /* the core knows which error comes first */
    if (!book(extent, 1 + costs_two, is_get || request->wants_ack))
        command->wants_result = true;
    if (!command->wants_result && ptl_library.doorbell && ptl_post_to_mailbox(command) == PTL_OK)
        return PTL_OK;
    return ptl_submit(command);
}

PTL_ALWAYS_INLINE int send(struct ptl_command *command)
{
    return ptl_library.mailbox ? offload(command) : ptl_submit(command);
}

/* Fills in all that the core reads of a put or get, and no more. */
PTL_ALWAYS_INLINE void address(struct ptl_command *command, enum ptl_operation operation,
                               ptl_process_id_t target, ptl_pt_index_t portal,
                               ptl_ac_index_t access, ptl_match_bits_t bits,
                               ptl_size_t remote_offset, ptl_hdr_data_t data)
{
    struct ptl_request *request = &command->request;

    command->operation = operation;
    command->wants_result = false;
    request->target = target;
    request->bits = bits;
    request->remote_offset = remote_offset;
    request->data = data;
    request->wants_ack = false;
    /* An index past the tables is the target's to drop, so it must stay past them. */
    request->portal = portal < UINT8_MAX ? portal : UINT8_MAX;
    request->access = access < UINT8_MAX ? access : UINT8_MAX;
}

PTL_ALWAYS_INLINE int send_region(struct ptl_command *command, ptl_handle_md_t md,
                                  ptl_size_t offset, const ptl_size_t *length)
{
    int result = ptl_enter_with(md, PTL_KIND_MD);

    if (result != PTL_OK)
        return result;
    command->request.md = md;
    command->request.local_offset = offset;
    command->request.length = length ? *length : extent_of(md)->bytes;
    return ptl_leave(send(command));
}

int PtlPut(ptl_handle_md_t md, ptl_ack_req_t ack, ptl_process_id_t target, ptl_pt_index_t portal,
           ptl_ac_index_t access, ptl_match_bits_t bits, ptl_size_t remote_offset,
           ptl_hdr_data_t hdr_data)
{
    struct ptl_command command;

    address(&command, PTL_OP_PUT, target, portal, access, bits, remote_offset, hdr_data);
    command.request.wants_ack = ack == PTL_ACK_REQ;
    return send_region(&command, md, 0, NULL);
}

int PtlPutRegion(ptl_handle_md_t md, ptl_size_t local_offset, ptl_size_t length, ptl_ack_req_t ack,
                 ptl_process_id_t target, ptl_pt_index_t portal, ptl_ac_index_t access,
                 ptl_match_bits_t bits, ptl_size_t remote_offset, ptl_hdr_data_t hdr_data)
{
    struct ptl_command command;

    address(&command, PTL_OP_PUT, target, portal, access, bits, remote_offset, hdr_data);
    command.request.wants_ack = ack == PTL_ACK_REQ;
    return send_region(&command, md, local_offset, &length);
}

int PtlGet(ptl_handle_md_t md, ptl_process_id_t target, ptl_pt_index_t portal,
           ptl_ac_index_t access, ptl_match_bits_t bits, ptl_size_t remote_offset)
{
    struct ptl_command command;

    address(&command, PTL_OP_GET, target, portal, access, bits, remote_offset, 0);
    return send_region(&command, md, 0, NULL);
}

int PtlGetRegion(ptl_handle_md_t md, ptl_size_t local_offset, ptl_size_t length,
                 ptl_process_id_t target, ptl_pt_index_t portal, ptl_ac_index_t access,
                 ptl_match_bits_t bits, ptl_size_t remote_offset)
{
    struct ptl_command command;

    address(&command, PTL_OP_GET, target, portal, access, bits, remote_offset, 0);
    return send_region(&command, md, local_offset, &length);
}

int PtlMDMDCopy(ptl_handle_md_t md, ptl_process_id_t target, ptl_pt_index_t portal,
                ptl_ac_index_t access, ptl_match_bits_t bits, ptl_size_t remote_offset)
{
    return PtlGet(md, target, portal, access, bits, remote_offset);
}

/* A whole descriptor may be too short for the reply, which is then cut. A region must fit. */
static int swap(struct ptl_command *command, ptl_handle_md_t get_md, ptl_size_t get_offset,
                ptl_handle_md_t put_md, ptl_size_t put_offset, const ptl_size_t *length)
{
    struct ptl_request *request = &command->request;
    int result = ptl_enter_with(put_md, PTL_KIND_MD);

    if (result != PTL_OK)
        return result;
    if (!ptl_is_live(get_md, PTL_KIND_MD))
        return ptl_leave(PTL_MD_INVALID);
    struct ptl_extent *reply = extent_of(get_md);

    if (length && (get_offset > reply->bytes || *length > reply->bytes - get_offset))
        return ptl_leave(PTL_MD_ILLEGAL);
    request->md = put_md;
    request->local_offset = put_offset;
    request->length = length ? *length : extent_of(put_md)->bytes;
    request->swap_md = get_md;
    request->swap_offset = get_offset;
    command->wants_result = !book(reply, 1, true) || !reply->writable;
    return ptl_leave(send(command));
}

int PtlGetPut(ptl_handle_md_t get_md, ptl_handle_md_t put_md, ptl_process_id_t target,
              ptl_pt_index_t portal, ptl_ac_index_t access, ptl_match_bits_t bits,
              ptl_size_t remote_offset, ptl_hdr_data_t hdr_data)
{
    struct ptl_command command;

    address(&command, PTL_OP_SWAP, target, portal, access, bits, remote_offset, hdr_data);
    return swap(&command, get_md, 0, put_md, 0, NULL);
}

int PtlGetPutRegion(ptl_handle_md_t get_md, ptl_size_t get_offset, ptl_handle_md_t put_md,
                    ptl_size_t put_offset, ptl_size_t length, ptl_process_id_t target,
                    ptl_pt_index_t portal, ptl_ac_index_t access, ptl_match_bits_t bits,
                    ptl_size_t remote_offset, ptl_hdr_data_t hdr_data)
{
    struct ptl_command command;

    address(&command, PTL_OP_SWAP, target, portal, access, bits, remote_offset, hdr_data);
    return swap(&command, get_md, get_offset, put_md, put_offset, &length);
}
