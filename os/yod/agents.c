#include "os/yod/agents.h"

#include <stdlib.h>

#include "os/yod/support.h"

struct outgoing {
    struct outgoing *next;
    struct listener listener;
    uint32_t unsent;
    struct load_message messages[];
};

static void hear_message(void *context, const ptl_event_t *event)
{
    const struct agents *agents = context;
    struct load_message message;
    if (event->ni_fail_type != PTL_NI_OK || event->mlength != sizeof message ||
        event->jid != NIC_SYSTEM_JID || event->initiator.pid != NIC_SYSTEM_PID)
        return;
    memcpy(&message, (const char *)agents->inbox + event->offset, sizeof message);
    if (message.job == agents->job && message.node < agents->count &&
        agents->nodes[message.node].nid == event->initiator.nid)
        agents->audience.message(agents->audience.context, &message);
}

static void hear_obituary(void *context, const ptl_event_t *event)
{
    const struct agents *agents = context;
    if (event->jid != NIC_SYSTEM_JID)
        return;
    for (uint32_t node = 0; node < agents->count; node++)
        if (event->hdr_data == NIC_LOST_FABRIC || agents->nodes[node].nid == event->initiator.nid)
            agents->audience.loss(agents->audience.context, node, (enum nic_loss)event->hdr_data);
}

static void hear_sent(void *context, const ptl_event_t *event)
{
    struct outgoing *outgoing = context;
    if (--outgoing->unsent == 0)
        PtlMDUnlink(event->md_handle);
}

void agents_open(struct agents *agents, struct network *network, uint32_t job,
                 struct job_image *image, struct agents_audience audience)
{
    size_t capacity = image->nodes.count * AGENTS_EVENTS_PER_NODE + image->ranks.count;
    *agents = (struct agents){
        .network = network,
        .job = job,
        .nodes = job_at(image, image->nodes.offset),
        .count = (uint32_t)image->nodes.count,
        .audience = audience,
        .message_listener = {hear_message, agents},
        .obituary_listener = {hear_obituary, agents},
        .inbox = allocate(capacity, sizeof(struct load_message)),
    };
    network_expose(network, NIC_OBITUARY_PORTAL, 0, NULL, 0, PTL_MD_OP_PUT,
                   &agents->obituary_listener);
    network_expose(network, LOAD_PORTAL, 0, agents->inbox, capacity * sizeof(struct load_message),
                   PTL_MD_OP_PUT, &agents->message_listener);
    network_expose(network, LOAD_IMAGE_PORTAL, job, image, image->size,
                   PTL_MD_OP_GET | PTL_MD_MANAGE_REMOTE, NULL);
}

void agents_close(struct agents *agents)
{
    while (agents->sent) {
        struct outgoing *outgoing = agents->sent;
        agents->sent = outgoing->next;
        free(outgoing);
    }
    free(agents->inbox);
}

void agents_send(struct agents *agents, uint32_t count, struct load_message message)
{
    size_t bytes = count * sizeof message;
    struct outgoing *outgoing = allocate(1, sizeof *outgoing + bytes);
    *outgoing = (struct outgoing){agents->sent, {hear_sent, outgoing}, .unsent = count};
    agents->sent = outgoing;
    ptl_handle_md_t md =
        network_bind(agents->network, outgoing->messages, bytes, &outgoing->listener);

    message.job = agents->job;
    message.yod = agents->network->nid;
    for (message.node = 0; message.node < count; message.node++) {
        const ptl_process_id_t agent = {agents->nodes[message.node].nid, NIC_SYSTEM_PID};
        outgoing->messages[message.node] = message;
        PtlPutRegion(md, message.node * sizeof message, sizeof message, PTL_NO_ACK_REQ, agent,
                     LOAD_PORTAL, 0, 0, 0, 0);
    }
}
