#include "machine/linux/files/remote.h"

#include "machine/linux/support.h"
#include "os/load/io_client.h"

#include <string.h>

static struct io_lane lane;

void remote_open(uint32_t yod, uint32_t number)
{
    ptl_handle_ni_t ni = open_portals();
    ptl_handle_eq_t eq;

    must_portals(PtlEQAlloc(ni, IO_LANE_EVENTS, PTL_EQ_HANDLER_NONE, &eq), "make an event queue");
    must_portals(io_open(&lane, ni, eq, yod, number), "open a lane to yod");
}

/* Returns the payload's new length. Two paths of PATH_MAX fit. */
static size_t append(size_t used, const void *bytes, size_t length)
{
    memcpy(lane.request.payload + used, bytes, length);
    return used + length;
}

static size_t pack(const struct remote_call *call, struct io_buffers *buffers)
{
    size_t used;

    if (call->input && call->length <= IO_PAYLOAD_MAX)
        return append(0, call->input, call->length);
    if (call->input) {
        *buffers = (struct io_buffers){.input = call->input, .input_bytes = call->length};
        return 0;
    }
    *buffers = (struct io_buffers){.output = call->output, .output_bytes = call->length};
    used = append(0, call->subject.path, strlen(call->subject.path) + 1);
    if (call->second_path)
        used = append(used, call->second_path, strlen(call->second_path) + 1);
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

int64_t remote_perform(const struct remote_call *call)
{
    struct io_buffers buffers = {0};
    size_t payload_bytes = pack(call, &buffers);

    lane.request.operation = call->operation;
    lane.request.handle = call->subject.handle;
    memcpy(lane.request.argument, call->argument, sizeof call->argument);
    return io_send(&lane, payload_bytes, &buffers) ?: await_result();
}
