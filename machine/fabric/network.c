#include "machine/fabric/network.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>

void network_attach(struct network *network, struct port *port)
{
    port->network = network;
    port->deadline = NEVER;
    port->next = network->ports;
    network->ports = port;
}

static void empty_inbox(struct port *port)
{
    while (port->inbox.first)
        queue_drop_first(&port->inbox);
}

void network_detach(struct port *port)
{
    struct port **link = &port->network->ports;

    while (*link != port)
        link = &(*link)->next;
    *link = port->next;
    empty_inbox(port);
}

struct port *network_find(const struct network *network, uint32_t nid)
{
    struct port *port = network->ports;

    while (port && port->nid != nid)
        port = port->next;
    return port;
}

static struct port *target_of(const struct network *network, const struct wire_packet *packet)
{
    return network_find(network, packet->header.target) ?: network->uplink;
}

/* The service node is taken to be next to every node. */
static struct parcel *parcel_from(const struct port *port, const struct wire_packet *packet,
                                  int64_t time)
{
    struct parcel *parcel = parcel_make(packet, wire_size(packet));

    parcel->time = parcel->tail = time;
    parcel->router = port && port->is_on_torus ? port->nid : packet->header.target;
    return parcel;
}

/* By the exact clock a service process's time stands still, so it could never send again. */
static enum fault fate_of(const struct port *port, const struct wire_packet *packet)
{
    struct network *network = port->network;

    if (!fault_switch_is_on(&network->faults))
        return FAULT_NONE;
    const struct port *target = target_of(network, packet);

    if (network->is_exact && !(port->is_on_torus && target && target->is_on_torus))
        return FAULT_NONE;
    return fault_draw(&network->faults);
}

void network_send(struct port *port, const struct wire_packet *packet, int64_t time)
{
    enum fault fault = fate_of(port, packet);

    for (int copies = fault == FAULT_DUPLICATE ? 2 : 1; copies > 0; copies--) {
        struct parcel *parcel = parcel_from(port, packet, time);

        parcel->is_doomed = fault == FAULT_CORRUPT;
        link_carry(&port->outwards, parcel);
        if (fault == FAULT_DROP)
            free(parcel);
        else
            heap_add(&port->network->in_flight, parcel);
    }
}

void network_inject(struct network *network, const struct wire_packet *packet)
{
    heap_add(&network->in_flight, parcel_from(NULL, packet, MAX(network->now, network->frontier)));
}

static void send_obituary(struct network *network, uint32_t lost, enum nic_loss reason,
                          uint32_t target)
{
    struct wire_packet packet;

    packet.header = (struct wire_header){
        .kind = WIRE_LOST, .source = lost, .target = target, .sequence = reason};
    wire_seal(&packet);
    network_inject(network, &packet);
}

void network_lose(struct port *port, enum nic_loss reason)
{
    port->lost = reason == WIRE_LOST_QUIETLY ? NIC_LOST_GONE : reason;
    for (struct port *other = port->network->ports; other; other = other->next)
        if (!other->lost)
            send_obituary(port->network, port->nid, reason, other->nid);
}

void network_revive(struct port *port)
{
    empty_inbox(port);
    port->deadline = NEVER;
    port->lost = 0;
}

/* A packet's work is reckoned only when its turn comes, as those before it may change what it is.
 */
static void admit_first(struct port *port, int64_t now)
{
    struct parcel *parcel = port->inbox.first;

    if (parcel && port->operations->admit)
        parcel->time = port->operations->admit(port, parcel_packet(parcel), now);
}

static void arrive(struct port *port, struct parcel *parcel)
{
    queue_add(&port->inbox, parcel);
    if (port->inbox.first == parcel)
        admit_first(port, parcel->time);
}

/*
 * Whoever sends to a port that is dead, or never was, hears so instead of waiting for ever. A
 * system process hears only of its own messages: a rank's would overflow its queue.
 */
static void bounce(struct network *network, const struct port *port, struct parcel *parcel)
{
    const struct wire_header *header = &parcel_packet(parcel)->header;
    enum nic_loss reason = port ? port->lost : NIC_LOST_GONE;

    if (!is_from_system_process(parcel_packet(parcel)))
        reason = WIRE_LOST_QUIETLY;
    if (header->kind != WIRE_LOST)
        send_obituary(network, header->target, reason, header->source);
    free(parcel);
}

static void move_on(struct network *network, struct parcel *parcel)
{
    struct port *port = target_of(network, parcel_packet(parcel));

    if (!port || port->lost) {
        bounce(network, port, parcel);
        return;
    }
    if (parcel->has_left_routers || !network->is_exact) {
        arrive(port, parcel);
        return;
    }
    if (port->is_on_torus && parcel->router != port->nid) {
        torus_hop(&network->torus, parcel, port->nid);
    } else {
        link_carry(&port->inwards, parcel);
        parcel->time = parcel->tail;
        parcel->has_left_routers = true;
    }
    heap_add(&network->in_flight, parcel);
}

int64_t port_next_event(const struct port *port)
{
    if (port->lost)
        return NEVER;
    return port->inbox.first ? MIN(port->inbox.first->time, port->deadline) : port->deadline;
}

int64_t network_next_event(const struct network *network)
{
    int64_t next = network->in_flight.count ? network->in_flight.parcels[0]->time : NEVER;

    for (const struct port *port = network->ports; port; port = port->next)
        next = MIN(next, port_next_event(port));
    return next;
}

void network_foresee(struct network *network)
{
    for (struct port *port = network->ports; port; port = port->next)
        port->next_use = port_next_event(port);
    for (size_t i = 0; i < network->in_flight.count; i++) {
        const struct parcel *parcel = network->in_flight.parcels[i];
        struct port *port = target_of(network, parcel_packet(parcel));
        int64_t work =
            port && parcel_packet(parcel)->header.kind == WIRE_MESSAGE ? port->receive_ns : 0;

        if (port && !port->lost)
            port->next_use = MIN(port->next_use, parcel->tail + work);
    }
}

/* Damage is one bit, anywhere in the header or the payload. */
static void hand_over(struct port *port, struct parcel *parcel)
{
    if (parcel->is_doomed) {
        uint64_t bit = draw(&port->network->faults.lot) % (parcel->size * CHAR_BIT);

        parcel->bytes[bit / CHAR_BIT] ^= 1U << bit % CHAR_BIT;
    }
    port->operations->receive(port, parcel_packet(parcel), parcel->size);
}

/* By the exact clock a service process gets one packet at a time, so its work has one order. */
static void serve(struct port *port, int64_t now)
{
    bool takes_one = port->network->is_exact && !port->is_on_torus;

    while (port->inbox.first && port->inbox.first->time <= now) {
        hand_over(port, port->inbox.first);
        queue_drop_first(&port->inbox);
        admit_first(port, now);
        if (takes_one)
            break;
    }
    port->deadline = port->operations->run ? port->operations->run(port, now) : NEVER;
}

bool network_move(struct network *network, int64_t now)
{
    bool any = false;

    network->now = now;
    for (; network->in_flight.count && network->in_flight.parcels[0]->time <= now; any = true)
        move_on(network, heap_take(&network->in_flight));
    return any;
}

void network_serve(struct network *network)
{
    for (struct port *port = network->ports; port; port = port->next)
        if (port_next_event(port) <= network->now)
            serve(port, network->now);
}
