/* Each core's interrupt controller: its timer, and its way of interrupting the others. */
#ifndef QK_APIC_H
#define QK_APIC_H

#include <stdint.h>

#define APIC_LAST_NARROW_ID 254 /* beyond it, only x2APIC can name a core */

/* Once, on the first core: also silences the PC's older interrupt controller and timer. */
void apic_find(void);

/* Changes to x2APIC, if the firmware has not, before any other core is started. */
void apic_widen(void);

void apic_enable(void);
uint32_t apic_id(void);
void apic_end_of_interrupt(void);

/* Counts down once and then interrupts. A count of 0 stops it. */
void apic_set_timer(uint32_t count);
uint32_t apic_read_timer(void);

void apic_interrupt(uint32_t id, uint8_t vector);
void apic_reset_core(uint32_t id);
void apic_start_core(uint32_t id, uint64_t page_address);

/* Sends every other core a non-maskable interrupt. */
void apic_stop_others(void);

/* The address to which a device writes a vector to interrupt this core. */
uint32_t apic_message_address(void);

#endif
