#include "os/qk/acpi.h"
#include "os/qk/memory.h"
#include "os/qk/panic.h"

#include <string.h>

#define EBDA_SEGMENT_ADDRESS 0x40e
#define EBDA_SEARCH_BYTES    1024
#define BIOS_START           0xe0000
#define BIOS_BYTES           0x20000
#define ROOT_ALIGNMENT       16
#define PORT_SPACE           1

struct __attribute__((packed)) root_pointer {
    char signature[8];
    uint8_t checksum; /* of the fields up to `short_root` */
    char maker[6];
    uint8_t revision;
    uint32_t short_root; /* a table of 32-bit addresses */
    uint32_t length;
    uint64_t long_root; /* from revision 2, one of 64-bit addresses */
};

struct __attribute__((packed)) fixed_table {
    struct acpi_table table;
    uint8_t unused[40];
    uint32_t timer_port;
    uint8_t also_unused[128]; /* an old table ends within these */
    uint8_t timer_space, timer_shape[3];
    uint64_t timer_address;
};

/* The table that lists the others. */
static uint64_t list_address;
static bool is_long;

static bool sums_to_zero(const void *bytes, size_t length)
{
    uint8_t sum = 0;

    for (size_t i = 0; i < length; i++)
        sum += ((const uint8_t *)bytes)[i];
    return sum == 0;
}

/* Firmware may give both the old kind and the new, and the new one counts. */
bool acpi_take_root(const void *bytes)
{
    const struct root_pointer *root = bytes;

    if (is_long || memcmp(root->signature, "RSD PTR ", sizeof root->signature) != 0 ||
        !sums_to_zero(root, offsetof(struct root_pointer, length)))
        return false;
    is_long = root->revision >= 2 && root->long_root;
    list_address = is_long ? root->long_root : root->short_root;
    return true;
}

static bool search(uint64_t start, uint64_t bytes)
{
    for (uint64_t address = start; address < start + bytes; address += ROOT_ALIGNMENT)
        if (acpi_take_root(memory_at(address)))
            return true;
    return false;
}

static const struct acpi_table *table_at(uint64_t address)
{
    const struct acpi_table *table = memory_reach(address, sizeof *table);

    return memory_reach(address, table->length);
}

const struct acpi_table *acpi_find(const char *signature)
{
    uint64_t ebda = *(const uint16_t *)memory_at(EBDA_SEGMENT_ADDRESS) * 16UL;

    if (!list_address && !search(ebda, EBDA_SEARCH_BYTES) && !search(BIOS_START, BIOS_BYTES))
        panic("the firmware has no ACPI tables");
    size_t address_bytes = is_long ? sizeof(uint64_t) : sizeof(uint32_t);
    const struct acpi_table *list = table_at(list_address);

    for (size_t at = sizeof *list; at + address_bytes <= list->length; at += address_bytes) {
        uint64_t address = 0;

        memcpy(&address, (const char *)list + at, address_bytes);
        if (address && memcmp(table_at(address)->signature, signature, sizeof list->signature) == 0)
            return table_at(address);
    }
    return NULL;
}

void acpi_visit(const struct acpi_table *table, uint32_t offset,
                void (*visit)(const struct acpi_entry *entry))
{
    for (const struct acpi_entry *entry; offset < table->length; offset += entry->length) {
        entry = (const void *)((const char *)table + offset);
        if (entry->length == 0)
            panic("one of ACPI's tables is damaged");
        visit(entry);
    }
}

uint16_t acpi_timer_port(void)
{
    const struct fixed_table *fixed = (const void *)acpi_find("FACP");

    if (fixed && fixed->table.length >= sizeof *fixed && fixed->timer_space == PORT_SPACE &&
        fixed->timer_address)
        return fixed->timer_address;
    if (!fixed || !fixed->timer_port)
        panic("ACPI has no timer at an I/O port, to calibrate the clock by");
    return fixed->timer_port;
}
