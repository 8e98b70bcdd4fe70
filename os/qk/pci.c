#include "os/qk/pci.h"
#include "os/qk/apic.h"
#include "os/qk/memory.h"
#include "os/qk/x86.h"

#define ADDRESS_PORT   0xcf8
#define DATA_PORT      0xcfc
#define ADDRESS_ENABLE 0x80000000
#define FUNCTION_STEP  0x100
#define SLOT_STEP      0x800
#define BUS_STEP       0x10000
#define ADDRESS_END    0x1000000
#define NO_VENDOR      0xffff

enum {
    IDENTITY = 0x00,
    COMMAND = 0x04,
    CLASS = 0x08,
    HEADER = 0x0c,
    FIRST_RANGE = 0x10,
    BRIDGE_BUSES = 0x18, /* its own, and the first and last behind it */
    FIRST_CAPABILITY = 0x34
};

#define COMMAND_MEMORY     0x002
#define COMMAND_BUS_MASTER 0x004 /* without it, interrupts are silently lost */
#define COMMAND_NO_PIN     0x400
#define HEADER_FUNCTIONS   0x800000 /* the slot has more than one */
#define CLASS_BRIDGE       0x0604
#define RANGE_64_BIT       0x4
#define RANGE_FLAGS        0xfUL
#define CAPABILITY_OFFSET  0xfc
#define CAPABILITY_MSI     0x05
#define CAPABILITY_EXPRESS 0x10
#define CAPABILITY_MSIX    0x11
#define EXPRESS_LINK       0x10
#define LINK_BUT_ITS_SLEEP 0xfffc
#define MSI_ENABLE         0x010000
#define MSI_64_BIT         0x800000 /* its address takes two words */
#define MSIX_ENABLE        0x80000000
#define MSIX_MASK_ALL      0x40000000
#define MSIX_TABLE         4   /* within the capability: an offset in one of the ranges */
#define MSIX_TABLE_RANGE   0x7 /* and, in its low bits, which */

struct msix_entry {
    uint32_t address_low, address_high, data, masked;
};

uint32_t pci_read(struct pci_device device, unsigned offset)
{
    port_write32(ADDRESS_PORT, ADDRESS_ENABLE | device.address | offset);
    return port_read32(DATA_PORT);
}

static void set(struct pci_device device, unsigned offset, uint32_t value)
{
    port_write32(ADDRESS_PORT, ADDRESS_ENABLE | device.address | offset);
    port_write32(DATA_PORT, value);
}

static uint32_t step_from(struct pci_device device)
{
    bool is_first = device.address % SLOT_STEP == 0;

    if (is_first && (device.vendor == NO_VENDOR || !(pci_read(device, HEADER) & HEADER_FUNCTIONS)))
        return SLOT_STEP;
    return FUNCTION_STEP;
}

/* What is at address 0 is the bridge to the processor. */
bool pci_next(struct pci_device *device)
{
    while ((device->address += step_from(*device)) < ADDRESS_END) {
        uint32_t identity = pci_read(*device, IDENTITY);

        device->vendor = identity;
        device->product = identity >> 16;
        if (device->vendor != NO_VENDOR) {
            device->class = pci_read(*device, CLASS) >> 16;
            return true;
        }
    }
    return false;
}

/* Firmware need not let a bridge pass on the accesses of a card that it did not boot from. */
static void open_bridges(uint8_t bus)
{
    for (struct pci_device bridge = {0}; pci_next(&bridge) && bridge.address / BUS_STEP < bus;) {
        uint32_t buses = pci_read(bridge, BRIDGE_BUSES);
        uint8_t first = buses >> 8, last = buses >> 16;

        if (bridge.class == CLASS_BRIDGE && first <= bus && bus <= last)
            set(bridge, COMMAND,
                (uint16_t)pci_read(bridge, COMMAND) | COMMAND_MEMORY | COMMAND_BUS_MASTER);
    }
}

void pci_keep_link_awake(struct pci_device device)
{
    unsigned express = pci_capability(device, CAPABILITY_EXPRESS, 0);

    if (express)
        set(device, express + EXPRESS_LINK,
            pci_read(device, express + EXPRESS_LINK) & LINK_BUT_ITS_SLEEP);
}

void pci_enable(struct pci_device device)
{
    open_bridges(device.address / BUS_STEP);
    set(device, COMMAND, COMMAND_MEMORY | COMMAND_NO_PIN);
}

uint64_t pci_range(struct pci_device device, unsigned index)
{
    uint64_t range = pci_read(device, FIRST_RANGE + 4 * index);

    if (range & RANGE_64_BIT)
        range |= (uint64_t)pci_read(device, FIRST_RANGE + 4 * (index + 1)) << 32;
    return range & ~RANGE_FLAGS;
}

/* Capabilities form a list: each begins with its kind, and then the offset of the next. */
unsigned pci_capability(struct pci_device device, uint8_t kind, unsigned after)
{
    uint32_t link = after ? pci_read(device, after) >> 8 : pci_read(device, FIRST_CAPABILITY);
    unsigned offset = link & CAPABILITY_OFFSET;

    while (offset && (uint8_t)pci_read(device, offset) != kind)
        offset = pci_read(device, offset) >> 8 & CAPABILITY_OFFSET;
    return offset;
}

bool pci_use_msix(struct pci_device device, uint8_t vector)
{
    unsigned capability = pci_capability(device, CAPABILITY_MSIX, 0);

    if (!capability)
        return false;
    uint32_t table = pci_read(device, capability + MSIX_TABLE);
    volatile struct msix_entry *entry = memory_reach(
        pci_range(device, table & MSIX_TABLE_RANGE) + (table & ~MSIX_TABLE_RANGE), sizeof *entry);

    set(device, COMMAND, COMMAND_MEMORY | COMMAND_NO_PIN | COMMAND_BUS_MASTER);
    entry->address_low = apic_message_address();
    entry->address_high = 0;
    entry->data = vector;
    entry->masked = 0;
    set(device, capability, (pci_read(device, capability) & ~MSIX_MASK_ALL) | MSIX_ENABLE);
    return true;
}

bool pci_use_msi(struct pci_device device, uint8_t vector)
{
    unsigned capability = pci_capability(device, CAPABILITY_MSI, 0);

    if (!capability)
        return false;
    uint32_t control = pci_read(device, capability);

    set(device, COMMAND, COMMAND_MEMORY | COMMAND_NO_PIN | COMMAND_BUS_MASTER);
    set(device, capability + 4, apic_message_address());
    set(device, capability + 8, control & MSI_64_BIT ? 0 : vector);
    if (control & MSI_64_BIT)
        set(device, capability + 12, vector);
    set(device, capability, control | MSI_ENABLE);
    return true;
}
