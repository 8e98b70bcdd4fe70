/* Puts and gets. */
#include "portals/user/library.h"

/* Checks here too what the core will check, since a NIC's verdict would come too late to return. */
static int request(struct ptl_command *command, ptl_pt_index_t portal, ptl_ac_index_t access,
                   bool whole)
{
    struct ptl_request *request = &command->request;
    int result = ptl_enter(PTL_MD_INVALID);

    if (result != PTL_OK)
        return result;
    if (!ptl_is_live(request->md, PTL_KIND_MD))
        return ptl_leave(PTL_MD_INVALID);

    const struct ptl_extent *extent = &ptl_library.extents[ptl_slot(request->md)];
    if (whole)
        request->length = extent->length;
    /* An index past the tables is the target's to drop, so it must stay past them. */
    request->portal = portal < UINT8_MAX ? portal : UINT8_MAX;
    request->access = access < UINT8_MAX ? access : UINT8_MAX;
    if (ptl_library.mailbox)
        result = ptl_check_request(command, extent->length, extent->writable);
    return ptl_leave(result == PTL_OK ? ptl_submit(command) : result);
}

static struct ptl_command put_command(ptl_handle_md_t md, ptl_ack_req_t ack,
                                      ptl_process_id_t target, ptl_match_bits_t bits,
                                      ptl_size_t remote_offset, ptl_hdr_data_t data)
{
    return (struct ptl_command){
        .operation = PTL_OP_PUT,
        .request = {.target = target,
                    .bits = bits,
                    .remote_offset = remote_offset,
                    .data = data,
                    .md = md,
                    .wants_ack = ack == PTL_ACK_REQ},
    };
}

static struct ptl_command get_command(ptl_handle_md_t md, ptl_process_id_t target,
                                      ptl_match_bits_t bits, ptl_size_t remote_offset)
{
    return (struct ptl_command){
        .operation = PTL_OP_GET,
        .request = {.target = target, .bits = bits, .remote_offset = remote_offset, .md = md},
    };
}

int PtlPut(ptl_handle_md_t md, ptl_ack_req_t ack, ptl_process_id_t target, ptl_pt_index_t portal,
           ptl_ac_index_t access, ptl_match_bits_t bits, ptl_size_t remote_offset,
           ptl_hdr_data_t hdr_data)
{
    struct ptl_command command = put_command(md, ack, target, bits, remote_offset, hdr_data);

    return request(&command, portal, access, true);
}

int PtlPutRegion(ptl_handle_md_t md, ptl_size_t local_offset, ptl_size_t length, ptl_ack_req_t ack,
                 ptl_process_id_t target, ptl_pt_index_t portal, ptl_ac_index_t access,
                 ptl_match_bits_t bits, ptl_size_t remote_offset, ptl_hdr_data_t hdr_data)
{
    struct ptl_command command = put_command(md, ack, target, bits, remote_offset, hdr_data);

    command.request.local_offset = local_offset;
    command.request.length = length;
    return request(&command, portal, access, false);
}

int PtlGet(ptl_handle_md_t md, ptl_process_id_t target, ptl_pt_index_t portal,
           ptl_ac_index_t access, ptl_match_bits_t bits, ptl_size_t remote_offset)
{
    struct ptl_command command = get_command(md, target, bits, remote_offset);

    return request(&command, portal, access, true);
}

int PtlGetRegion(ptl_handle_md_t md, ptl_size_t local_offset, ptl_size_t length,
                 ptl_process_id_t target, ptl_pt_index_t portal, ptl_ac_index_t access,
                 ptl_match_bits_t bits, ptl_size_t remote_offset)
{
    struct ptl_command command = get_command(md, target, bits, remote_offset);

    command.request.local_offset = local_offset;
    command.request.length = length;
    return request(&command, portal, access, false);
}
