#include "os/qk/segments.h"
#include "os/qk/x86.h"

#define SEGMENT_DATA    (0x13UL << 40)             /* writable, accessed */
#define SEGMENT_CODE    (0x1bUL << 40 | 1UL << 53) /* readable, accessed, 64-bit */
#define SEGMENT_TASK    (0x09UL << 40)
#define SEGMENT_RING_3  (3UL << 45)
#define SEGMENT_PRESENT (1UL << 47)

#define GATE_INTERRUPT 0x8e /* present, and turns interrupts off */
#define GATE_RING_3    0x60 /* a program may raise it with an instruction */

struct gate {
    uint16_t address_low, selector;
    uint8_t stack, type;
    uint16_t address_middle;
    uint64_t address_high;
};

struct __attribute__((packed)) table_pointer {
    uint16_t last_byte;
    const void *table;
};

extern const char trap_stubs[];

static struct gate trap_table[VECTORS];

void segments_make_trap_table(void)
{
    for (int vector = 0; vector < VECTORS; vector++) {
        uint64_t stub = (uint64_t)&trap_stubs[vector * TRAP_STUB_BYTES];

        trap_table[vector] = (struct gate){
            .address_low = stub,
            .address_middle = stub >> 16,
            .address_high = stub >> 32,
            .selector = KERNEL_CODE,
            .stack = is_emergency(vector),
            .type = GATE_INTERRUPT | (vector == EXCEPTION_BREAKPOINT ? GATE_RING_3 : 0),
        };
    }
}

void segments_load(struct segments *segments)
{
    uint64_t *descriptors = segments->descriptors;
    uint64_t task = (uint64_t)&segments->task;
    struct table_pointer segment_table = {sizeof segments->descriptors - 1, descriptors};
    struct table_pointer traps = {sizeof trap_table - 1, trap_table};

    descriptors[KERNEL_CODE / 8] = SEGMENT_PRESENT | SEGMENT_CODE;
    descriptors[KERNEL_DATA / 8] = SEGMENT_PRESENT | SEGMENT_DATA;
    descriptors[USER_CODE / 8] = SEGMENT_PRESENT | SEGMENT_CODE | SEGMENT_RING_3;
    descriptors[USER_DATA / 8] = SEGMENT_PRESENT | SEGMENT_DATA | SEGMENT_RING_3;

    /* The task's descriptor takes two entries, with its address scattered over them. */
    descriptors[TASK_STATE / 8] = SEGMENT_PRESENT | SEGMENT_TASK | (sizeof segments->task - 1) |
                                  (task & 0xffffff) << 16 | (task >> 24 & 0xff) << 56;
    descriptors[TASK_STATE / 8 + 1] = task >> 32;
    segments->task.emergency_stack =
        (uint64_t)segments->emergency_stack + sizeof segments->emergency_stack;
    segments->task.port_bitmap_offset = sizeof segments->task; /* none, so no port is open */

    __asm__ volatile("lgdt %0; lidt %1; ltr %w2"
                     :
                     : "m"(segment_table), "m"(traps), "r"(TASK_STATE)
                     : "memory");
}
