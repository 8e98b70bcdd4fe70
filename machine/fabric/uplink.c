/* On a cluster's host, the fabric is one emulated node's NIC, and a station for it. */
#include "machine/fabric/ethernet.h"
#include "portals/ethernet/station.h"

#include <sys/epoll.h>

static struct {
    struct port port;
    struct watch socket;
    struct station station;
    struct node *node;
    uint64_t image;
    uint32_t cores;
    bool was_ready, was_lost; /* as the gateway last heard */
} uplink;

static void send_datagram(void *context, struct ethernet_address to, const void *bytes, size_t size)
{
    (void)context;
    ethernet_send(uplink.socket.fd, to, bytes, size);
}

static void deliver(void *context, const struct wire_packet *packet, size_t size)
{
    (void)context, (void)size;
    if (packet->header.target == uplink.node->port.nid)
        network_inject(uplink.port.network, packet);
}

static void describe(void *context, struct node_report *report)
{
    const struct firmware_platform *platform = &uplink.node->platform;

    (void)context;
    report->image = uplink.image;
    report->cores = uplink.cores;
    report->is_guest = true;
    report->is_ready = uplink.node->is_ready;
    report->loss = uplink.node->port.lost;
    report->counters = *platform->counters;
    report->copies = nic_count_copies(&platform->memory->status);
}

/* That the node is lost, the gateway hears in a report. */
static void receive(struct port *port, const struct wire_packet *packet, size_t size)
{
    (void)port;
    if (size == wire_size(packet) && packet->header.kind != WIRE_LOST)
        station_send(&uplink.station, packet);
}

static void on_datagram(struct ethernet_address from, const struct datagram *datagram, size_t size)
{
    station_receive(&uplink.station, from, datagram, size, wall_clock());
}

static void on_socket(void *owner)
{
    (void)owner;
    ethernet_drain(uplink.socket.fd, on_datagram);
}

void uplink_start(const struct ethernet *ethernet, struct node *node, uint32_t cores)
{
    static const struct port_operations operations = {.receive = receive};
    const struct station_platform platform = {
        .key = ethernet->key,
        .seed = ethernet_random(),
        .send = send_datagram,
        .deliver = deliver,
        .describe = describe,
    };

    uplink.node = node;
    uplink.image = ethernet->image;
    uplink.cores = cores;
    station_start(&uplink.station, &platform);
    uplink.port = (struct port){.operations = &operations, .nid = ENVELOPE_GATEWAY};
    network_attach(node->port.network, &uplink.port);
    node->port.network->uplink = &uplink.port;
    uplink.socket = (struct watch){ethernet->socket_fd, on_socket, NULL};
    watch_for(&uplink.socket, EPOLLIN);
}

void uplink_run(void)
{
    const struct node *node = uplink.node;

    if (!node || (uplink.was_ready == node->is_ready && uplink.was_lost == (node->port.lost != 0)))
        return;
    uplink.was_ready = node->is_ready;
    uplink.was_lost = node->port.lost != 0;
    station_report(&uplink.station);
}

void uplink_stop(void)
{
    if (uplink.node && !uplink.node->port.lost)
        uplink.node->port.lost = NIC_LOST_GONE;
    uplink_run();
}
