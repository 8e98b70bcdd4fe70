/* Asking the PCT about the node's /tmp. See os/scratch/message.h. */
#include "os/personality/memory.h"
#include "os/personality/ship.h"
#include "os/scratch/message.h"
#include "os/scratch/route.h"

#include <linux/limits.h>

#define TURN_RETRY_NS 20000
#define EVENTS        4

static struct scratch_message message; /* the reply's output comes here too */
static bool is_taken;
static ptl_handle_ni_t interface;
static ptl_handle_eq_t eq;
static ptl_handle_md_t md = PTL_HANDLE_NONE;
static uint32_t place;

static ptl_process_id_t the_pct(void)
{
    return (ptl_process_id_t){this_node.nid, NIC_SYSTEM_PID};
}

bool scratch_connect(ptl_handle_ni_t ni)
{
    ptl_process_id_t own;

    if (PtlGetId(ni, &own) != PTL_OK)
        return false;
    interface = ni;
    place = place_of_pid(own.pid);
    if (job_has_scratch(JOB))
        route_start(this_node.nid, job_at(JOB, JOB->directory));
    return true;
}

/* Most ranks never get here. */
static bool listen(void)
{
    ptl_handle_me_t me;
    ptl_md_t room = {
        .start = &message,
        .length = sizeof message,
        .threshold = PTL_MD_THRESH_INF,
        .options = PTL_MD_OP_PUT | PTL_MD_MANAGE_REMOTE | PTL_MD_EVENT_START_DISABLE,
    };

    if (PtlEQAlloc(interface, EVENTS, PTL_EQ_HANDLER_NONE, &eq) != PTL_OK)
        return false;
    room.eq_handle = eq;
    return PtlMEAttach(interface, SCRATCH_PORTAL, the_pct(), 0, 0, PTL_RETAIN, PTL_INS_AFTER,
                       &me) == PTL_OK &&
           PtlMDAttach(me, room, PTL_RETAIN, &md) == PTL_OK;
}

/* Returns the payload's length. */
static size_t pack(const struct shipment *request)
{
    size_t used = 0;

    message.operation = request->operation;
    message.handle = request->handle;
    memcpy(message.argument, request->argument, sizeof message.argument);
    message.epoch_ns = RANK_START->boot_time_ns + runtime_now();
    message.output_bytes = lesser(request->output_bytes, sizeof message.payload);
    if (request->operation == IO_WRITE) {
        memcpy(message.payload, request->input, request->argument[0]);
        return request->argument[0];
    }
    for (int i = 0; i < 2; i++)
        used = append_path(message.payload, used, request->paths[i] ?: "");
    return used;
}

static int64_t exchange(const struct shipment *request)
{
    size_t bytes = offsetof(struct scratch_message, payload) + pack(request);
    ptl_event_t event;
    int result = PtlPutRegion(md, 0, bytes, PTL_NO_ACK_REQ, the_pct(), SCRATCH_PORTAL, 0, 0,
                              place * sizeof message, 0);

    give_lock();
    while (result == PTL_OK && (result = PtlEQWait(eq, &event)) == PTL_OK &&
           event.type != PTL_EVENT_PUT_END)
        continue;
    take_lock();
    if (result != PTL_OK)
        return -EIO;
    bytes = lesser(event.mlength, request->output_bytes);
    if (is_withdrawn(request->output, bytes, PROT_WRITE))
        return -EFAULT;
    memcpy(request->output, &message, bytes);
    return (int64_t)event.hdr_data;
}

int64_t ask_scratch(const struct shipment *request)
{
    if (md == PTL_HANDLE_NONE && !listen())
        return -EIO;
    while (is_taken)
        thread_sleep(this_thread()->wakes, runtime_now() + TURN_RETRY_NS);
    if (request->operation == IO_WRITE &&
        is_withdrawn(request->input, request->argument[0], PROT_READ))
        return -EFAULT;
    is_taken = true;
    int64_t result = exchange(request);

    is_taken = false;
    return result;
}
