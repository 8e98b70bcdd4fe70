/*
 * Intel's 82574, the card that QEMU calls e1000e. Each way it has a ring of descriptors. The card
 * owns those from its head up to the driver's tail, and marks each as it finishes with it.
 */
#include "os/qk/clock.h"
#include "os/qk/ethernet/card.h"
#include "os/qk/memory.h"
#include "os/qk/x86.h"

#include <string.h>

#define INTEL          0x8086
#define MODEL_82574L   0x10d3
#define MODEL_82574LA  0x10f6
#define REGISTER_BYTES 0x20000
#define RESET_NS       20000000 /* in which it also reads its EEPROM */

enum card_register {
    CONTROL = 0x0000,
    INTERRUPT_CAUSE = 0x00c0, /* writing ones clears it */
    INTERRUPT_THROTTLE = 0x00c4,
    INTERRUPT_ALLOW = 0x00d0,
    INTERRUPT_FORBID = 0x00d8,
    RECEIVE_CONTROL = 0x0100,
    TRANSMIT_CONTROL = 0x0400,
    RECEIVE_RING = 0x2800,
    TRANSMIT_RING = 0x3800,
    TRANSMIT_WRITE_BACK = 0x3828,
    ADDRESS_LOW = 0x5400,
    ADDRESS_HIGH = 0x5404,
    BUS_CONTROL = 0x5b00,
};

/* From either ring's first register. */
enum {
    RING_LOW = 0x00,
    RING_HIGH = 0x04,
    RING_BYTES = 0x08,
    RING_HEAD = 0x10,
    RING_TAIL = 0x18,
};

#define CONTROL_LINK_UP     (1U << 6)
#define CONTROL_RESET       (1U << 26)
#define CAUSE_RECEIVED      (1U << 7)
#define RECEIVE_ENABLE      (1U << 1) /* with buffers of 2 KB */
#define RECEIVE_BROADCAST   (1U << 15)
#define RECEIVE_WITHOUT_CRC (1U << 26)
#define TRANSMIT_ENABLE     (1U << 1)
#define TRANSMIT_PAD        (1U << 3)
#define WRITE_BACK_EACH     (1U << 24 | 1U << 22 | 1U << 16)
#define BUS_MUST_BE_SET     (1U << 22) /* says the datasheet */

#define STATUS_DONE        0x1
#define STATUS_WHOLE_FRAME 0x2
#define COMMAND_SEND       0x0b /* it ends the frame; add the CRC; mark it when it is done */

struct descriptor {
    uint64_t buffer;
    uint16_t size;
    uint8_t unused, command; /* only for sending */
    uint8_t status;
    uint8_t also_unused[3];
};

static struct ring {
    volatile struct descriptor *descriptors;
    uint8_t *buffers;
    uint32_t next;
} incoming, outgoing;

static volatile uint32_t *registers;

static uint32_t get(unsigned offset)
{
    return registers[offset / sizeof *registers];
}

/* What the card is told of must have been written. */
static void set(unsigned offset, uint32_t value)
{
    __atomic_thread_fence(__ATOMIC_RELEASE);
    registers[offset / sizeof *registers] = value;
}

static bool probe(struct pci_device device, uint8_t mac[MAC_BYTES])
{
    if (device.vendor != INTEL ||
        (device.product != MODEL_82574L && device.product != MODEL_82574LA))
        return false;
    pci_enable(device);
    registers = memory_reach(pci_range(device, 0), REGISTER_BYTES);
    uint64_t address = (uint64_t)get(ADDRESS_HIGH) << 32 | get(ADDRESS_LOW);

    memcpy(mac, &address, MAC_BYTES);
    return true;
}

static void make_ring(struct ring *ring, unsigned first_register, uint8_t status, uint32_t tail)
{
    ring->descriptors = memory_take_zeroed(CARD_RING * sizeof *ring->descriptors);
    ring->buffers = memory_take_zeroed(CARD_RING * CARD_BUFFER_BYTES);
    for (int i = 0; i < CARD_RING; i++) {
        ring->descriptors[i].buffer = physical_of(ring->buffers + i * CARD_BUFFER_BYTES);
        ring->descriptors[i].status = status;
    }
    set(first_register + RING_LOW, physical_of(ring->descriptors));
    set(first_register + RING_HIGH, 0);
    set(first_register + RING_BYTES, CARD_RING * sizeof *ring->descriptors);
    set(first_register + RING_HEAD, 0);
    set(first_register + RING_TAIL, tail);
}

static const char *start(struct pci_device device)
{
    set(INTERRUPT_FORBID, UINT32_MAX);
    set(CONTROL, get(CONTROL) | CONTROL_RESET);
    for (uint64_t end = clock_after(RESET_NS); read_cycles() < end;)
        relax();
    if (get(CONTROL) & CONTROL_RESET)
        return "it does not come out of reset";
    set(INTERRUPT_FORBID, UINT32_MAX);
    if (!pci_use_msi(device, VECTOR_ETHERNET))
        return "it has no MSI interrupt";
    pci_keep_link_awake(device); /* or this card may drop frames */
    set(BUS_CONTROL, get(BUS_CONTROL) | BUS_MUST_BE_SET);
    set(CONTROL, get(CONTROL) | CONTROL_LINK_UP);
    set(INTERRUPT_THROTTLE, 0);
    make_ring(&incoming, RECEIVE_RING, 0, CARD_RING - 1);
    make_ring(&outgoing, TRANSMIT_RING, STATUS_DONE, 0);
    set(TRANSMIT_WRITE_BACK, WRITE_BACK_EACH);
    set(TRANSMIT_CONTROL, get(TRANSMIT_CONTROL) | TRANSMIT_ENABLE | TRANSMIT_PAD);
    set(RECEIVE_CONTROL, RECEIVE_ENABLE | RECEIVE_BROADCAST | RECEIVE_WITHOUT_CRC);
    return NULL;
}

static const uint8_t *peek(size_t *size)
{
    const volatile struct descriptor *descriptor = &incoming.descriptors[incoming.next];

    if (!(descriptor->status & STATUS_DONE))
        return NULL;
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    *size = descriptor->status & STATUS_WHOLE_FRAME ? descriptor->size : 0;
    return incoming.buffers + incoming.next * CARD_BUFFER_BYTES;
}

static void release(void)
{
    incoming.descriptors[incoming.next].status = 0;
    set(RECEIVE_RING + RING_TAIL, incoming.next);
    incoming.next = (incoming.next + 1) % CARD_RING;
}

/* A tail that met the head would mean an empty ring, so one descriptor always stays free. */
static uint8_t *claim(void)
{
    if (!(outgoing.descriptors[(outgoing.next + 1) % CARD_RING].status & STATUS_DONE))
        return NULL;
    return outgoing.buffers + outgoing.next * CARD_BUFFER_BYTES;
}

static void send(size_t size)
{
    volatile struct descriptor *descriptor = &outgoing.descriptors[outgoing.next];

    descriptor->size = size;
    descriptor->command = COMMAND_SEND;
    descriptor->status = 0;
    outgoing.next = (outgoing.next + 1) % CARD_RING;
    set(TRANSMIT_RING + RING_TAIL, outgoing.next);
}

static void allow_interrupt(bool allowed)
{
    set(INTERRUPT_CAUSE, UINT32_MAX);
    set(allowed ? INTERRUPT_ALLOW : INTERRUPT_FORBID, CAUSE_RECEIVED);
    get(CONTROL); /* writes to a card may lag, but not behind a read */
}

const struct card e1000e_card = {"e1000e", probe, start, peek,
                                 release,  claim, send,  allow_interrupt};
