#include "os/qk/pci.h"
#include "os/qk/memory.h"
#include "os/qk/x86.h"

#define ADDRESS_PORT   0xcf8
#define DATA_PORT      0xcfc
#define ADDRESS_ENABLE 0x80000000
#define SLOT_STEP      0x800
#define ADDRESS_END    0x1000000

enum {
    IDENTITY = 0x00,
    COMMAND = 0x04,
    FIRST_RANGE = 0x10,
    FIRST_CAPABILITY = 0x34
};

#define COMMAND_MEMORY     0x2
#define COMMAND_BUS_MASTER 0x4 /* without it, interrupts are silently lost */
#define RANGE_64_BIT       0x4
#define RANGE_FLAGS        0xfUL
#define CAPABILITY_OFFSET  0xfc
#define CAPABILITY_MSIX    0x11
#define MSIX_ENABLE        0x80000000
#define MSIX_TABLE         4   /* within the capability: an offset in one of the ranges */
#define MSIX_TABLE_RANGE   0x7 /* and, in its low bits, which */

struct msix_entry {
    uint32_t address_low, address_high, data, masked;
};

static uint32_t get(struct pci_device device, unsigned offset)
{
    port_write32(ADDRESS_PORT, ADDRESS_ENABLE | device.address | offset);
    return port_read32(DATA_PORT);
}

static void set(struct pci_device device, unsigned offset, uint32_t value)
{
    port_write32(ADDRESS_PORT, ADDRESS_ENABLE | device.address | offset);
    port_write32(DATA_PORT, value);
}

bool pci_find(uint16_t vendor, uint16_t product, struct pci_device *device)
{
    for (device->address = 0; device->address < ADDRESS_END; device->address += SLOT_STEP) {
        if (get(*device, IDENTITY) == ((uint32_t)product << 16 | vendor)) {
            set(*device, COMMAND, COMMAND_MEMORY | COMMAND_BUS_MASTER);
            return true;
        }
    }
    return false;
}

uint64_t pci_range(struct pci_device device, unsigned index)
{
    uint64_t range = get(device, FIRST_RANGE + 4 * index);

    if (range & RANGE_64_BIT)
        range |= (uint64_t)get(device, FIRST_RANGE + 4 * (index + 1)) << 32;
    return range & ~RANGE_FLAGS;
}

/* Capabilities form a list: each begins with its kind, and then the offset of the next. */
static unsigned find_capability(struct pci_device device, uint8_t kind)
{
    unsigned offset = get(device, FIRST_CAPABILITY) & CAPABILITY_OFFSET;

    while (offset && (uint8_t)get(device, offset) != kind)
        offset = get(device, offset) >> 8 & CAPABILITY_OFFSET;
    return offset;
}

bool pci_route_interrupt(struct pci_device device, uint64_t address, uint8_t vector)
{
    unsigned capability = find_capability(device, CAPABILITY_MSIX);

    if (!capability)
        return false;
    uint32_t table = get(device, capability + MSIX_TABLE);
    volatile struct msix_entry *entry = memory_reach(
        pci_range(device, table & MSIX_TABLE_RANGE) + (table & ~MSIX_TABLE_RANGE), sizeof *entry);

    entry->address_low = address;
    entry->address_high = address >> 32;
    entry->data = vector;
    entry->masked = 0;
    set(device, capability, get(device, capability) | MSIX_ENABLE);
    return true;
}
