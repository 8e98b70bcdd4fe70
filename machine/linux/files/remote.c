#include "machine/linux/files/remote.h"

#include "machine/linux/support.h"
#include "os/load/io_client.h"
#include "os/scratch/route.h"

#include <string.h>

static struct io_lane lane;

uint32_t remote_open(uint32_t yod, uint32_t number)
{
    ptl_handle_ni_t ni = open_portals();
    ptl_handle_eq_t eq;
    ptl_process_id_t own;

    must_portals(PtlEQAlloc(ni, IO_LANE_EVENTS, PTL_EQ_HANDLER_NONE, &eq), "make an event queue");
    must_portals(io_open(&lane, ni, eq, yod, number), "open a lane to yod");
    must_portals(PtlGetId(ni, &own), "learn the node's number");
    return own.nid;
}

static size_t pack(const struct shipment *request, struct io_buffers *buffers)
{
    size_t used = 0;

    if (request->input && request->argument[0] <= IO_PAYLOAD_MAX) {
        memcpy(lane.request.payload, request->input, request->argument[0]);
        return request->argument[0];
    }
    if (request->input) {
        *buffers =
            (struct io_buffers){.input = request->input, .input_bytes = request->argument[0]};
        return 0;
    }
    *buffers =
        (struct io_buffers){.output = request->output, .output_bytes = request->output_bytes};
    for (int i = 0; i < 2 && request->paths[i]; i++)
        used = append_path(lane.request.payload, used, request->paths[i]);
    return used;
}

/* If yod is lost this never returns, and the daemon, which hears of that, ends the job. */
static int64_t await_result(void)
{
    for (;;) {
        struct pollfd nic;
        ptl_event_t event;

        if (!take_event(lane.eq, &event))
            await_events(lane.ni, &nic, 1);
        else if (io_handle(&lane, &event))
            return lane.result;
    }
}

int64_t ask_yod(const struct shipment *request)
{
    struct io_buffers buffers = {0};
    size_t payload_bytes = pack(request, &buffers);

    lane.request.operation = request->operation;
    lane.request.handle = request->handle;
    memcpy(lane.request.argument, request->argument, sizeof request->argument);
    return io_send(&lane, payload_bytes, &buffers) ?: await_result();
}

int64_t remote_perform(const struct remote_call *call)
{
    struct shipment request = {
        .operation = call->operation,
        .handle = call->subject.handle,
        .paths = {call->subject.path, call->second_path},
        .input = call->input,
        .output = call->output,
        .output_bytes = call->output ? call->length : 0,
    };

    memcpy(request.argument, call->argument, sizeof call->argument);
    return route(&request);
}
