/*
 * Virtio 1.0's network card. Each way it has a queue: the driver lists buffers in one ring, and the
 * device gives them back in another. Descriptor n always describes buffer n.
 */
#include "os/qk/ethernet/card.h"
#include "os/qk/memory.h"
#include "os/qk/x86.h"

#define VIRTIO            0x1af4
#define TRANSITIONAL_NET  0x1000
#define MODERN_NET        0x1041
#define VENDOR_CAPABILITY 0x09
#define HEADER_BYTES      12 /* before each frame, about offloads that are not used */

/* Each part of the device has a capability, which says where in its ranges that lies. */
enum part {
    COMMON = 1,
    DOORBELLS = 2,
    ADDRESS = 4,
};

enum {
    PART_RANGE = 4,
    PART_OFFSET = 8,
    PART_BYTES = 12,
    PART_DOORBELL_STEP = 16,
};

enum {
    INCOMING,
    OUTGOING,
};

#define STATUS_HAS_DRIVER  0x03
#define STATUS_RUNNING     0x04
#define STATUS_AGREED      0x08
#define LOW_FEATURES       0x20 /* it has an address */
#define HIGH_FEATURES      0x03 /* version 1.0; and it may be behind an IOMMU, which is off */
#define DEVICE_WRITES      0x2
#define QUIET              0x1 /* in a ring's flags: the other side need not signal */
#define NO_INTERRUPT_ENTRY 0xffff

struct common {
    uint32_t device_features_half, device_features, driver_features_half, driver_features;
    uint16_t interrupt_entry, queues;
    uint8_t status, generation;
    uint16_t queue; /* which the rest are about */
    uint16_t size, queue_interrupt_entry, is_enabled, doorbell;
    uint32_t descriptors[2], offered[2], returned[2];
};

struct rings {
    struct {
        uint64_t buffer;
        uint32_t size;
        uint16_t flags, next;
    } descriptors[CARD_RING];
    _Alignas(64) struct {
        uint16_t flags, count, buffers[CARD_RING], unused;
    } offered;
    _Alignas(64) struct {
        uint16_t flags, count;
        struct {
            uint32_t buffer, size;
        } entries[CARD_RING];
        uint16_t unused;
    } returned;
};

static struct queue {
    volatile struct rings *rings;
    uint8_t *buffers;
    volatile uint16_t *doorbell;
    uint16_t taken; /* of those returned */
} queues[2];

static uint16_t fresh_buffers; /* outgoing ones that have been used at all */

static unsigned find_part(struct pci_device device, enum part part)
{
    unsigned at = pci_capability(device, VENDOR_CAPABILITY, 0);

    while (at && pci_read(device, at) >> 24 != part)
        at = pci_capability(device, VENDOR_CAPABILITY, at);
    return at;
}

static volatile void *reach_part(struct pci_device device, enum part part)
{
    unsigned at = find_part(device, part);
    uint64_t range = pci_range(device, (uint8_t)pci_read(device, at + PART_RANGE));

    return memory_reach(range + pci_read(device, at + PART_OFFSET),
                        pci_read(device, at + PART_BYTES));
}

static bool probe(struct pci_device device, uint8_t mac[MAC_BYTES])
{
    if (device.vendor != VIRTIO ||
        (device.product != TRANSITIONAL_NET && device.product != MODERN_NET) ||
        !find_part(device, COMMON) || !find_part(device, DOORBELLS) || !find_part(device, ADDRESS))
        return false;
    pci_enable(device);
    const volatile uint8_t *address = reach_part(device, ADDRESS);

    for (int i = 0; i < MAC_BYTES; i++)
        mac[i] = address[i];
    return true;
}

static bool agree_on_features(volatile struct common *common)
{
    const uint32_t wanted[] = {LOW_FEATURES, HIGH_FEATURES};

    common->status = STATUS_HAS_DRIVER;
    for (uint32_t half = 0; half < 2; half++) {
        common->device_features_half = common->driver_features_half = half;
        common->driver_features = common->device_features & wanted[half];
    }
    common->status |= STATUS_AGREED;
    return common->status & STATUS_AGREED;
}

static bool make_queue(struct pci_device device, volatile struct common *common, uint16_t number)
{
    struct queue *queue = &queues[number];
    size_t step = pci_read(device, find_part(device, DOORBELLS) + PART_DOORBELL_STEP);

    common->queue = number;
    if (common->size < CARD_RING)
        return false;
    queue->rings = memory_take_zeroed(sizeof *queue->rings);
    queue->buffers = memory_take_zeroed(CARD_RING * CARD_BUFFER_BYTES);
    queue->doorbell =
        (volatile void *)((volatile char *)reach_part(device, DOORBELLS) + common->doorbell * step);
    for (int i = 0; i < CARD_RING; i++) {
        queue->rings->descriptors[i].buffer = physical_of(queue->buffers + i * CARD_BUFFER_BYTES);
        queue->rings->descriptors[i].flags = number == INCOMING ? DEVICE_WRITES : 0;
    }
    queue->rings->offered.flags = QUIET;
    common->size = CARD_RING;
    common->queue_interrupt_entry = number == INCOMING ? 0 : NO_INTERRUPT_ENTRY;
    common->descriptors[0] = physical_of(queue->rings->descriptors);
    common->offered[0] = physical_of(&queue->rings->offered);
    common->returned[0] = physical_of(&queue->rings->returned);
    common->descriptors[1] = common->offered[1] = common->returned[1] = 0;
    common->is_enabled = true;
    return true;
}

static void offer(uint16_t number, uint16_t buffer, uint32_t size)
{
    volatile struct rings *rings = queues[number].rings;

    rings->descriptors[buffer].size = size;
    rings->offered.buffers[rings->offered.count % CARD_RING] = buffer;
    __atomic_add_fetch(&rings->offered.count, 1, __ATOMIC_SEQ_CST);
    if (!(rings->returned.flags & QUIET))
        *queues[number].doorbell = number;
}

static const char *start(struct pci_device device)
{
    volatile struct common *common = reach_part(device, COMMON);

    for (common->status = 0; common->status;)
        relax();
    if (!pci_use_msix(device, VECTOR_ETHERNET))
        return "it has no MSI-X interrupt";
    if (!agree_on_features(common))
        return "it refuses the driver's features";
    if (!make_queue(device, common, INCOMING) || !make_queue(device, common, OUTGOING))
        return "its queues are too short";
    common->status |= STATUS_RUNNING;
    for (int buffer = 0; buffer < CARD_RING; buffer++)
        offer(INCOMING, buffer, CARD_BUFFER_BYTES);
    return NULL;
}

/* The number of the first buffer that the device has given back, or -1. */
static int first_returned(const struct queue *queue)
{
    if (__atomic_load_n(&queue->rings->returned.count, __ATOMIC_ACQUIRE) == queue->taken)
        return -1;
    return (int)(queue->rings->returned.entries[queue->taken % CARD_RING].buffer % CARD_RING);
}

static const uint8_t *peek(size_t *size)
{
    const struct queue *queue = &queues[INCOMING];
    int buffer = first_returned(queue);

    if (buffer < 0)
        return NULL;
    uint32_t written = queue->rings->returned.entries[queue->taken % CARD_RING].size;

    *size = written >= HEADER_BYTES && written <= CARD_BUFFER_BYTES ? written - HEADER_BYTES : 0;
    return queue->buffers + buffer * CARD_BUFFER_BYTES + HEADER_BYTES;
}

static void release(void)
{
    int buffer = first_returned(&queues[INCOMING]);

    queues[INCOMING].taken++;
    offer(INCOMING, buffer, CARD_BUFFER_BYTES);
}

static int next_outgoing(void)
{
    return fresh_buffers < CARD_RING ? fresh_buffers : first_returned(&queues[OUTGOING]);
}

static uint8_t *claim(void)
{
    int buffer = next_outgoing();

    return buffer < 0 ? NULL : queues[OUTGOING].buffers + buffer * CARD_BUFFER_BYTES + HEADER_BYTES;
}

static void send(size_t size)
{
    int buffer = next_outgoing();

    if (fresh_buffers < CARD_RING)
        fresh_buffers++;
    else
        queues[OUTGOING].taken++;
    offer(OUTGOING, buffer, HEADER_BYTES + size);
}

static void allow_interrupt(bool allowed)
{
    __atomic_store_n(&queues[INCOMING].rings->offered.flags, allowed ? 0 : QUIET, __ATOMIC_SEQ_CST);
}

const struct card virtio_net_card = {"virtio-net", probe, start, peek,
                                     release,      claim, send,  allow_interrupt};
