#include "machine/fabric/node.h"
#include "machine/fabric/ledger.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define HIGH_MEMORY (1ULL << 32)
#define MOST_FDS    2

void node_announce(uint32_t nid, const char *state)
{
    printf("node %u %s\n", nid, state);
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

static void transmit(void *context, const struct wire_packet *packet)
{
    struct port *port = context;

    network_send(port, packet, port->network->now);
}

static int64_t admit(struct port *port, const struct wire_packet *packet, int64_t now)
{
    struct node *node = (struct node *)port;

    return (int64_t)firmware_admit(node->firmware, packet, now + node->clock_ahead) -
           node->clock_ahead;
}

static void receive(struct port *port, const struct wire_packet *packet, size_t size)
{
    firmware_receive(((struct node *)port)->firmware, packet, size);
}

static int64_t run(struct port *port, int64_t now)
{
    struct node *node = (struct node *)port;
    uint32_t health = __atomic_load_n(&node->platform.memory->status.health, __ATOMIC_ACQUIRE);

    if (health == NIC_HOST_PANICKED) {
        node_lose(node, NIC_LOST_PANIC);
        return NEVER;
    }
    if (health == NIC_HOST_READY && !node->is_ready) {
        node->is_ready = true;
        node_announce(port->nid, "ready");
    }
    uint64_t deadline = firmware_run(node->firmware, now + node->clock_ahead);
    return deadline == FIRMWARE_IDLE ? NEVER : (int64_t)deadline - node->clock_ahead;
}

static const struct port_operations operations = {admit, receive, run};

void node_lose(struct node *node, enum nic_loss reason)
{
    if (!node->port.lost)
        network_lose(&node->port, reason);
    node_announce(node->port.nid, reason == NIC_LOST_PANIC ? "panicked" : "down");
}

/* QEMU never writes to its socket, so this is its end. */
static void on_device(void *owner)
{
    struct node *node = owner;

    close(node->device.fd);
    node->device.fd = -1;
    node_lose(node, NIC_LOST_GONE);
}

void node_tell_device(const struct node *node, const void *bytes, size_t length, const int *fds,
                      size_t fd_count)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(MOST_FDS * sizeof *fds)] = {0};
    struct iovec piece = {(void *)bytes, length};
    struct msghdr message = {.msg_iov = &piece, .msg_iovlen = 1};

    if (fd_count) {
        struct cmsghdr *header = (struct cmsghdr *)control;

        message.msg_control = control;
        message.msg_controllen = CMSG_SPACE(fd_count * sizeof *fds);
        header->cmsg_len = CMSG_LEN(fd_count * sizeof *fds);
        header->cmsg_level = SOL_SOCKET;
        header->cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(header), fds, fd_count * sizeof *fds);
    }
    sendmsg(node->device.fd, &message, MSG_NOSIGNAL);
}

int make_shared_memory(const char *name, size_t bytes)
{
    int fd = memfd_create(name, MFD_CLOEXEC);

    if (fd < 0 || ftruncate(fd, (off_t)bytes) != 0)
        err(EXIT_FAILURE, "cannot make %s", name);
    return fd;
}

void *map_shared_memory(int fd, size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    if (memory == MAP_FAILED)
        err(EXIT_FAILURE, "cannot map %zu bytes of shared memory", bytes);
    return memory;
}

static void map_ram(struct node *node, int ram_fd, uint64_t low_bytes)
{
    struct stat status;

    if (fstat(ram_fd, &status) != 0)
        err(EXIT_FAILURE, "node %u's RAM", node->port.nid);
    uint64_t size = status.st_size;
    node->ram = map_shared_memory(ram_fd, size);
    node->low_bytes = low_bytes < size ? low_bytes : size;
    node->high_bytes = size - node->low_bytes;
    close(ram_fd);
}

/* Makes what lasts for only one boot of the node. */
static void equip(struct node *node, int ram_fd, uint64_t low_bytes, int device_fd)
{
    node->firmware = calloc(1, firmware_bytes());
    if (!node->firmware)
        err(EXIT_FAILURE, "cannot make node %u's NIC", node->port.nid);
    map_ram(node, ram_fd, low_bytes);
    node->device = (struct watch){device_fd, on_device, node};
    watch_for(&node->device, EPOLLIN);
}

void node_attach(struct node *node, struct network *network, uint32_t nid,
                 const struct node_spec *spec, void (*interrupt)(void *node))
{
    const struct model *model = &spec->model;

    node->port = (struct port){
        .operations = &operations,
        .nid = nid,
        .is_on_torus = true,
        .outwards = {.latency_ns = (int64_t)model->injection_ns,
                     .mb_per_s = model->injection_mb_per_s},
        .inwards = {.mb_per_s = model->injection_mb_per_s},
        .receive_ns = (int64_t)model->costs.receive,
    };
    node->memory_fd = make_shared_memory("cnw-nic", NIC_MEMORY_BYTES);
    node->platform = (struct firmware_platform){
        .nid = nid,
        .epoch = 1,
        .memory = map_shared_memory(node->memory_fd, NIC_MEMORY_BYTES),
        .context = node,
        .host_memory = host_memory,
        .interrupt = interrupt,
        .transmit = transmit,
        .costs = model->costs,
        .limits = model->limits,
        .counters = ledger_add_node(node->memory_fd),
    };
    equip(node, spec->ram_fd, spec->low_bytes, spec->device_fd);
    network_attach(network, &node->port);
}

void node_renew(struct node *node, int ram_fd, int device_fd)
{
    struct firmware_platform *platform = &node->platform;

    free(node->firmware);
    munmap(node->ram, node->low_bytes + node->high_bytes);
    memset(platform->memory, 0, NIC_MEMORY_BYTES);
    memset(platform->counters, 0, sizeof *platform->counters);
    platform->epoch++;
    node->is_ready = false;
    equip(node, ram_fd, node->low_bytes, device_fd);
    network_revive(&node->port);
}

void node_start(struct node *node)
{
    firmware_start(node->firmware, &node->platform);
}
