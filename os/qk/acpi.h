/* The two things that the kernel asks of ACPI: which cores there are, and a timer of known rate. */
#ifndef QK_ACPI_H
#define QK_ACPI_H

#include "os/include/qk.h"

struct acpi_facts {
    uint32_t cores;
    uint8_t apic_ids[QK_MAX_CORES];
    uint16_t timer_port;
};

/* Panics if the firmware does not tell. */
struct acpi_facts acpi_read(void);

#endif
