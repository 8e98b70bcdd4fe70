#include "os/personality/ship.h"
#include "os/load/io_client.h"

#include <linux/limits.h>

_Static_assert(2 * PATH_MAX <= IO_PAYLOAD_MAX, "two paths fit in a request");

static struct io_lane lane;

bool ship_start(ptl_handle_ni_t ni)
{
    ptl_handle_eq_t eq;

    return PtlEQAlloc(ni, IO_LANE_EVENTS, PTL_EQ_HANDLER_NONE, &eq) == PTL_OK &&
           io_open(&lane, ni, eq, RANK_START->yod, RANK_START->rank * IO_LANES) == PTL_OK;
}

/* If yod is lost meanwhile, the PCT ends the rank. */
static long exchange(size_t payload_bytes, const struct io_buffers *buffers)
{
    int result = io_send(&lane, payload_bytes, buffers);
    ptl_event_t event;

    if (result < 0)
        return result;
    while (PtlEQWait(lane.eq, &event) == PTL_OK)
        if (io_handle(&lane, &event))
            return lane.result;
    return -EIO;
}

long ship(const struct shipment *shipment)
{
    struct io_request *request = &lane.request;
    size_t used = 0;

    request->operation = shipment->operation;
    request->handle = shipment->handle;
    memcpy(request->argument, shipment->argument, sizeof request->argument);
    for (int i = 0; i < 2 && shipment->paths[i]; i++) {
        size_t bytes = strlen(shipment->paths[i]) + 1;

        memcpy(request->payload + used, shipment->paths[i], bytes);
        used += bytes;
    }
    return exchange(used, &(struct io_buffers){.output = shipment->output,
                                               .output_bytes = shipment->output_bytes});
}

/* Like write itself, this may take only the first part. */
long ship_write(int handle, const void *bytes, size_t length, int64_t offset)
{
    struct io_request *request = &lane.request;

    request->operation = IO_WRITE;
    request->handle = handle;
    request->argument[1] = offset;
    if (length > IO_PAYLOAD_MAX) {
        struct io_buffers buffers = {.input = bytes,
                                     .input_bytes = lesser(length, IO_TRANSFER_MAX)};

        request->argument[0] = (int64_t)buffers.input_bytes;
        long result = exchange(0, &buffers);
        if (result != -EFAULT) /* else it straddles the edge of an overlay, which DMA cannot */
            return result;
        length = IO_PAYLOAD_MAX;
    }
    request->argument[0] = (int64_t)length;
    memcpy(request->payload, bytes, length);
    return exchange(length, &(struct io_buffers){0});
}
