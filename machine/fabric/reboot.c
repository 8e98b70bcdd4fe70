#include "machine/fabric/reboot.h"
#include "machine/fabric/node.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

static struct watch supervisor;

static void on_order(void *network)
{
    uint8_t nid;
    struct {
        int ram, device;
    } fds;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fds)];
    struct iovec piece = {&nid, sizeof nid};
    struct msghdr message = {
        .msg_iov = &piece,
        .msg_iovlen = 1,
        .msg_control = control,
        .msg_controllen = sizeof control,
    };

    if (recvmsg(supervisor.fd, &message, MSG_CMSG_CLOEXEC) <= 0) {
        close(supervisor.fd);
        return;
    }
    const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    struct node *node = (struct node *)network_find(network, nid);

    if (!header || header->cmsg_len != CMSG_LEN(sizeof fds) || !node || node->device.fd >= 0)
        errx(EXIT_FAILURE, "cannot reboot node %u: it is not down, or has no RAM and device", nid);
    memcpy(&fds, CMSG_DATA(header), sizeof fds);
    ivshmem_renew(node, fds.ram, fds.device);
}

void reboot_listen(struct network *network, int socket_fd)
{
    supervisor = (struct watch){socket_fd, on_order, network};
    watch_for(&supervisor, EPOLLIN);
}
