/* What a Multiboot loader tells the kernel. */
#ifndef QK_MULTIBOOT_H
#define QK_MULTIBOOT_H

#include <stdbool.h>
#include <stdint.h>

/* Passes the memory map to memory_add, and keeps the command line. */
void multiboot_read(uint64_t information_address);

bool command_line_has(const char *word);

#endif
