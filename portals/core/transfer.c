/* The way of an operation through the core: started or accepted, and then finished. */
#include "portals/core/tables.h"

#include <p3/system.h>

#define NO_EVENTS (PTL_MD_EVENT_START_DISABLE | PTL_MD_EVENT_END_DISABLE)

_Static_assert((int)PTL_OP_PUT == PTL_MESSAGE_PUT && (int)PTL_OP_GET == PTL_MESSAGE_GET &&
                   (int)PTL_OP_SWAP == PTL_MESSAGE_SWAP,
               "a request's operation is its message's kind");

static bool is_cray(const struct ptl_descriptor *md)
{
    return md->spec.options & PTL_MD_CRAY_RULES;
}

/* Cray's events show the threshold before their operation, and Sandia's after it. */
static void use_threshold(struct ptl_descriptor *md, struct ptl_transfer *transfer)
{
    transfer->threshold = md->spec.threshold;
    if (md->spec.threshold <= 0)
        return;
    md->spent |= --md->spec.threshold == 0;
    transfer->threshold -= !is_cray(md);
}

/* Binds a transfer to its bytes, `at` an offset in a descriptor, and logs its START event. */
static inline void begin(struct ptl_ni *ni, struct ptl_descriptor *md, uint64_t at,
                         ptl_event_kind_t kind, struct ptl_transfer *transfer)
{
    struct ptl_queue *queue = ptl_find_queue(ni, md->spec.eq);

    use_threshold(md, transfer);
    transfer->md = md->spec.handle;
    transfer->buffer = (struct ptl_buffer){md->buffer.address + at, md->buffer.pages};
    transfer->start_event = kind;
    transfer->end_queue = 0;
    md->transfers++;
    ptl_count_made(ni, PTL_SR_MSGS_ALLOC);
    if (!queue)
        return;
    if (!(md->spec.options & PTL_MD_EVENT_END_DISABLE)) {
        transfer->end_queue = queue->handle;
        queue->owed++;
    }
    if (!(md->spec.options & PTL_MD_EVENT_START_DISABLE))
        ptl_log(ni, queue, md, kind, transfer, 0);
}

/* PTL_LOG_UNLINKED if a descriptor is used up and idle, and was made to go then; otherwise 0. */
static unsigned fate_of(const struct ptl_descriptor *md)
{
    return md->spent && md->unlink && !md->transfers ? PTL_LOG_UNLINKED : 0;
}

static void retire(struct ptl_ni *ni, struct ptl_descriptor *md, const struct ptl_transfer *last)
{
    uint32_t options = md->spec.options;

    if (is_cray(md) ? options & PTL_MD_EVENT_AUTO_UNLINK_ENABLE
                    : (options & NO_EVENTS) != NO_EVENTS)
        ptl_log(ni, ptl_find_queue(ni, md->spec.eq), md, PTL_EVENT_UNLINK, last, PTL_LOG_UNLINKED);
    ptl_remove_descriptor(ni, md);
}

void ptl_finish(struct ptl_ni *ni, const struct ptl_transfer *transfer, bool failed)
{
    struct ptl_queue *queue = ptl_find_queue(ni, transfer->end_queue);

    if (!transfer->md)
        return;
    struct ptl_descriptor *md =
        &ni->descriptors[ptl_slot(transfer->md)]; /* it cannot go while busy */

    if (--md->transfers == 0 && md->retired)
        ptl_free_segments(ni, &md->retired);
    ptl_count_gone(ni, PTL_SR_MSGS_ALLOC);
    unsigned fate = fate_of(md);

    if (queue) {
        queue->owed--;
        ptl_log(ni, queue, md, transfer->start_event + 1, transfer,
                fate | (failed ? PTL_LOG_FAILED : 0));
    } else if (transfer->start_event != PTL_EVENT_SEND_START &&
               transfer->start_event != PTL_EVENT_GET_START) {
        ptl_note_activity(ni); /* the process may be watching the bytes themselves */
    }
    if (fate)
        retire(ni, md, transfer);
}

static int check_swap(struct ptl_ni *ni, const struct ptl_request *request)
{
    const struct ptl_descriptor *md = ptl_find_descriptor(ni, request->swap_md);

    if (!md || !ptl_is_active(md))
        return PTL_MD_INVALID;
    return md->writable && request->swap_offset <= md->bytes ? PTL_OK : PTL_MD_ILLEGAL;
}

static void write_header(const struct ptl_ni *ni, const struct ptl_command *command,
                         struct ptl_header *header)
{
    const struct ptl_request *request = &command->request;
    bool is_get = command->operation == PTL_OP_GET;

    header->kind = command->operation;
    if (__builtin_expect(command->operation == PTL_OP_PUT, true))
        header->wants_ack = request->wants_ack != 0;
    else
        header->atomic = is_get ? 0 : request->atomic;
    header->portal = request->portal;
    header->access = request->access;
    header->source_pid = ni->config.id.pid;
    header->target_pid = request->target.pid;
    header->source_nid = ni->config.id.nid;
    header->target_nid = request->target.nid;
    header->uid = ni->config.uid;
    header->jid = ni->config.jid;
    header->match_bits = request->bits;
    header->data = is_get ? request->local_offset : request->data;
    header->offset = request->remote_offset;
    header->requested = request->length;
    header->length = is_get ? 0 : request->length;
    header->md = command->operation == PTL_OP_SWAP ? request->swap_md : request->md;
    header->link = ni->link;
}

int ptl_start(struct ptl_ni *ni, const struct ptl_command *command, struct ptl_transfer *transfer)
{
    const struct ptl_request *request = &command->request;
    struct ptl_descriptor *md = ptl_find_descriptor(ni, request->md);
    bool is_get = command->operation == PTL_OP_GET;

    if (!md || !ptl_is_active(md))
        return PTL_MD_INVALID;
    int result = ptl_check_request(command, md->bytes, md->writable);
    if (result == PTL_OK && command->operation == PTL_OP_SWAP)
        result = check_swap(ni, request);
    if (result != PTL_OK)
        return result;

    transfer->link = ++ni->link;
    write_header(ni, command, &transfer->header);
    transfer->offset = is_cray(md) ? request->local_offset : request->remote_offset;
    transfer->length = request->length;
    transfer->owes_ack = false;
    transfer->has_header_data = !is_get;
    ptl_count_request(ni, PTL_SR_SEND_COUNT, request->length);
    if (!is_get || is_cray(md)) {
        begin(ni, md, request->local_offset, PTL_EVENT_SEND_START, transfer);
    } else { /* Sandia's get touches its descriptor only when the reply comes */
        transfer->buffer = (struct ptl_buffer){0};
        transfer->md = transfer->end_queue = 0;
    }
    return PTL_OK;
}

/* Uses up the room that a request has taken. */
static void advance(struct ptl_descriptor *md, const struct ptl_transfer *transfer)
{
    uint64_t end = transfer->offset + transfer->length;

    if ((md->spec.options & (PTL_MD_LOCAL_ALIGN8 | PTL_MD_MANAGE_REMOTE)) == PTL_MD_LOCAL_ALIGN8) {
        end += -end % sizeof(uint64_t);
        end = end < md->bytes ? end : md->bytes;
    }
    if (!(md->spec.options & PTL_MD_MANAGE_REMOTE))
        md->offset = end;
    if ((md->spec.options & PTL_MD_MAX_SIZE) && md->bytes - end < md->spec.max_size)
        md->spent = true;
}

static bool accept_request(struct ptl_ni *ni, struct ptl_transfer *transfer)
{
    static const uint8_t start_events[] = {
        [PTL_MESSAGE_PUT] = PTL_EVENT_PUT_START,
        [PTL_MESSAGE_GET] = PTL_EVENT_GET_START,
        [PTL_MESSAGE_SWAP] = PTL_EVENT_GETPUT_START,
    };
    const struct ptl_header *header = &transfer->header;
    struct ptl_descriptor *md = ptl_match(ni, transfer);

    if (!md) {
        ptl_count_drop(ni, header->requested);
        return false;
    }
    advance(md, transfer);
    transfer->link = ++ni->link;
    if (header->kind == PTL_MESSAGE_PUT) {
        transfer->has_header_data = true;
        transfer->owes_ack = header->wants_ack && !(md->spec.options & PTL_MD_ACK_DISABLE);
    }
    ptl_count_request(ni, PTL_SR_RECV_COUNT, transfer->length);
    begin(ni, md, transfer->offset, start_events[header->kind], transfer);
    return true;
}

static bool accept_reply(struct ptl_ni *ni, struct ptl_descriptor *md,
                         struct ptl_transfer *transfer)
{
    uint64_t offset = transfer->header.data;

    if (!md->writable || offset > md->bytes) {
        ptl_count_drop(ni, transfer->length);
        return false;
    }
    if (transfer->length > md->bytes - offset)
        transfer->length = md->bytes - offset;
    transfer->offset = offset;
    begin(ni, md, offset, PTL_EVENT_REPLY_START, transfer);
    return true;
}

static void accept_ack(struct ptl_ni *ni, struct ptl_descriptor *md, struct ptl_transfer *transfer)
{
    transfer->offset = transfer->header.offset;
    use_threshold(md, transfer);
    if ((md->spec.options & NO_EVENTS) != NO_EVENTS)
        ptl_log(ni, ptl_find_queue(ni, md->spec.eq), md, PTL_EVENT_ACK, transfer, fate_of(md));
    if (fate_of(md))
        retire(ni, md, transfer);
}

/* A response skips matching, and goes to the descriptor that made the request if it still can. */
static bool accept_response(struct ptl_ni *ni, struct ptl_transfer *transfer)
{
    struct ptl_descriptor *md = ptl_find_descriptor(ni, transfer->header.md);

    if (!md || !ptl_is_active(md))
        return false;
    transfer->link = transfer->header.link;
    transfer->length = transfer->header.length;
    if (transfer->header.kind == PTL_MESSAGE_REPLY)
        return accept_reply(ni, md, transfer);
    accept_ack(ni, md, transfer);
    return false;
}

bool ptl_accept(struct ptl_ni *ni, const struct ptl_header *header, struct ptl_transfer *transfer)
{
    ptl_jid_t own = ni->config.jid;

    if (header->jid != own && header->jid != NIC_SYSTEM_JID && own != NIC_SYSTEM_JID)
        return false;
    transfer->header = *header;
    transfer->owes_ack = transfer->has_header_data = false;
    return ptl_is_response(header) ? accept_response(ni, transfer) : accept_request(ni, transfer);
}
