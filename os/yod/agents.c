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
    struct load_message message = {LOAD_RECEIPT, (uint32_t)event->hdr_data,
                                   .node = (uint32_t)(event->hdr_data >> 32)};
    if (event->ni_fail_type != PTL_NI_OK || event->jid != NIC_SYSTEM_JID ||
        event->initiator.pid != NIC_SYSTEM_PID)
        return;
    if (event->mlength == sizeof message)
        memcpy(&message, (const char *)agents->inbox + event->offset, sizeof message);
    else if (event->rlength > 0)
        return;
    if (message.job == agents->job && message.node < agents->placement->node_count &&
        agents->placement->nodes[message.node].nid == event->initiator.nid)
        agents->audience.message(agents->audience.context, &message);
}

static void hear_obituary(void *context, const ptl_event_t *event)
{
    const struct agents *agents = context;
    const struct job_node *nodes = agents->placement->nodes;
    if (event->jid != NIC_SYSTEM_JID)
        return;
    for (uint32_t node = 0; node < agents->placement->node_count; node++)
        if (event->hdr_data == NIC_LOST_FABRIC || nodes[node].nid == event->initiator.nid)
            agents->audience.loss(agents->audience.context, node, (enum nic_loss)event->hdr_data);
}

static void hear_sent(void *context, const ptl_event_t *event)
{
    struct outgoing *outgoing = context;
    if (--outgoing->unsent == 0)
        PtlMDUnlink(event->md_handle);
}

void agents_open(struct agents *agents, struct network *network, uint32_t job,
                 const struct placement *placement, struct job_image *const *images,
                 struct agents_audience audience)
{
    size_t capacity = (size_t)placement->node_count * AGENTS_EVENTS_PER_NODE + placement->ranks;
    *agents = (struct agents){
        .network = network,
        .job = job,
        .placement = placement,
        .images = images,
        .audience = audience,
        .message_listener = {hear_message, agents},
        .obituary_listener = {hear_obituary, agents},
        .inbox = allocate(capacity, sizeof(struct load_message)),
    };
    network_expose(network, NIC_OBITUARY_PORTAL, 0, NULL, 0, PTL_MD_OP_PUT,
                   &agents->obituary_listener);
    network_expose(network, LOAD_PORTAL, 0, agents->inbox, capacity * sizeof(struct load_message),
                   PTL_MD_OP_PUT, &agents->message_listener);
    for (uint32_t i = 0; i < placement->part_count; i++)
        network_expose(network, LOAD_IMAGE_PORTAL, load_bits(job, placement->shares[i].first_node),
                       images[i], images[i]->size, PTL_MD_OP_GET | PTL_MD_MANAGE_REMOTE, NULL);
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

void agents_send(struct agents *agents, struct load_message message)
{
    const struct placement *placement = agents->placement;
    bool to_roots = message.kind == LOAD_OFFER || message.kind == LOAD_KEYS;
    uint32_t count = to_roots ? placement->part_count : placement->node_count;
    size_t bytes = count * sizeof message;
    struct outgoing *outgoing = allocate(1, sizeof *outgoing + bytes);
    *outgoing = (struct outgoing){agents->sent, {hear_sent, outgoing}, .unsent = count};
    agents->sent = outgoing;
    ptl_handle_md_t md =
        network_bind(agents->network, outgoing->messages, bytes, &outgoing->listener);

    message.job = agents->job;
    message.yod = agents->network->nid;
    for (uint32_t i = 0; i < count; i++) {
        message.node = to_roots ? placement->shares[i].first_node : i;
        if (message.kind == LOAD_OFFER) {
            message.offer.image_bytes = agents->images[i]->size;
            message.offer.root = message.node;
        }
        const ptl_process_id_t agent = {placement->nodes[message.node].nid, NIC_SYSTEM_PID};
        outgoing->messages[i] = message;
        PtlPutRegion(md, i * sizeof message, sizeof message, PTL_NO_ACK_REQ, agent, LOAD_PORTAL, 0,
                     0, 0, 0);
    }
}
