#include "machine/fabric/node.h"
#include "machine/fabric/watch.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define HIGH_MEMORY (1ULL << 32)

/* The words of the ivshmem server protocol. Each node has a server of its own, with two peers. */
#define IVSHMEM_VERSION 0
#define IVSHMEM_MEMORY  (-1)
#define IVSHMEM_FABRIC  0
#define IVSHMEM_GUEST   1

struct node {
    struct port port;
    struct firmware *firmware;
    struct nic_memory *memory;
    uint8_t *ram;
    uint64_t low_bytes, high_bytes;
    struct watch doorbell, device;
    int interrupt_fd;
    bool was_ready;
};

static void report(const struct node *node, const char *state)
{
    printf("node %u %s\n", node->port.nid, state);
    (void)fflush(stdout);
}

static bool lies_within(uint64_t offset, uint64_t length, uint64_t size)
{
    return offset <= size && length <= size - offset;
}

static void *host_memory(void *context, uint64_t physical, uint64_t length)
{
    const struct node *node = context;

    if (lies_within(physical, length, node->low_bytes))
        return node->ram + physical;
    if (physical >= HIGH_MEMORY && lies_within(physical - HIGH_MEMORY, length, node->high_bytes))
        return node->ram + node->low_bytes + (physical - HIGH_MEMORY);
    return NULL;
}

static void interrupt(void *context)
{
    const struct node *node = context;

    eventfd_write(node->interrupt_fd, 1);
}

static void transmit(void *context, const struct wire_packet *packet)
{
    const struct node *node = context;

    network_send(node->port.network, packet);
}

static void receive(struct port *port, const struct wire_packet *packet)
{
    firmware_receive(((struct node *)port)->firmware, packet, wire_size(packet));
}

static uint64_t run(struct port *port, uint64_t now)
{
    struct node *node = (struct node *)port;
    uint32_t health = __atomic_load_n(&node->memory->status.health, __ATOMIC_ACQUIRE);

    if (health == NIC_HOST_PANICKED) {
        network_lose(port, NIC_LOST_PANIC);
        report(node, "panicked");
        return FIRMWARE_IDLE;
    }
    if (health == NIC_HOST_READY && !node->was_ready) {
        node->was_ready = true;
        report(node, "ready");
    }
    return firmware_run(node->firmware, now);
}

/* The descriptor is edge-triggered and never read, which saves a system call on every ring. */
static void on_doorbell(void *owner)
{
    network_prod(owner);
}

/* QEMU never writes to its socket, so this is its end. */
static void on_device(void *owner)
{
    struct node *node = owner;

    close(node->device.fd);
    if (!node->port.lost)
        network_lose(&node->port, NIC_LOST_GONE);
    report(node, "down");
}

/* Sends one word, with a descriptor unless `fd` is -1. If QEMU is gone, on_device will say so. */
static void tell_device(const struct node *node, int64_t word, int fd)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fd)] = {0};
    struct iovec bytes = {&word, sizeof word};
    struct msghdr message = {.msg_iov = &bytes, .msg_iovlen = 1};

    if (fd >= 0) {
        message.msg_control = control;
        message.msg_controllen = sizeof control;
        struct cmsghdr *header = CMSG_FIRSTHDR(&message);
        *header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(header), &fd, sizeof fd);
    }
    sendmsg(node->device.fd, &message, MSG_NOSIGNAL);
}

static void *map_shared(int fd, uint64_t size, const char *what)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    if (memory == MAP_FAILED)
        err(EXIT_FAILURE, "cannot map %s", what);
    return memory;
}

static void map_ram(struct node *node, const struct node_spec *spec)
{
    struct stat status;

    if (fstat(spec->ram_fd, &status) != 0)
        err(EXIT_FAILURE, "node %u's RAM", node->port.nid);
    uint64_t size = status.st_size;
    node->ram = map_shared(spec->ram_fd, size, "a node's RAM");
    node->low_bytes = spec->low_bytes < size ? spec->low_bytes : size;
    node->high_bytes = size - node->low_bytes;
    close(spec->ram_fd);
}

void node_attach(struct network *network, uint32_t nid, const struct node_spec *spec)
{
    struct node *node = calloc(1, sizeof *node);
    struct firmware *firmware = calloc(1, firmware_bytes());
    int memory_fd = memfd_create("cnw-nic", MFD_CLOEXEC);

    if (!node || !firmware || memory_fd < 0 || ftruncate(memory_fd, NIC_MEMORY_BYTES) != 0)
        err(EXIT_FAILURE, "cannot make node %u's NIC", nid);
    *node = (struct node){
        .port = {.nid = nid, .receive = receive, .run = run},
        .firmware = firmware,
        .memory = map_shared(memory_fd, NIC_MEMORY_BYTES, "a NIC's memory"),
        .doorbell = {eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), on_doorbell, node},
        .device = {spec->device_fd, on_device, node},
        .interrupt_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
    };
    if (node->doorbell.fd < 0 || node->interrupt_fd < 0)
        err(EXIT_FAILURE, "cannot make node %u's doorbell", nid);
    map_ram(node, spec);
    firmware_start(firmware, &(struct firmware_platform){nid, 1, node->memory, node, host_memory,
                                                         interrupt, transmit});

    tell_device(node, IVSHMEM_VERSION, -1);
    tell_device(node, IVSHMEM_GUEST, -1);
    tell_device(node, IVSHMEM_MEMORY, memory_fd);
    tell_device(node, IVSHMEM_FABRIC, node->doorbell.fd);
    tell_device(node, IVSHMEM_GUEST, node->interrupt_fd);
    close(memory_fd);
    watch_for(&node->doorbell, EPOLLIN | EPOLLET);
    watch_for(&node->device, EPOLLIN);
    network_attach(network, &node->port);
}
