/* The steps of a trial that send and receive. The test stands in for the NIC and for the peers. */
#include <string.h>

#include "tests/unit/model/trial.h"

#define MOST_MOVING  6
#define MOST_AWAITED 8

CRAY_TWIN(PtlGet);
CRAY_TWIN(PtlGetPut);
CRAY_TWIN(PtlGetPutRegion);
CRAY_TWIN(PtlGetRegion);
CRAY_TWIN(PtlPut);
CRAY_TWIN(PtlPutRegion);

static const uint8_t wire_kinds[] = {
    [MODEL_PUT] = PTL_MESSAGE_PUT, [MODEL_GET] = PTL_MESSAGE_GET, [MODEL_SWAP] = PTL_MESSAGE_SWAP};

/* Operations between their START and END. */
static struct moving {
    struct ptl_transfer real;
    struct model_operation modelled;
    bool reads, writes;
} moving[MOST_MOVING];

/* Requests that a peer has yet to answer. */
static struct awaited {
    struct ptl_header real;
    struct model_message modelled;
} awaited[MOST_AWAITED];

static unsigned moving_count, awaited_count;

void traffic_begin(void)
{
    moving_count = awaited_count = 0;
}

static void move_bytes(const struct moving *operation)
{
    const struct model_region *bytes = &operation->modelled.bytes;
    uint8_t payload[MODEL_REGION];

    if (operation->reads) {
        assert_true(ptl_read(lone_memory, operation->real.buffer, payload, bytes->size));
        for (unsigned i = 0; i < bytes->size; i++)
            EXPECT(payload[i], model.memory[bytes->places[i]]);
    }
    if (operation->writes) {
        for (unsigned i = 0; i < bytes->size; i++)
            model.memory[bytes->places[i]] = payload[i] = below(256);
        assert_true(ptl_write(lone_memory, operation->real.buffer, payload, bytes->size));
    }
}

static void finish(unsigned index)
{
    bool failed = one_in(20);

    move_bytes(&moving[index]);
    ptl_finish(&lone.core, &moving[index].real, failed);
    model_finish(&moving[index].modelled, failed);
    moving[index] = moving[--moving_count];
}

/* Most operations end at once. The rest stay under way while other things happen. */
static void keep_or_finish(const struct moving *operation)
{
    if (operation->reads || operation->writes)
        EXPECT(operation->real.length, operation->modelled.bytes.size);
    moving[moving_count++] = *operation;
    if (moving_count == MOST_MOVING || !one_in(3))
        finish(moving_count - 1);
}

void step_finish(void)
{
    if (moving_count)
        finish(below(moving_count));
}

void traffic_end(void)
{
    while (moving_count)
        step_finish();
}

static struct model_message some_request(void)
{
    struct model_message request = {.kind = one_in(2) ? MODEL_PUT : MODEL_GET + below(2)};

    request.peer = some_peer();
    request.portal = some_portal();
    request.access = one_in(4) ? MODEL_ACCESS - below(3) : 0;
    request.bits = some_bits();
    request.length = some_length();
    request.remote_offset = some_offset();
    request.data = request.kind == MODEL_GET ? 0 : trial.random;
    request.wants_ack = request.kind == MODEL_PUT && one_in(2);
    return request;
}

static void choose_sender(struct model_message *message, struct ptl_header *header)
{
    header->uid = message->uid = below(2);
    header->jid = message->jid = one_in(8) ? below(2) : LONE_JID;
}

static int call_whole(const struct model_message *request, ptl_handle_md_t reply_md)
{
    ptl_process_id_t target = in_dialect(request->peer);

    if (request->kind == MODEL_PUT)
        return DIALECT(PtlPut)(request->md, request->wants_ack ? PTL_ACK_REQ : PTL_NO_ACK_REQ,
                               target, request->portal, request->access, request->bits,
                               request->remote_offset, request->data);
    if (request->kind == MODEL_GET)
        return DIALECT(PtlGet)(request->md, target, request->portal, request->access, request->bits,
                               request->remote_offset);
    return DIALECT(PtlGetPut)(reply_md, request->md, target, request->portal, request->access,
                              request->bits, request->remote_offset, request->data);
}

static int call_part(const struct model_message *request, const struct model_message *reply)
{
    ptl_process_id_t target = in_dialect(request->peer);

    if (request->kind == MODEL_PUT)
        return DIALECT(PtlPutRegion)(request->md, request->local_offset, request->length,
                                     request->wants_ack ? PTL_ACK_REQ : PTL_NO_ACK_REQ, target,
                                     request->portal, request->access, request->bits,
                                     request->remote_offset, request->data);
    if (request->kind == MODEL_GET)
        return DIALECT(PtlGetRegion)(request->md, request->local_offset, request->length, target,
                                     request->portal, request->access, request->bits,
                                     request->remote_offset);
    return DIALECT(PtlGetPutRegion)(
        reply->md, reply->local_offset, request->md, request->local_offset, request->length, target,
        request->portal, request->access, request->bits, request->remote_offset, request->data);
}

static void expect_header(const struct ptl_header *header, const struct model_message *request)
{
    EXPECT(header->kind, wire_kinds[request->kind]);
    EXPECT(header->target_nid, request->peer.nid);
    EXPECT(header->target_pid, request->peer.pid);
    EXPECT(header->portal, request->portal);
    EXPECT(header->access, request->access);
    EXPECT(header->match_bits, request->bits);
    EXPECT(header->offset, request->remote_offset);
    EXPECT(header->requested, request->length);
    EXPECT(ptl_payload_bytes(header), request->kind == MODEL_GET ? 0 : request->length);
    if (request->kind == MODEL_PUT)
        EXPECT(header->data, request->data);
}

static void sent(const struct model_message *request, struct model_message *response)
{
    struct moving operation = {
        .real = lone_take_sent(),
        .modelled = model_send(request),
        .reads = request->kind != MODEL_GET,
    };
    struct ptl_header header = operation.real.header;

    expect_header(&header, request);
    EXPECT(header.wants_ack, request->wants_ack);
    response->link = operation.modelled.event.link;
    if (request->kind == MODEL_SWAP)
        header.data = response->local_offset; /* as ptl_send_short does */
    if (ptl_expects_response(&header) && awaited_count < MOST_AWAITED)
        awaited[awaited_count++] = (struct awaited){header, *response};
    keep_or_finish(&operation);
}

void step_send(void)
{
    struct model_message request = some_request();
    bool is_whole = one_in(3);

    request.md = some_descriptor();
    request.local_offset = is_whole ? 0 : some_offset();
    if (is_whole && model_descriptor(request.md))
        request.length = model_descriptor(request.md)->region.size;
    if (one_in(30))
        *(one_in(2) ? &request.peer.nid : &request.peer.pid) = UINT32_MAX;

    struct model_message response = request;
    model_results faults = model_request_faults(&request);

    response.kind = request.kind == MODEL_PUT ? MODEL_ACK : MODEL_REPLY;
    if (request.kind == MODEL_SWAP) {
        response.md = some_descriptor();
        response.local_offset = is_whole ? 0 : some_offset();
        struct model_message room = response;

        if (is_whole)
            room.length = 0; /* a whole descriptor may be too short, and then the reply is cut */
        faults |= model_request_faults(&room);
    }

    int result = is_whole ? call_whole(&request, response.md) : call_part(&request, &response);

    if (expect_result("a request", result, faults))
        sent(&request, &response);
    EXPECT(lone.sent_count, lone.sent_taken);
}

static void arrive(const struct ptl_header *header, const struct model_message *message)
{
    struct moving operation = {
        .reads = message->kind == MODEL_GET || message->kind == MODEL_SWAP,
        .writes = message->kind != MODEL_GET && message->kind != MODEL_ACK,
    };
    bool is_taken = model_arrive(message, &operation.modelled);

    if (message->kind == MODEL_ACK) { /* which has no bytes to wait for */
        EXPECT(ptl_accept(&lone.core, header, &operation.real), false);
        if (is_taken)
            model_finish(&operation.modelled, false);
        return;
    }
    EXPECT(ptl_accept(&lone.core, header, &operation.real), is_taken);
    if (!is_taken)
        return;
    EXPECT(operation.real.owes_ack, operation.modelled.owes_ack);
    keep_or_finish(&operation);
}

void step_request_arrives(void)
{
    struct model_message request = some_request();

    if (request.kind == MODEL_SWAP)
        request.length %= MODEL_SWAP_BYTES + 1;

    struct ptl_header header = lone_request(wire_kinds[request.kind], request.bits, request.length);

    header.source_nid = request.peer.nid;
    header.source_pid = request.peer.pid;
    header.portal = request.portal;
    header.access = request.access;
    header.offset = request.remote_offset;
    header.data = trial.random;
    request.data = header.data;
    header.wants_ack = request.wants_ack;
    choose_sender(&request, &header);
    arrive(&header, &request);
}

void step_response_arrives(void)
{
    if (!awaited_count)
        return;

    unsigned index = below(awaited_count);
    struct model_message response = awaited[index].modelled;

    response.answered = one_in(3) ? below(response.length + 1) : response.length;

    struct ptl_header header = lone_response(&awaited[index].real, response.answered);

    awaited[index] = awaited[--awaited_count];
    choose_sender(&response, &header);
    arrive(&header, &response);
}
