/* The tables by which the processor finds the kernel: segments, stacks and trap handlers. */
#ifndef QK_SEGMENTS_H
#define QK_SEGMENTS_H

#include <stdint.h>

struct __attribute__((packed)) task_state {
    uint32_t reserved;
    uint64_t trap_stack; /* where a trap from ring 3 pushes its frame */
    uint64_t unused[3];
    uint64_t emergency_stack;
    uint64_t also_unused[7];
    uint16_t reserved_too;
    uint16_t port_bitmap_offset;
};

/* One core's. */
struct segments {
    uint64_t descriptors[7];
    struct task_state task;
    _Alignas(16) uint8_t emergency_stack[8192]; /* for traps that can come with any stack pointer */
};

/* Once, before any segments_load. */
void segments_make_trap_table(void);

void segments_load(struct segments *segments);

#endif
