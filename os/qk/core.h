/* The cores: what each keeps for itself, and bringing them up. */
#ifndef QK_CORE_H
#define QK_CORE_H

#include "os/qk/segments.h"
#include "os/qk/spinlock.h"
#include "os/qk/timer.h"
#include "os/qk/topology.h"

struct core {
    /* For the entry code, at the offsets in layout.h. */
    _Alignas(64) struct core *self;
    void *stack_top;
    void *frame_top; /* the end of the current thread's registers */
    uint64_t scratch;

    uint32_t number, apic_id;
    bool has_news;        /* the scheduler must look before the current thread goes on */
    bool must_flush;      /* another core has changed the page tables, and waits for this */
    struct spinlock lock; /* for `threads`, their states and `timers` */
    struct thread *threads;
    struct thread *current; /* whose address space and vector registers are loaded; may be NULL */
    uint64_t alarm;         /* the deadline that the timer is set for */
    struct process *user;   /* of the loaded address space, for other cores to see */
    struct timer timers[TIMERS];
    struct spinlock posting; /* held from a timer's expiry to its post; taken before any other */
    struct qk_counters counters;
    struct segments segments;
    _Alignas(16) uint8_t stack[STACK_BYTES];
};

extern struct core cores[QK_MAX_CORES];
extern struct qk_node node;

static inline struct core *this_core(void)
{
    struct core *core;

    __asm__("mov %%gs:%c1, %0" : "=r"(core) : "i"(CORE_SELF));
    return core;
}

/* Has a core's scheduler look again, soon. */
void core_tell(struct core *core);

/* Sets up the core that calls it, as number 0 on the first. */
void core_set_up(uint32_t number);

/* Starts the other cores, which wait in the scheduler for threads. */
void cores_start(const struct topology *topology);

#endif
