/* Serving the node's /tmp to a job's ranks, out of the job's memory. See os/scratch/message.h. */
#include "os/scratch/scratch.h"
#include "os/load/io_client.h"
#include "os/pct/pct.h"
#include "os/scratch/message.h"

#include <errno.h>
#include <linux/limits.h>

#define HEADER_BYTES offsetof(struct scratch_message, payload)

static ptl_handle_ni_t interface;
static ptl_handle_eq_t requests;
static ptl_handle_md_t request_md = PTL_HANDLE_NONE, reply_md = PTL_HANDLE_NONE;
static struct scratch_message *rooms; /* NULL unless a job has a /tmp */

int scratch_listen(ptl_handle_ni_t ni, ptl_handle_eq_t *queue)
{
    int result = PtlEQAlloc(ni, 2 * QK_MAX_CORES, PTL_EQ_HANDLER_NONE, &requests);

    interface = ni;
    *queue = requests;
    return result;
}

static bool expose_rooms(uint64_t bytes)
{
    const ptl_process_id_t this_nodes = {this_node.nid, PTL_PID_ANY};
    ptl_handle_me_t me;
    ptl_md_t md = {
        .start = rooms, .length = bytes, .threshold = PTL_MD_THRESH_INF, .eq_handle = PTL_EQ_NONE};

    if (PtlMDBind(interface, md, PTL_RETAIN, &reply_md) != PTL_OK ||
        PtlMEAttach(interface, SCRATCH_PORTAL, this_nodes, 0, 0, PTL_UNLINK, PTL_INS_AFTER, &me))
        return false;
    md.options = PTL_MD_OP_PUT | PTL_MD_MANAGE_REMOTE | PTL_MD_EVENT_START_DISABLE;
    md.eq_handle = requests;
    return PtlMDAttach(me, md, PTL_RETAIN, &request_md) == PTL_OK;
}

uint64_t scratch_wanted(const struct job_image *job)
{
    return scratch_bytes(job, memory_node_bytes());
}

bool scratch_prepare(const struct job_image *job, uint32_t ranks)
{
    uint64_t room_bytes = round_up(ranks * sizeof *rooms, PAGE_BYTES);

    if (!job_has_scratch(job))
        return true;
    struct qk_region memory = memory_take(scratch_wanted(job));

    if (memory.bytes <= room_bytes)
        return false;
    rooms = memory_view(memory.start);
    scratch_start((char *)rooms + room_bytes, memory.bytes - room_bytes, job->uid, job->gid);
    return expose_rooms(ranks * sizeof *rooms);
}

/* The rank could change its room meanwhile, so a path is copied out. Returns what follows it. */
static const char *take_path(char copy[PATH_MAX], const char *next, const char *end)
{
    for (size_t i = 0; next && next < end && i < PATH_MAX; i++)
        if (!(copy[i] = *next++))
            return next;
    return NULL;
}

/* Only what arrived is used: the rest of the room may hold an earlier request's bytes. */
static int64_t perform(uint32_t place, uint64_t payload_bytes, struct shipment *request)
{
    static char paths[2][PATH_MAX];
    struct scratch_message *room = &rooms[place];
    const char *end = room->payload + payload_bytes;
    uint64_t output_bytes = __atomic_load_n(&room->output_bytes, __ATOMIC_RELAXED);

    request->operation = __atomic_load_n(&room->operation, __ATOMIC_RELAXED);
    request->handle = room->handle;
    memcpy(request->argument, room->argument, sizeof request->argument);
    if (request->operation == IO_WRITE) {
        if ((uint64_t)request->argument[0] > payload_bytes)
            return -EINVAL;
        request->input = room->payload;
    } else {
        if (!take_path(paths[1], take_path(paths[0], room->payload, end), end))
            return -EINVAL;
        request->paths[0] = paths[0];
        request->paths[1] = paths[1];
    }
    request->output = room->payload;
    request->output_bytes =
        output_bytes < sizeof room->payload ? output_bytes : sizeof room->payload;
    return scratch_perform(place, room->epoch_ns, request);
}

void scratch_handle(const ptl_event_t *event)
{
    uint32_t place = place_of_pid(event->initiator.pid);
    struct shipment request = {0};

    if (!rooms || event->md_handle != request_md || event->ni_fail_type != PTL_NI_OK ||
        event->initiator.pid != NIC_RANK_PID(place) + QK_ROLE_RUNTIME ||
        event->offset != place * sizeof *rooms || event->mlength < HEADER_BYTES ||
        event->mlength > sizeof *rooms)
        return;
    int64_t result = perform(place, event->mlength - HEADER_BYTES, &request);

    PtlPutRegion(reply_md, event->offset + HEADER_BYTES, request.output_bytes, PTL_NO_ACK_REQ,
                 event->initiator, SCRATCH_PORTAL, 0, 0, 0, (ptl_hdr_data_t)result);
}

/* Its last request may not have been seen yet, and could leave a lock behind. */
void scratch_end_rank(uint32_t place)
{
    ptl_event_t event;

    for (int i = 0; i < QK_MAX_CORES && PtlEQGet(requests, &event) == PTL_OK; i++)
        scratch_handle(&event);
    if (rooms)
        scratch_close_all(place);
}

static void note_untouched(const void *start, const void *end)
{
    uint64_t first = round_up(memory_physical(start), PAGE_BYTES) / PAGE_BYTES;
    uint64_t limit = memory_physical(end) / PAGE_BYTES;

    if (first < limit)
        memory_note_untouched((struct qk_pages){first, limit - first});
}

void scratch_end(void)
{
    if (rooms)
        scratch_tell_untouched(note_untouched);
    withdraw(&request_md);
    withdraw(&reply_md);
    rooms = NULL;
}
