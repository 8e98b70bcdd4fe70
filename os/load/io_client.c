#include "os/load/io_client.h"

#include <errno.h>
#include <p3/system.h>

#define NO_EVENTS (PTL_MD_EVENT_START_DISABLE | PTL_MD_EVENT_END_DISABLE)

/* An entry with no descriptor matches nothing; it is there for PtlMEMDPost to post beside. */
static int anchor(struct io_lane *lane, ptl_pt_index_t portal, ptl_handle_me_t *me)
{
    return PtlMEAttach(lane->ni, portal, lane->yod, lane->number, 0, PTL_RETAIN, PTL_INS_AFTER, me);
}

int io_open(struct io_lane *lane, ptl_handle_ni_t ni, ptl_handle_eq_t eq, ptl_nid_t yod,
            uint64_t number)
{
    ptl_md_t request = {
        .start = &lane->request,
        .length = sizeof lane->request,
        .threshold = PTL_MD_THRESH_INF,
        .eq_handle = PTL_EQ_NONE,
    };

    lane->ni = ni;
    lane->eq = eq;
    lane->yod = (ptl_process_id_t){yod, NIC_SYSTEM_PID};
    lane->number = number;
    lane->request_md = lane->reply_md = lane->data_md = PTL_HANDLE_NONE;
    lane->reply_anchor = lane->data_anchor = PTL_HANDLE_NONE;
    int result = PtlMDBind(ni, request, PTL_RETAIN, &lane->request_md);
    if (result == PTL_OK)
        result = anchor(lane, IO_REPLY_PORTAL, &lane->reply_anchor);
    if (result == PTL_OK)
        result = anchor(lane, IO_DATA_PORTAL, &lane->data_anchor);
    return result;
}

/* A descriptor is in use only while bytes are moving, which ends soon even if yod is lost. */
void withdraw(ptl_handle_md_t *md)
{
    while (*md != PTL_HANDLE_NONE && PtlMDUnlink(*md) == PTL_MD_IN_USE)
        continue;
    *md = PTL_HANDLE_NONE;
}

static int expose(struct io_lane *lane, ptl_handle_me_t beside, ptl_md_t md,
                  ptl_handle_md_t *handle)
{
    ptl_handle_me_t me;

    md.threshold = 1;
    md.user_ptr = lane;
    return PtlMEMDPost(lane->ni, beside, lane->yod, lane->number, 0, PTL_UNLINK, PTL_INS_AFTER, md,
                       PTL_UNLINK, &me, handle, PTL_EQ_NONE);
}

int io_send(struct io_lane *lane, uint32_t payload_bytes, const struct io_buffers *buffers)
{
    ptl_md_t data = {
        .start = (void *)buffers->input,
        .length = buffers->input_bytes,
        .options = PTL_MD_OP_GET | PTL_MD_TRUNCATE | NO_EVENTS,
        .eq_handle = PTL_EQ_NONE,
    };
    ptl_md_t reply = {
        .start = buffers->output,
        .length = buffers->output_bytes,
        .options = PTL_MD_OP_PUT | PTL_MD_TRUNCATE | PTL_MD_EVENT_START_DISABLE,
        .eq_handle = lane->eq,
    };
    int result = PTL_OK;

    if (data.length)
        result = expose(lane, lane->data_anchor, data, &lane->data_md);
    if (result == PTL_OK)
        result = expose(lane, lane->reply_anchor, reply, &lane->reply_md);
    if (result == PTL_OK)
        result =
            PtlPutRegion(lane->request_md, 0, offsetof(struct io_request, payload) + payload_bytes,
                         PTL_NO_ACK_REQ, lane->yod, IO_REQUEST_PORTAL, 0, 0,
                         lane->number * sizeof(struct io_request), 0);
    if (result == PTL_OK)
        return 0;
    withdraw(&lane->data_md);
    withdraw(&lane->reply_md);
    return result == PTL_MD_ILLEGAL ? -EFAULT : -EIO;
}

bool io_handle(struct io_lane *lane, const ptl_event_t *event)
{
    if (event->type != PTL_EVENT_PUT_END || event->md_handle != lane->reply_md)
        return false;
    lane->reply_md = PTL_HANDLE_NONE;
    withdraw(&lane->data_md); /* still there if yod refused the write unread */
    lane->result = event->ni_fail_type == PTL_NI_OK ? (int64_t)event->hdr_data : -EIO;
    return true;
}
