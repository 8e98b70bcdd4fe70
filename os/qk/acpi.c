#include "os/qk/acpi.h"
#include "os/qk/console.h"
#include "os/qk/memory.h"
#include "os/qk/panic.h"

#include <string.h>

#define EBDA_SEGMENT_ADDRESS 0x40e
#define EBDA_SEARCH_BYTES    1024
#define BIOS_START           0xe0000
#define BIOS_BYTES           0x20000
#define ROOT_ALIGNMENT       16

#define MADT_ENTRIES_OFFSET 44
#define MADT_LOCAL_APIC     0
#define CORE_ENABLED        0x1
#define FADT_TIMER_OFFSET   76

struct __attribute__((packed)) root_pointer {
    char signature[8];
    uint8_t checksum; /* of the fields up to `short_root` */
    char maker[6];
    uint8_t revision;
    uint32_t short_root; /* a table of 32-bit addresses */
    uint32_t length;
    uint64_t long_root; /* from revision 2, one of 64-bit addresses */
};

struct __attribute__((packed)) table {
    char signature[4];
    uint32_t length;
    uint8_t rest_of_header[28];
};

struct __attribute__((packed)) madt_entry {
    uint8_t type, length;
    uint8_t processor, apic_id; /* for MADT_LOCAL_APIC */
    uint32_t flags;
};

static bool sums_to_zero(const void *bytes, size_t length)
{
    uint8_t sum = 0;

    for (size_t i = 0; i < length; i++)
        sum += ((const uint8_t *)bytes)[i];
    return sum == 0;
}

static const struct root_pointer *search(uint64_t start, uint64_t bytes)
{
    for (uint64_t address = start; address < start + bytes; address += ROOT_ALIGNMENT) {
        const struct root_pointer *root = memory_at(address);

        if (memcmp(root->signature, "RSD PTR ", sizeof root->signature) == 0 &&
            sums_to_zero(root, offsetof(struct root_pointer, length)))
            return root;
    }
    return NULL;
}

static const struct root_pointer *find_root(void)
{
    uint64_t ebda = *(const uint16_t *)memory_at(EBDA_SEGMENT_ADDRESS) * 16UL;
    const struct root_pointer *root = search(ebda, EBDA_SEARCH_BYTES);

    if (!root)
        root = search(BIOS_START, BIOS_BYTES);
    if (!root)
        panic("the firmware has no ACPI tables");
    return root;
}

static const struct table *table_at(uint64_t address)
{
    const struct table *table = memory_reach(address, sizeof *table);

    return memory_reach(address, table->length);
}

static const struct table *find_table(const struct root_pointer *root, const char *signature)
{
    bool is_long = root->revision >= 2 && root->long_root;
    size_t address_bytes = is_long ? sizeof(uint64_t) : sizeof(uint32_t);
    const struct table *list = table_at(is_long ? root->long_root : root->short_root);

    for (size_t at = sizeof *list; at + address_bytes <= list->length; at += address_bytes) {
        uint64_t address = 0;

        memcpy(&address, (const char *)list + at, address_bytes);
        const struct table *table = table_at(address);
        if (memcmp(table->signature, signature, sizeof table->signature) == 0)
            return table;
    }
    panic("ACPI has no %s table", signature);
}

static void list_cores(const struct table *madt, struct acpi_facts *facts)
{
    const struct madt_entry *entry;

    for (uint32_t at = MADT_ENTRIES_OFFSET; at < madt->length; at += entry->length) {
        entry = (const void *)((const char *)madt + at);
        if (entry->length == 0)
            panic("ACPI's list of cores is damaged");
        if (entry->type != MADT_LOCAL_APIC || !(entry->flags & CORE_ENABLED))
            continue;
        if (facts->cores < QK_MAX_CORES)
            facts->apic_ids[facts->cores++] = entry->apic_id;
        else
            print("leaving out the core with APIC id %u", entry->apic_id);
    }
}

struct acpi_facts acpi_read(void)
{
    const struct root_pointer *root = find_root();
    struct acpi_facts facts = {0};

    list_cores(find_table(root, "APIC"), &facts);
    memcpy(&facts.timer_port, (const char *)find_table(root, "FACP") + FADT_TIMER_OFFSET,
           sizeof facts.timer_port);
    if (facts.timer_port == 0)
        panic("ACPI has no timer to calibrate the clock by");
    return facts;
}
