/* Carries packets between ports, and decides when each NIC runs. */
#include "machine/fabric/network.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

void parcel_add(struct parcel_queue *queue, const struct wire_packet *packet, uint64_t arrival)
{
    struct parcel *parcel = malloc(sizeof *parcel + wire_size(packet));
    struct parcel **link = &queue->first;

    if (!parcel)
        err(EXIT_FAILURE, "cannot hold a packet");
    parcel->arrival = arrival;
    memcpy(parcel->bytes, packet, wire_size(packet));
    if (queue->first && queue->last->arrival <= arrival)
        link = &queue->last->next;
    while (*link && (*link)->arrival <= arrival)
        link = &(*link)->next;
    parcel->next = *link;
    *link = parcel;
    if (!parcel->next)
        queue->last = parcel;
}

void parcel_drop(struct parcel_queue *queue)
{
    struct parcel *parcel = queue->first;

    queue->first = parcel->next;
    free(parcel);
}

void network_attach(struct network *network, struct port *port)
{
    port->network = network;
    port->next = network->ports;
    network->ports = port;
}

void network_detach(struct port *port)
{
    struct port **link = &port->network->ports;

    while (*link != port)
        link = &(*link)->next;
    *link = port->next;
}

static struct port *find_port(struct network *network, uint32_t nid)
{
    struct port *port = network->ports;

    while (port && port->nid != nid)
        port = port->next;
    return port;
}

void network_send(struct network *network, const struct wire_packet *packet)
{
    parcel_add(&network->in_flight, packet, network->now);
}

static void send_obituary(struct network *network, uint32_t lost, enum nic_loss reason,
                          uint32_t target)
{
    struct wire_packet packet;

    packet.header = (struct wire_header){
        .kind = WIRE_LOST, .source = lost, .target = target, .sequence = reason};
    wire_seal(&packet);
    network_send(network, &packet);
}

void network_lose(struct port *port, enum nic_loss reason)
{
    port->lost = reason;
    for (struct port *other = port->network->ports; other; other = other->next)
        if (!other->lost)
            send_obituary(port->network, port->nid, reason, other->nid);
}

static bool is_from_system_process(const struct wire_packet *packet)
{
    return packet->header.kind == WIRE_MESSAGE &&
           packet->message.header.source_pid == NIC_SYSTEM_PID;
}

/*
 * Whoever sends to a port that is dead, or never was, hears so instead of waiting for ever. A
 * system process hears only of its own messages: a rank's would overflow its queue.
 */
static void deliver(struct network *network, const struct wire_packet *packet)
{
    const struct wire_header *header = &packet->header;
    struct port *port = find_port(network, header->target);

    if (port && !port->lost) {
        port->receive(port, packet);
        network_prod(port);
    } else if (header->kind != WIRE_LOST) {
        enum nic_loss reason = port ? port->lost : NIC_LOST_GONE;

        send_obituary(network, header->target,
                      is_from_system_process(packet) ? reason : WIRE_LOST_QUIETLY, header->source);
    }
}

uint64_t network_step(struct network *network, uint64_t now)
{
    struct parcel_queue *in_flight = &network->in_flight;
    uint64_t next = FIRMWARE_IDLE;

    network->now = now;
    while (in_flight->first && in_flight->first->arrival <= now) {
        deliver(network, parcel_packet(in_flight->first));
        parcel_drop(in_flight);
    }
    for (struct port *port = network->ports; port; port = port->next) {
        if (!port->lost && port->deadline <= now)
            port->deadline = port->run(port, now);
        if (!port->lost && port->deadline < next)
            next = port->deadline;
    }
    if (in_flight->first && in_flight->first->arrival < next)
        next = in_flight->first->arrival;
    return next;
}
