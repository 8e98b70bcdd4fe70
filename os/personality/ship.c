#include "os/personality/ship.h"
#include "os/load/io_client.h"
#include "os/personality/memory.h"
#include "os/scratch/message.h"
#include "os/scratch/route.h"

#include <linux/limits.h>

#define LANE_RETRY_NS 100000

_Static_assert(2 * PATH_MAX <= IO_PAYLOAD_MAX, "two paths fit in a request");

static ptl_handle_ni_t interface;
static struct io_lane lanes[IO_LANES];
static bool is_open[IO_LANES], is_taken[IO_LANES];

static bool open_lane(uint32_t number)
{
    ptl_handle_eq_t eq;

    if (!is_open[number])
        is_open[number] =
            PtlEQAlloc(interface, IO_LANE_EVENTS, PTL_EQ_HANDLER_NONE, &eq) == PTL_OK &&
            io_open(&lanes[number], interface, eq, RANK_START->yod,
                    (uint64_t)RANK_START->rank * IO_LANES + number) == PTL_OK;
    return is_open[number];
}

bool ship_start(ptl_handle_ni_t ni)
{
    interface = ni;
    return open_lane(0) && scratch_connect(ni);
}

/* The last lane is left for a core file, whose writer lets no other thread give its lane back. */
static struct io_lane *take_lane(void)
{
    for (;;) {
        for (int number = 0; number < IO_LANES - !is_lock_kept(); number++) {
            if (!is_taken[number] && open_lane(number)) {
                is_taken[number] = true;
                return &lanes[number];
            }
        }
        thread_sleep(this_thread()->wakes, runtime_now() + LANE_RETRY_NS);
    }
}

static long await_reply(struct io_lane *lane)
{
    ptl_event_t event;

    while (PtlEQWait(lane->eq, &event) == PTL_OK)
        if (io_handle(lane, &event))
            return lane->result;
    return -EIO;
}

/* Other threads' calls go on meanwhile. If yod is lost, the PCT ends the rank. */
static long exchange(struct io_lane *lane, size_t payload_bytes, const struct io_buffers *buffers)
{
    long result = io_send(lane, payload_bytes, buffers);

    if (result == 0) {
        give_lock();
        result = await_reply(lane);
        take_lock();
    }
    is_taken[lane - lanes] = false;
    return result;
}

int64_t ask_yod(const struct shipment *request)
{
    struct io_lane *lane = take_lane();
    struct io_request *packed = &lane->request;
    size_t used = 0;

    packed->operation = request->operation;
    packed->handle = request->handle;
    memcpy(packed->argument, request->argument, sizeof packed->argument);
    for (int i = 0; i < 2 && request->paths[i]; i++)
        used = append_path(packed->payload, used, request->paths[i]);
    return exchange(
        lane, used,
        &(struct io_buffers){.output = request->output, .output_bytes = request->output_bytes});
}

long ship(const struct shipment *shipment)
{
    return route(shipment);
}

size_t longest_transfer(int handle)
{
    return is_scratch_handle(handle) ? SCRATCH_TRANSFER_MAX : IO_TRANSFER_MAX;
}

static long write_once(int handle, const void *bytes, size_t length, int64_t offset)
{
    struct io_lane *lane = take_lane();
    struct io_request *request = &lane->request;

    request->operation = IO_WRITE;
    request->handle = handle;
    request->argument[0] = (int64_t)length;
    request->argument[1] = offset;
    if (length > IO_PAYLOAD_MAX)
        return exchange(lane, 0, &(struct io_buffers){.input = bytes, .input_bytes = length});
    if (is_withdrawn(bytes, length, PROT_READ)) {
        is_taken[lane - lanes] = false;
        return -EFAULT;
    }
    memcpy(request->payload, bytes, length);
    return exchange(lane, length, &(struct io_buffers){0});
}

/* Like write itself, this may take only the first part. */
long ship_write(int handle, const void *bytes, size_t length, int64_t offset)
{
    length = lesser(length, longest_transfer(handle));
    if (is_scratch_handle(handle))
        return route(&(struct shipment){.operation = IO_WRITE,
                                        .handle = handle,
                                        .argument = {(int64_t)length, offset},
                                        .input = bytes});
    long result = write_once(handle, bytes, length, offset);

    if (result == -EFAULT &&
        length > IO_PAYLOAD_MAX) /* it straddles an overlay's edge, as DMA cannot */
        result = write_once(handle, bytes, IO_PAYLOAD_MAX, offset);
    return result;
}
