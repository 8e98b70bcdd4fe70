/* What a boot loader tells the kernel. QEMU speaks the first Multiboot; UEFI needs the second. */
#ifndef QK_MULTIBOOT_H
#define QK_MULTIBOOT_H

#include <stdint.h>

/* Passes on the memory map, the command line and any ACPI root pointer. */
void multiboot_read(uint64_t information_address, uint32_t magic);

#endif
