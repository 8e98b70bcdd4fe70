/* A node by the wall clock: the fabric is the server, and the only other peer, of its ivshmem. */
#include "machine/fabric/node.h"

#include <err.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

/* The words of the ivshmem server protocol. */
#define IVSHMEM_VERSION 0
#define IVSHMEM_MEMORY  (-1)
#define IVSHMEM_FABRIC  0
#define IVSHMEM_GUEST   1

struct ivshmem_node {
    struct node node;
    struct watch doorbell;
    int interrupt_fd;
};

static void interrupt(void *context)
{
    const struct ivshmem_node *node = context;

    eventfd_write(node->interrupt_fd, 1);
}

/* The descriptor is edge-triggered and never read, which saves a system call on every ring. */
static void on_doorbell(void *owner)
{
    network_prod(owner);
}

static void tell(const struct node *node, int64_t word, const int *fd)
{
    node_tell_device(node, &word, sizeof word, fd, fd ? 1 : 0);
}

static void start(struct ivshmem_node *ivshmem)
{
    struct node *node = &ivshmem->node;

    node_start(node);
    tell(node, IVSHMEM_VERSION, NULL);
    tell(node, IVSHMEM_GUEST, NULL);
    tell(node, IVSHMEM_MEMORY, &node->memory_fd);
    tell(node, IVSHMEM_FABRIC, &ivshmem->doorbell.fd);
    tell(node, IVSHMEM_GUEST, &ivshmem->interrupt_fd);
}

void ivshmem_attach(struct network *network, uint32_t nid, const struct node_spec *spec)
{
    struct ivshmem_node *ivshmem = calloc(1, sizeof *ivshmem);
    int doorbell_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    int interrupt_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

    if (!ivshmem || doorbell_fd < 0 || interrupt_fd < 0)
        err(EXIT_FAILURE, "cannot make node %u's doorbell", nid);
    struct node *node = &ivshmem->node;

    ivshmem->doorbell = (struct watch){doorbell_fd, on_doorbell, node};
    ivshmem->interrupt_fd = interrupt_fd;
    node_attach(node, network, nid, spec, interrupt);
    start(ivshmem);
    watch_for(&ivshmem->doorbell, EPOLLIN | EPOLLET);
}

void ivshmem_renew(struct node *node, int ram_fd, int device_fd)
{
    struct ivshmem_node *ivshmem = (struct ivshmem_node *)node;
    eventfd_t never_taken;

    eventfd_read(ivshmem->interrupt_fd, &never_taken);
    node_renew(node, ram_fd, device_fd);
    start(ivshmem);
}
