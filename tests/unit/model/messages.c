/* The model's operations: starting a request, matching an arrival, and ending either. */
#include "tests/unit/model/model.h"

#define SYSTEM_JOB 0

static bool has(const struct model_descriptor *descriptor, unsigned options)
{
    return (descriptor->md.options & options) == options;
}

/* The queue for an ACK or UNLINK, which only both bits together disable. */
static struct model_queue *queue_unless_silent(const struct model_descriptor *descriptor)
{
    if (has(descriptor, PTL_MD_EVENT_START_DISABLE | PTL_MD_EVENT_END_DISABLE))
        return NULL;
    return model_queue(descriptor->md.eq_handle);
}

static ptl_size_t smaller(ptl_size_t first, ptl_size_t second)
{
    return first < second ? first : second;
}

static ptl_event_t event_for(const struct model_message *message, ptl_event_kind_t kind)
{
    return (ptl_event_t){
        .type = kind,
        .initiator = message->peer,
        .uid = message->uid,
        .jid = message->jid,
        .pt_index = message->portal,
        .match_bits = message->bits,
        .rlength = message->length,
    };
}

/* Takes `mlength` bytes of the region from `offset`. */
static struct model_operation occupy(struct model_descriptor *descriptor, ptl_event_t event,
                                     ptl_size_t offset)
{
    struct model_operation operation = {.descriptor = descriptor, .event = event};
    const uint16_t *places = descriptor->region.places;

    for (unsigned i = 0; event.type != PTL_EVENT_ACK && i < event.mlength; i++) {
        operation.bytes.places[operation.bytes.size++] = places[offset + i];
        if (i > 0 && places[offset + i] != places[offset + i - 1] + 1)
            REACHED(CROSSED_SEGMENTS);
    }
    return operation;
}

/* Charges an operation to the threshold, and logs its START. */
static void begin(struct model_operation *operation)
{
    struct model_descriptor *descriptor = operation->descriptor;
    struct model_queue *queue = model_queue(descriptor->md.eq_handle);
    ptl_event_t *event = &operation->event;

    if (descriptor->operations++)
        REACHED(OVERLAPPED);
    event->md_handle = descriptor->handle;
    event->md = descriptor->md;
    if (descriptor->md.threshold != PTL_MD_THRESH_INF && --descriptor->md.threshold == 0) {
        REACHED(THRESHOLD_SPENT);
        descriptor->is_used_up = true;
    }
    if (!descriptor->is_cray)
        event->md.threshold = descriptor->md.threshold;

    if (event->type == PTL_EVENT_ACK) {
        operation->owed = queue_unless_silent(descriptor);
    } else {
        model_count(PTL_SR_MSGS_ALLOC, 1);
        if (!has(descriptor, PTL_MD_EVENT_START_DISABLE))
            model_log(queue, *event, event->type);
        if (!has(descriptor, PTL_MD_EVENT_END_DISABLE))
            operation->owed = queue;
    }
    if (operation->owed)
        operation->owed->owed++;
}

void model_finish(const struct model_operation *operation, bool failed)
{
    struct model_descriptor *descriptor = operation->descriptor;
    ptl_event_t event = operation->event;

    if (!descriptor)
        return;
    bool is_due_to_go = descriptor->unlinks && descriptor->is_used_up;

    if (event.type != PTL_EVENT_ACK)
        model_count(PTL_SR_MSGS_ALLOC, -1);
    event.md = descriptor->md; /* which an update may have changed meanwhile */
    event.md.threshold = operation->event.md.threshold;
    descriptor->operations--;
    if (is_due_to_go && descriptor->operations)
        REACHED(REMOVAL_WAITED);
    event.unlinked = is_due_to_go && !descriptor->operations;
    event.ni_fail_type = failed ? PTL_NI_FAIL : PTL_NI_OK;
    if (operation->owed) {
        operation->owed->owed--;
        model_log(operation->owed, event, event.type + (event.type != PTL_EVENT_ACK));
    }
    if (!event.unlinked)
        return;
    REACHED(REMOVED_ITSELF);
    event.ni_fail_type = PTL_NI_OK;
    if (!descriptor->is_cray)
        model_log(queue_unless_silent(descriptor), event, PTL_EVENT_UNLINK);
    else if (has(descriptor, PTL_MD_EVENT_AUTO_UNLINK_ENABLE))
        model_log(model_queue(descriptor->md.eq_handle), event, PTL_EVENT_UNLINK);
    model_remove(descriptor);
}

model_results model_request_faults(const struct model_message *request)
{
    const struct model_descriptor *descriptor = model_descriptor(request->md);
    model_results faults = FAULT_IF(
        request->peer.nid == PTL_NID_ANY || request->peer.pid == PTL_PID_ANY, PTL_PROCESS_INVALID);

    if (!descriptor)
        return faults | RESULT(PTL_MD_INVALID);
    return faults | FAULT_IF(!model_is_active(descriptor), PTL_MD_INVALID) |
           FAULT_IF(request->local_offset > descriptor->region.size ||
                        request->length > descriptor->region.size - request->local_offset,
                    PTL_MD_ILLEGAL) |
           FAULT_IF(request->kind == MODEL_SWAP && request->length > MODEL_SWAP_BYTES,
                    PTL_MD_ILLEGAL);
}

struct model_operation model_send(const struct model_message *request)
{
    struct model_descriptor *descriptor = model_descriptor(request->md);
    ptl_event_t event = event_for(request, PTL_EVENT_SEND_START);

    event.link = ++model.links;
    event.initiator = model.id;
    event.uid = model.uid;
    event.jid = model.jid;
    event.mlength = request->length;
    event.offset = descriptor->is_cray ? request->local_offset : request->remote_offset;
    event.hdr_data = request->data;

    struct model_operation operation = occupy(descriptor, event, request->local_offset);

    if (request->kind != MODEL_GET || descriptor->is_cray)
        begin(&operation);
    else
        operation.descriptor = NULL; /* to await a reply is not to be in use */
    model.status[PTL_SR_SEND_COUNT]++;
    model.status[PTL_SR_SEND_LENGTH] += request->length;
    return operation;
}

static bool drop(ptl_size_t length, enum model_outcome why)
{
    model_outcomes[why]++;
    model.status[PTL_SR_DROP_COUNT]++;
    model.status[PTL_SR_DROP_LENGTH] += length;
    return false;
}

static bool take_response(const struct model_message *response, struct model_operation *operation)
{
    struct model_descriptor *descriptor = model_descriptor(response->md);
    ptl_event_t event = event_for(response, PTL_EVENT_ACK);

    if (!descriptor || !model_is_active(descriptor)) {
        model_outcomes[descriptor ? OUTCOME_RESPONSE_TO_INACTIVE : OUTCOME_RESPONSE_TOO_LATE]++;
        return false;
    }
    event.link = response->link;
    event.offset = response->remote_offset;
    event.mlength = response->answered;
    if (response->kind == MODEL_REPLY) {
        ptl_size_t size = descriptor->region.size;

        if (response->local_offset > size)
            return drop(response->answered, OUTCOME_REPLY_BEYOND_END);
        event.type = PTL_EVENT_REPLY_START;
        event.offset = response->local_offset;
        event.mlength = smaller(response->answered, size - event.offset);
        if (event.mlength < response->answered)
            REACHED(REPLY_TRUNCATED);
    }
    *operation = occupy(descriptor, event, event.offset);
    begin(operation);
    return true;
}

static bool names(ptl_process_id_t pattern, ptl_process_id_t process)
{
    return (pattern.nid == PTL_NID_ANY || pattern.nid == process.nid) &&
           (pattern.pid == PTL_PID_ANY || pattern.pid == process.pid);
}

static bool admits(const struct model_rule *rule, const struct model_message *request)
{
    return names(rule->source, request->peer) &&
           (rule->uid == PTL_UID_ANY || rule->uid == request->uid) &&
           (rule->jid == PTL_JID_ANY || rule->jid == request->jid) &&
           (rule->portal == PTL_PT_INDEX_ANY || rule->portal == request->portal);
}

static ptl_size_t offset_in(const struct model_descriptor *descriptor,
                            const struct model_message *request)
{
    return has(descriptor, PTL_MD_MANAGE_REMOTE) ? request->remote_offset : descriptor->offset;
}

/* Why an entry passes a request on, or OUTCOME_COUNT if it takes it. */
static enum model_outcome objection(const struct model_entry *entry,
                                    const struct model_message *request)
{
    static const unsigned needs[] = {
        [MODEL_PUT] = PTL_MD_OP_PUT,
        [MODEL_GET] = PTL_MD_OP_GET,
        [MODEL_SWAP] = PTL_MD_OP_PUT | PTL_MD_OP_GET,
    };
    const struct model_descriptor *descriptor = entry->descriptor;

    if (!names(entry->source, request->peer))
        return OUTCOME_SKIPPED_SOURCE;
    if ((entry->bits | entry->ignore) != (request->bits | entry->ignore))
        return OUTCOME_SKIPPED_BITS;
    if (!descriptor)
        return OUTCOME_SKIPPED_BARE;
    if (!model_is_active(descriptor))
        return OUTCOME_SKIPPED_INACTIVE;
    if (!has(descriptor, needs[request->kind]))
        return OUTCOME_SKIPPED_OPERATION;
    if (offset_in(descriptor, request) > descriptor->region.size)
        return OUTCOME_SKIPPED_OFFSET;
    if (offset_in(descriptor, request) + request->length > descriptor->region.size &&
        !has(descriptor, PTL_MD_TRUNCATE))
        return OUTCOME_SKIPPED_LENGTH;
    return OUTCOME_COUNT;
}

static void advance(struct model_descriptor *descriptor, ptl_size_t end)
{
    if (!has(descriptor, PTL_MD_MANAGE_REMOTE)) {
        if (descriptor->offset)
            REACHED(OWN_OFFSET);
        while (has(descriptor, PTL_MD_LOCAL_ALIGN8) && end % 8 && end < descriptor->region.size) {
            REACHED(ROUNDED_OFFSET);
            end++;
        }
        descriptor->offset = end;
    }
    if (has(descriptor, PTL_MD_MAX_SIZE) &&
        descriptor->region.size - end < descriptor->md.max_size) {
        REACHED(BELOW_MAX_SIZE);
        descriptor->is_used_up = true;
    }
}

static struct model_operation serve(struct model_descriptor *descriptor,
                                    const struct model_message *request)
{
    static const ptl_event_kind_t starts[] = {
        [MODEL_PUT] = PTL_EVENT_PUT_START,
        [MODEL_GET] = PTL_EVENT_GET_START,
        [MODEL_SWAP] = PTL_EVENT_GETPUT_START,
    };
    ptl_event_t event = event_for(request, starts[request->kind]);

    event.link = ++model.links;
    event.offset = offset_in(descriptor, request);
    event.mlength = smaller(request->length, descriptor->region.size - event.offset);
    event.hdr_data = request->kind == MODEL_PUT ? request->data : 0;
    if (event.mlength < event.rlength)
        model_outcomes[event.mlength ? OUTCOME_TRUNCATED : OUTCOME_TRUNCATED_TO_NOTHING]++;
    advance(descriptor, event.offset + event.mlength);

    struct model_operation operation = occupy(descriptor, event, event.offset);

    operation.owes_ack = request->wants_ack && !has(descriptor, PTL_MD_ACK_DISABLE);
    if (request->wants_ack && !operation.owes_ack)
        REACHED(ACK_WITHHELD);
    begin(&operation);
    model.status[PTL_SR_RECV_COUNT]++;
    model.status[PTL_SR_RECV_LENGTH] += event.mlength;
    return operation;
}

bool model_arrive(const struct model_message *message, struct model_operation *operation)
{
    if (message->jid != model.jid && message->jid != SYSTEM_JOB) {
        REACHED(OTHER_JOB);
        return false;
    }
    if (message->kind == MODEL_ACK || message->kind == MODEL_REPLY)
        return take_response(message, operation);
    if (message->portal >= MODEL_PORTALS || message->access >= MODEL_ACCESS)
        return drop(message->length, OUTCOME_BAD_INDEX);
    if (!admits(&model.rules[message->access], message))
        return drop(message->length, OUTCOME_ACCESS_REFUSED);

    const struct model_list *list = &model.lists[message->portal];

    for (unsigned i = 0; i < list->length; i++) {
        enum model_outcome why = objection(list->entries[i], message);

        if (why == OUTCOME_COUNT) {
            if (i > 0)
                REACHED(MATCHED_LATER_ENTRY);
            *operation = serve(list->entries[i]->descriptor, message);
            return true;
        }
        model_outcomes[why]++;
    }
    return drop(message->length, OUTCOME_NO_MATCH);
}
