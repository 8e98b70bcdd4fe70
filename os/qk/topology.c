#include "os/qk/topology.h"
#include "os/qk/acpi.h"
#include "os/qk/apic.h"
#include "os/qk/command_line.h"
#include "os/qk/console.h"
#include "os/qk/memory.h"
#include "os/qk/panic.h"
#include "os/qk/processor.h"

#define MADT_ENTRIES 44
#define SRAT_ENTRIES 48
#define ENABLED      0x1
#define NO_ID        UINT32_MAX

enum {
    MADT_CORE = 0,
    MADT_WIDE_CORE = 9,
    SRAT_CORE = 0,
    SRAT_MEMORY = 1,
    SRAT_WIDE_CORE = 2,
};

union any_entry {
    struct acpi_entry entry;
    struct __attribute__((packed)) {
        uint8_t before[3], id;
        uint32_t flags;
    } core;
    struct __attribute__((packed)) {
        uint32_t before, id, flags;
    } wide_core;
    struct __attribute__((packed)) {
        uint8_t before[2], domain_low, id;
        uint32_t flags;
        uint32_t domain_high; /* but for its lowest byte */
    } core_domain;
    struct __attribute__((packed)) {
        uint32_t before, domain, id, flags;
    } wide_core_domain;
    struct __attribute__((packed)) {
        uint16_t before;
        uint32_t domain;
        uint16_t between;
        uint64_t start, bytes;
        uint32_t after, flags;
    } memory_domain;
} __attribute__((packed));

static struct topology topology;
static uint32_t most_cores, thread_bits, idle_threads, idle_cores;

/* The first core comes up in the table again, and firmware may list any under both kinds of id. */
static void add_core(uint32_t id)
{
    bool is_sibling = false;

    for (uint32_t i = 0; i < topology.cores; i++) {
        if (topology.apic_ids[i] == id)
            return;
        is_sibling |= topology.apic_ids[i] >> thread_bits == id >> thread_bits;
    }
    if (is_sibling) {
        idle_threads++;
    } else if (id > APIC_LAST_NARROW_ID && !processor_has_x2apic()) {
        print("leaving out the core with APIC id %u, which needs x2APIC", id);
    } else if (topology.cores == most_cores) {
        idle_cores++;
    } else {
        topology.apic_ids[topology.cores++] = id;
        topology.needs_wide_ids |= id > APIC_LAST_NARROW_ID;
    }
}

static void visit_core(const struct acpi_entry *entry)
{
    const union any_entry *any = (const void *)entry;

    if (entry->type == MADT_CORE && (any->core.flags & ENABLED) &&
        any->core.id <= APIC_LAST_NARROW_ID)
        add_core(any->core.id);
    if (entry->type == MADT_WIDE_CORE && (any->wide_core.flags & ENABLED) &&
        any->wide_core.id != NO_ID)
        add_core(any->wide_core.id);
}

static void place_core(uint32_t id, uint32_t domain)
{
    for (uint32_t i = 0; i < topology.cores; i++)
        if (topology.apic_ids[i] == id)
            topology.domains[i] = domain;
}

static void visit_domain(const struct acpi_entry *entry)
{
    const union any_entry *any = (const void *)entry;

    if (entry->type == SRAT_CORE && (any->core_domain.flags & ENABLED))
        place_core(any->core_domain.id,
                   (any->core_domain.domain_high & ~0xffU) | any->core_domain.domain_low);
    if (entry->type == SRAT_WIDE_CORE && (any->wide_core_domain.flags & ENABLED))
        place_core(any->wide_core_domain.id, any->wide_core_domain.domain);
    if (entry->type == SRAT_MEMORY && (any->memory_domain.flags & ENABLED))
        memory_place(any->memory_domain.start, any->memory_domain.bytes, any->memory_domain.domain);
}

const struct topology *topology_read(void)
{
    const struct acpi_table *cores = acpi_find("APIC"), *domains = acpi_find("SRAT");
    uint32_t wanted = command_line_number("cnw_cores");

    if (!cores)
        panic("ACPI has no table of the cores");
    most_cores = wanted && wanted < QK_MAX_CORES ? wanted : QK_MAX_CORES;
    thread_bits = command_line_has("cnw_smt") ? 0 : processor_thread_bits();
    topology.apic_ids[topology.cores++] = apic_id();
    acpi_visit(cores, MADT_ENTRIES, visit_core);
    if (domains)
        acpi_visit(domains, SRAT_ENTRIES, visit_domain);
    if (idle_threads)
        print("hyperthreads left idle: %u; cnw_smt uses them", idle_threads);
    if (idle_cores)
        print("left idle beyond the first %u cores: %u", most_cores, idle_cores);
    return &topology;
}
