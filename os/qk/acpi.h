/* The firmware's tables. topology.c reads those about cores and memory. */
#ifndef QK_ACPI_H
#define QK_ACPI_H

#include <stdbool.h>
#include <stdint.h>

struct __attribute__((packed)) acpi_table {
    char signature[4];
    uint32_t length;
    uint8_t rest_of_header[28];
};

/* Some tables end with a list of entries, each of which begins like this. */
struct acpi_entry {
    uint8_t type, length;
};

/* Returns whether those bytes are a root pointer. Without one, the BIOS's memory is searched. */
bool acpi_take_root(const void *bytes);

/* NULL if there is no such table. Panics if there are none at all. */
const struct acpi_table *acpi_find(const char *signature);

/* Passes on each entry from that offset. */
void acpi_visit(const struct acpi_table *table, uint32_t offset,
                void (*visit)(const struct acpi_entry *entry));

/* The port of a timer of known rate. Panics if there is none. */
uint16_t acpi_timer_port(void);

#endif
