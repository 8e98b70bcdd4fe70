#include "machine/fabric/service.h"
#include "machine/fabric/watch.h"
#include "portals/user/service_link.h"

#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* No nid is used twice, so nothing stale reaches a newcomer. */
#define FIRST_SERVICE_NID 0x1000000

struct client {
    struct port port;
    struct watch socket;
    struct parcel_queue backlog; /* what its socket had no room for */
    bool awaits_room;
    uint32_t given; /* packets, and the greeting */
    bool holds_clock;
    bool is_system; /* it has spoken as a system process, so the nodes' own care when it goes */
};

static struct {
    struct watch socket;
    struct network *network;
    const struct model *model;
    uint32_t next_nid;
} listener = {.next_nid = FIRST_SERVICE_NID};

static void set_hold(struct client *client, bool holds)
{
    struct network *network = client->port.network;

    holds &= network->is_exact;
    network->holders += holds - client->holds_clock;
    client->holds_clock = holds;
}

/* What a process does unprompted, such as pass on a signal, comes after all that has been run. */
static int64_t time_of(const struct client *client)
{
    const struct network *network = client->port.network;

    return client->holds_clock ? network->now : MAX(network->now, network->frontier);
}

static void receive(struct port *port, const struct wire_packet *packet, size_t size)
{
    struct client *client = (struct client *)port;

    queue_add(&client->backlog, parcel_make(packet, size));
    client->given++;
    set_hold(client, true);
}

static void flush(struct client *client)
{
    while (client->backlog.first) {
        const struct parcel *parcel = client->backlog.first;

        if (send(client->socket.fd, parcel->bytes, parcel->size, MSG_NOSIGNAL) < 0 &&
            errno == EAGAIN)
            break;
        queue_drop_first(&client->backlog);
    }
    if (client->awaits_room != (client->backlog.first != NULL)) {
        client->awaits_room = !client->awaits_room;
        watch_for(&client->socket, client->awaits_room ? EPOLLIN | EPOLLOUT : EPOLLIN);
    }
}

static int64_t run(struct port *port, int64_t now)
{
    (void)now;
    flush((struct client *)port);
    return NEVER;
}

static const struct port_operations operations = {.receive = receive, .run = run};

static void disconnect(struct client *client)
{
    set_hold(client, false);
    client->port.network->services--;
    network_lose(&client->port, client->is_system ? NIC_LOST_GONE : WIRE_LOST_QUIETLY);
    network_detach(&client->port);
    while (client->backlog.first)
        queue_drop_first(&client->backlog);
    close(client->socket.fd);
    free(client);
}

static void on_note(struct client *client, const struct service_note *note)
{
    struct ptl_clock_reading reading = {time_of(client), client->port.network->paused_ns};

    if (note->kind == SERVICE_READ_CLOCK)
        send(client->socket.fd, &reading, sizeof reading, MSG_NOSIGNAL);
    else if (note->kind == SERVICE_IDLE && note->received == client->given)
        set_hold(client, false);
}

static void on_packet(struct client *client, const struct wire_packet *packet)
{
    client->is_system |= is_from_system_process(packet);
    network_send(&client->port, packet, time_of(client));
}

static void on_client(void *owner)
{
    struct client *client = owner;
    union {
        struct wire_packet packet;
        struct service_note note;
    } datagram;

    flush(client);
    for (int i = 0; i < WIRE_WINDOW; i++) {
        ssize_t size = recv(client->socket.fd, &datagram, sizeof datagram, 0);

        if (size < 0 && errno == EAGAIN)
            return;
        if (size < 0 && errno == ECONNRESET)
            continue; /* it left with packets unread; its own last ones still follow */
        if (size <= 0) {
            disconnect(client);
            return;
        }
        if (size == sizeof datagram.note)
            on_note(client, &datagram.note);
        else if (wire_is_sound(&datagram.packet, size) &&
                 datagram.packet.header.source == client->port.nid)
            on_packet(client, &datagram.packet);
    }
}

static void on_connection(void *owner)
{
    const struct model *model = listener.model;
    int fd = accept4(listener.socket.fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

    (void)owner;
    if (fd < 0)
        return;
    struct client *client = calloc(1, sizeof *client);
    if (!client)
        err(EXIT_FAILURE, "cannot take another service process");
    client->port = (struct port){
        .operations = &operations,
        .nid = listener.next_nid++,
        .outwards = {.latency_ns = (int64_t)model->service_ns, .mb_per_s = model->service_mb_per_s},
        .inwards = {.mb_per_s = model->service_mb_per_s},
    };
    client->socket = (struct watch){fd, on_client, client};
    watch_for(&client->socket, EPOLLIN);
    network_attach(listener.network, &client->port);
    listener.network->services++;

    struct service_greeting greeting = {
        .nid = client->port.nid,
        .is_exact = listener.network->is_exact,
        .timeout_ns = model->limits.timeout_ns,
        .payload_bytes = model->limits.payload_bytes,
    };
    send(fd, &greeting, sizeof greeting, MSG_NOSIGNAL);
    client->given++;
    set_hold(client, true);
}

void service_listen(struct network *network, const struct model *model, const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (strlen(path) >= sizeof address.sun_path)
        errx(EXIT_FAILURE, "%s: a socket's path must be under %zu bytes", path,
             sizeof address.sun_path);
    memcpy(address.sun_path, path, strlen(path));
    umask(S_IRWXG | S_IRWXO);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(fd, SOMAXCONN) != 0)
        err(EXIT_FAILURE, "cannot listen at %s", path);
    listener.socket = (struct watch){fd, on_connection, NULL};
    listener.network = network;
    listener.model = model;
}

void service_open(void)
{
    watch_for(&listener.socket, EPOLLIN);
}
