/*
 * `file_stranger PATH`, on the service node: asks the yod that joined the fabric last to
 * make a folder, in the name of its rank 0. Says so once yod's NIC has taken the request.
 */
#include "os/include/io.h"
#include "portals/include/p3/system.h"

#include <portals3.h>
#include <stdio.h>

#define PATIENCE_MS 60000
#define NIDS_BACK   2 /* `cnw service` takes one for itself */

int main(int argc, char **argv)
{
    static struct io_request request = {IO_MKDIR, IO_NO_HANDLE, {0700}, ""};
    ptl_md_t md = {.start = &request, .length = sizeof request, .threshold = PTL_MD_THRESH_INF};
    ptl_process_id_t self;
    ptl_handle_ni_t ni;
    ptl_handle_md_t handle;
    ptl_event_t event;
    int ignored;

    snprintf(request.payload, sizeof request.payload, "%s", argv[argc - 1]);
    if (PtlInit(&ignored) || PtlNIInit(PTL_IFACE_DEFAULT, PTL_PID_ANY, NULL, NULL, &ni) ||
        PtlGetId(ni, &self) || PtlEQAlloc(ni, 8, PTL_EQ_HANDLER_NONE, &md.eq_handle) ||
        PtlMDBind(ni, md, PTL_RETAIN, &handle) ||
        PtlPut(handle, PTL_ACK_REQ, (ptl_process_id_t){self.nid - NIDS_BACK, NIC_SYSTEM_PID},
               IO_REQUEST_PORTAL, 0, 0, 0, 0))
        return 1;
    while (PtlEQPoll(&md.eq_handle, 1, PATIENCE_MS, &event, &ignored) == PTL_OK)
        if (event.type == PTL_EVENT_ACK)
            return puts("delivered") < 0;
    return 2;
}
