/* Tables of cores that QEMU cannot make: wide APIC ids, and domains beyond a byte. */
#include "os/qk/acpi.h"
#include "os/qk/apic.h"
#include "os/qk/command_line.h"
#include "os/qk/console.h"
#include "os/qk/memory.h"
#include "os/qk/panic.h"
#include "os/qk/processor.h"
#include "os/qk/topology.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

#define WORD(value)            (value) & 0xff, (value) >> 8 & 0xff, 0, 0
#define CORE(id, flags)        0, 8, 0, id, WORD(flags)
#define WIDE_CORE(id)          9, 16, 0, 0, WORD(id), WORD(1), WORD(0)
#define PLACE(id, domain)      0, 16, (domain) & 0xff, id, WORD(1), 0, (domain) >> 8, 0, 0, WORD(0)
#define WIDE_PLACE(id, domain) 2, 24, 0, 0, WORD(domain), WORD(id), WORD(1), WORD(0), WORD(0)
#define MEMORY(domain, start, n)                                                                   \
    1, 40, WORD(domain), 0, 0, WORD(start), WORD(0), WORD(n), WORD(0), WORD(0), WORD(1), WORD(0),  \
        WORD(0)

/* The first core is 2. Odd ids are hyperthreads. */
static const uint8_t cores[] = {CORE(0, 1),   CORE(2, 1),   CORE(3, 1),     CORE(8, 0),
                                CORE(255, 1), WIDE_CORE(0), WIDE_CORE(512), WIDE_CORE(513)};
static const uint8_t places[] = {PLACE(0, 0x107), WIDE_PLACE(512, 3), MEMORY(3, 0x4000, 0x2000)};
static const struct acpi_table madt, srat;
static uint64_t placed[3];

const struct acpi_table *acpi_find(const char *signature)
{
    return strcmp(signature, "APIC") == 0 ? &madt : &srat;
}

void acpi_visit(const struct acpi_table *table, uint32_t offset,
                void (*visit)(const struct acpi_entry *entry))
{
    const uint8_t *entries = table == &madt ? cores : places;
    const size_t bytes = table == &madt ? sizeof cores : sizeof places;

    /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): the tables are constants */
    for (offset = 0; offset + 1 < bytes; offset += entries[offset + 1])
        visit((const void *)(entries + offset));
}

void memory_place(uint64_t start, uint64_t bytes, uint32_t domain)
{
    memcpy(placed, (uint64_t[]){start, bytes, domain}, sizeof placed);
}

uint32_t apic_id(void)
{
    return 2;
}

uint32_t processor_thread_bits(void)
{
    return 1;
}

bool processor_has_x2apic(void)
{
    return true;
}

void print(const char *pattern, ...)
{
    (void)pattern;
}

void panic_at(const struct qk_registers *registers, const char *pattern, ...)
{
    (void)registers, (void)pattern;
    abort();
}

TEST(each_physical_core_comes_once_with_its_domain)
{
    const uint32_t ids[] = {2, 0, 512}, domains[] = {0, 0x107, 3};
    const struct topology *topology = topology_read();

    assert_int_equal(topology->cores, COUNT_OF(ids));
    assert_memory_equal(topology->apic_ids, ids, sizeof ids);
    assert_memory_equal(topology->domains, domains, sizeof domains);
    assert_true(topology->needs_wide_ids);
    assert_true(placed[0] == 0x4000 && placed[1] == 0x2000 && placed[2] == 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_physical_core_comes_once_with_its_domain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
