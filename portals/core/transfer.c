/* The way of an operation through the core: started or matched, and then finished. */
#include "portals/core/tables.h"

#include <p3/system.h>

#define NO_EVENTS (PTL_MD_EVENT_START_DISABLE | PTL_MD_EVENT_END_DISABLE)

static void use_threshold(struct ptl_descriptor *md)
{
    if (md->spec.threshold > 0 && --md->spec.threshold == 0)
        md->spent = true;
}

/* The queue that awaits the END events of a descriptor's transfers, if there is one. */
static struct ptl_queue *end_queue(struct ptl_ni *ni, const struct ptl_descriptor *md)
{
    return md->spec.options & PTL_MD_EVENT_END_DISABLE ? NULL : ptl_find_queue(ni, md->spec.eq);
}

/* Binds a transfer to its bytes, `at` an offset in a descriptor, and logs its START event. */
static void begin(struct ptl_ni *ni, struct ptl_descriptor *md, uint64_t at, ptl_event_kind_t kind,
                  struct ptl_transfer *transfer)
{
    struct ptl_queue *queue = end_queue(ni, md);

    transfer->md = md->spec.handle;
    transfer->buffer = (struct ptl_buffer){md->buffer.address + at, md->buffer.pages};
    transfer->start_event = kind;
    md->transfers++;
    if (queue)
        queue->owed++;
    if (!(md->spec.options & PTL_MD_EVENT_START_DISABLE))
        ptl_log(ni, md, kind, transfer, false);
}

/* Removes a descriptor that is used up and idle, if it was made to go then. */
static void retire(struct ptl_ni *ni, struct ptl_descriptor *md, const struct ptl_transfer *last)
{
    if (!md->spent || md->transfers || !md->unlink)
        return;
    if ((md->spec.options & NO_EVENTS) != NO_EVENTS)
        ptl_log(ni, md, PTL_EVENT_UNLINK, last, false);
    ptl_remove_descriptor(ni, md);
}

void ptl_finish(struct ptl_ni *ni, const struct ptl_transfer *transfer, bool failed)
{
    struct ptl_descriptor *md = ptl_find_descriptor(ni, transfer->md);
    struct ptl_queue *queue;

    if (!md)
        return;
    md->transfers--;
    queue = end_queue(ni, md);
    if (queue) {
        queue->owed--;
        ptl_log(ni, md, transfer->start_event + 1, transfer, failed);
    } else if (transfer->start_event == PTL_EVENT_PUT_START ||
               transfer->start_event == PTL_EVENT_REPLY_START) {
        ptl_note_activity(ni); /* the process may be watching the bytes themselves */
    }
    retire(ni, md, transfer);
}

int ptl_check_request(const struct ptl_command *command, uint64_t md_length, bool writable)
{
    const struct ptl_request *request = &command->request;

    if (request->local_offset > md_length || request->length > md_length - request->local_offset ||
        request->length > PTL_MAX_TRANS_SZ || (command->operation == PTL_OP_GET && !writable))
        return PTL_MD_ILLEGAL;
    if (request->target.nid == PTL_NID_ANY || request->target.pid > PTL_MAX_PID)
        return PTL_PROCESS_INVALID;
    return PTL_OK;
}

int ptl_start(struct ptl_ni *ni, const struct ptl_command *command, struct ptl_transfer *transfer)
{
    const struct ptl_request *request = &command->request;
    struct ptl_descriptor *md = ptl_find_descriptor(ni, request->md);
    bool is_put = command->operation == PTL_OP_PUT;
    int result;

    if (!md || !ptl_is_active(md))
        return PTL_MD_INVALID;
    result = ptl_check_request(command, md->spec.length, md->writable);
    if (result != PTL_OK)
        return result;
    transfer->header = (struct ptl_header){
        .kind = is_put ? PTL_MESSAGE_PUT : PTL_MESSAGE_GET,
        .wants_ack = is_put && request->wants_ack,
        .portal = request->portal,
        .access = request->access,
        .source_pid = ni->config.id.pid,
        .target_pid = request->target.pid,
        .source_nid = ni->config.id.nid,
        .target_nid = request->target.nid,
        .uid = ni->config.uid,
        .jid = ni->config.jid,
        .match_bits = request->bits,
        .data = is_put ? request->data : request->local_offset,
        .offset = request->remote_offset,
        .requested = request->length,
        .length = is_put ? request->length : 0,
        .md = request->md,
        .link = ++ni->link,
    };
    transfer->offset = request->remote_offset;
    transfer->length = transfer->header.length;
    transfer->link = ni->link;
    transfer->owes_ack = false;
    transfer->md = 0; /* a get touches its descriptor only when the reply comes */
    if (is_put) {
        use_threshold(md);
        begin(ni, md, request->local_offset, PTL_EVENT_SEND_START, transfer);
    }
    return PTL_OK;
}

static bool entry_matches(const struct ptl_entry *me, const struct ptl_header *header)
{
    return ((me->bits ^ header->match_bits) & ~me->ignore) == 0 &&
           (me->source.nid == PTL_NID_ANY || me->source.nid == header->source_nid) &&
           (me->source.pid == PTL_PID_ANY || me->source.pid == header->source_pid);
}

/* If a descriptor will take the request, sets where and how much. */
static bool descriptor_takes(const struct ptl_descriptor *md, struct ptl_transfer *transfer)
{
    const struct ptl_header *header = &transfer->header;
    uint32_t options = md->spec.options;
    uint64_t offset = options & PTL_MD_MANAGE_REMOTE ? header->offset : md->offset;
    uint32_t wanted = header->kind == PTL_MESSAGE_PUT ? header->length : header->requested;
    uint64_t room = md->spec.length - offset;

    if (!ptl_is_active(md) || offset > md->spec.length)
        return false;
    if (!(options & (header->kind == PTL_MESSAGE_PUT ? PTL_MD_OP_PUT : PTL_MD_OP_GET)))
        return false;
    if (wanted > room && !(options & PTL_MD_TRUNCATE))
        return false;
    transfer->offset = offset;
    transfer->length = wanted < room ? wanted : room;
    return true;
}

/* Changes nothing in the NI. Adds the entries that it looks at to `walked`. */
static struct ptl_descriptor *match(struct ptl_ni *ni, struct ptl_transfer *transfer,
                                    uint32_t *walked)
{
    const struct ptl_header *header = &transfer->header;
    const struct ptl_entry *me;

    if (header->portal >= PTL_PORTALS || header->access != 0)
        return NULL;
    for (me = ptl_find_entry(ni, ni->portals[header->portal].first); me;
         me = ptl_find_entry(ni, me->next)) {
        struct ptl_descriptor *md;

        ++*walked;
        if (!entry_matches(me, header))
            continue;
        md = ptl_find_descriptor(ni, me->md);
        if (md && descriptor_takes(md, transfer))
            return md;
    }
    return NULL;
}

uint32_t ptl_entries_to_walk(struct ptl_ni *ni, const struct ptl_header *header)
{
    struct ptl_transfer trial = {.header = *header};
    uint32_t walked = 0;

    if (header->kind == PTL_MESSAGE_PUT || header->kind == PTL_MESSAGE_GET)
        match(ni, &trial, &walked);
    return walked;
}

static bool accept_request(struct ptl_ni *ni, struct ptl_transfer *transfer)
{
    uint32_t walked = 0;
    struct ptl_descriptor *md = match(ni, transfer, &walked);
    bool is_put = transfer->header.kind == PTL_MESSAGE_PUT;

    if (!md) {
        ptl_count_drop(ni);
        return false;
    }
    if (!(md->spec.options & PTL_MD_MANAGE_REMOTE))
        md->offset += transfer->length;
    if ((md->spec.options & PTL_MD_MAX_SIZE) && md->spec.length - md->offset < md->spec.max_size)
        md->spent = true;
    use_threshold(md);
    transfer->link = ++ni->link;
    transfer->owes_ack = transfer->header.wants_ack && !(md->spec.options & PTL_MD_ACK_DISABLE);
    begin(ni, md, transfer->offset, is_put ? PTL_EVENT_PUT_START : PTL_EVENT_GET_START, transfer);
    return true;
}

static bool accept_reply(struct ptl_ni *ni, struct ptl_descriptor *md,
                         struct ptl_transfer *transfer)
{
    uint64_t offset = transfer->header.data;

    if (!md->writable || offset > md->spec.length) {
        ptl_count_drop(ni);
        return false;
    }
    if (transfer->length > md->spec.length - offset)
        transfer->length = md->spec.length - offset;
    transfer->offset = offset;
    use_threshold(md);
    begin(ni, md, offset, PTL_EVENT_REPLY_START, transfer);
    return true;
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

    transfer->offset = transfer->header.offset;
    use_threshold(md);
    if ((md->spec.options & NO_EVENTS) != NO_EVENTS)
        ptl_log(ni, md, PTL_EVENT_ACK, transfer, false);
    retire(ni, md, transfer);
    return false;
}

bool ptl_accept(struct ptl_ni *ni, const struct ptl_header *header, struct ptl_transfer *transfer)
{
    ptl_jid_t own = ni->config.jid;

    if (header->jid != own && header->jid != NIC_SYSTEM_JID && own != NIC_SYSTEM_JID)
        return false;
    transfer->header = *header;
    transfer->owes_ack = false;
    if (header->kind == PTL_MESSAGE_PUT || header->kind == PTL_MESSAGE_GET)
        return accept_request(ni, transfer);
    return accept_response(ni, transfer);
}
