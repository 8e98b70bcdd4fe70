/*
 * Physical memory. The kernel takes what it needs while it boots, and the rest is the PCT's.
 * Physical addresses are integers, and the kernel's virtual ones are pointers.
 */
#ifndef QK_MEMORY_H
#define QK_MEMORY_H

#include "os/include/qk.h"
#include "os/qk/layout.h"

#define TABLE_ENTRIES 512
#define GIGABYTE      (1UL << 30)

extern uint64_t kernel_page_table[TABLE_ENTRIES];

static inline void *memory_at(uint64_t physical)
{
    return (void *)(DIRECT_MAP + physical);
}

/* The physical address of something in the kernel's image or in the direct map. */
static inline uint64_t physical_of(const volatile void *pointer)
{
    uint64_t address = (uint64_t)pointer;

    return address - (address >= KERNEL_OFFSET ? KERNEL_OFFSET : DIRECT_MAP);
}

/* Notes a range of RAM that the boot loader has reported. */
void memory_add(uint64_t start, uint64_t bytes);

/* Notes that whatever RAM lies in a range is of a NUMA domain other than, perhaps, the usual 0. */
void memory_place(uint64_t start, uint64_t bytes, uint32_t domain);

/* A free page that a core in real mode can reach. */
uint64_t memory_low_page(void);

/* These take memory below 4 GB for good, the second from the start of a page. Only while booting.
 */
uint64_t memory_take(uint64_t bytes, uint64_t alignment);
void *memory_take_zeroed(uint64_t bytes);

/* Brings a range of RAM or of a device into the direct map. Only while booting. */
void *memory_reach(uint64_t physical, uint64_t bytes);

/* The address just past the last RAM. */
uint64_t memory_end(void);

/* Zeroes all that jobs can have. If it was zero at power-on, only the edges need that. */
void memory_clear(bool was_zero);

/* Ends the taking, and describes what is left. */
void memory_hand_over(struct qk_node *node);

#endif
