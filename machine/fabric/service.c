#include "machine/fabric/service.h"
#include "machine/fabric/watch.h"

#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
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
};

struct listener {
    struct watch socket;
    struct network *network;
    uint32_t next_nid;
};

static void receive(struct port *port, const struct wire_packet *packet)
{
    parcel_add(&((struct client *)port)->backlog, packet, 0);
}

static uint64_t run(struct port *port, uint64_t now)
{
    struct client *client = (struct client *)port;

    (void)now;
    while (client->backlog.first) {
        const struct wire_packet *packet = parcel_packet(client->backlog.first);

        if (send(client->socket.fd, packet, wire_size(packet), MSG_NOSIGNAL) < 0 && errno == EAGAIN)
            break;
        parcel_drop(&client->backlog);
    }
    if (client->awaits_room != (client->backlog.first != NULL)) {
        client->awaits_room = !client->awaits_room;
        watch_for(&client->socket, client->awaits_room ? EPOLLIN | EPOLLOUT : EPOLLIN);
    }
    return FIRMWARE_IDLE;
}

static void disconnect(struct client *client)
{
    network_lose(&client->port, NIC_LOST_GONE);
    network_detach(&client->port);
    while (client->backlog.first)
        parcel_drop(&client->backlog);
    close(client->socket.fd);
    free(client);
}

static void on_client(void *owner)
{
    struct client *client = owner;
    struct wire_packet packet;

    network_prod(&client->port);
    for (int i = 0; i < WIRE_WINDOW; i++) {
        ssize_t size = recv(client->socket.fd, &packet, sizeof packet, 0);

        if (size < 0 && errno == EAGAIN)
            return;
        if (size < 0 && errno == ECONNRESET)
            continue; /* it left with packets unread; its own last ones still follow */
        if (size <= 0) {
            disconnect(client);
            return;
        }
        if (wire_is_sound(&packet, size) && packet.header.source == client->port.nid)
            network_send(client->port.network, &packet);
    }
}

static void on_connection(void *owner)
{
    struct listener *listener = owner;
    int fd = accept4(listener->socket.fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

    if (fd < 0)
        return;
    struct client *client = calloc(1, sizeof *client);
    if (!client)
        err(EXIT_FAILURE, "cannot take another service process");
    client->port = (struct port){.nid = listener->next_nid++, .receive = receive, .run = run};
    client->socket = (struct watch){fd, on_client, client};
    send(fd, &client->port.nid, sizeof client->port.nid, MSG_NOSIGNAL);
    watch_for(&client->socket, EPOLLIN);
    network_attach(listener->network, &client->port);
}

void service_listen(struct network *network, const char *path)
{
    static struct listener listener;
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
    listener = (struct listener){{fd, on_connection, &listener}, network, FIRST_SERVICE_NID};
    watch_for(&listener.socket, EPOLLIN);
}
