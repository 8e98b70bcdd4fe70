#include "os/qk/core.h"
#include "os/qk/apic.h"
#include "os/qk/clock.h"
#include "os/qk/command_line.h"
#include "os/qk/console.h"
#include "os/qk/memory.h"
#include "os/qk/panic.h"
#include "os/qk/processor.h"
#include "os/qk/thread.h"

#include <string.h>

#define FLAGS_CLEARED 0x47700 /* trap, interrupt, direction, privilege, nesting, alignment */

#define RESET_NS    200000
#define START_UP_NS 20000000 /* before the signal is repeated */
#define START_UPS   1000     /* an emulator on a busy host can be very late */

_Static_assert(offsetof(struct core, self) == CORE_SELF &&
                   offsetof(struct core, stack_top) == CORE_STACK_TOP &&
                   offsetof(struct core, frame_top) == CORE_FRAME_TOP &&
                   offsetof(struct core, scratch) == CORE_SCRATCH,
               "the entry code knows these");

extern const char trampoline_start[], trampoline_end[], syscall_entry[];
extern void *boot_stack_top;
extern void (*boot_continuation)(void);

struct core cores[QK_MAX_CORES];
struct qk_node node;

static uint64_t first_cycles; /* of the core that came up last */

void core_set_up(uint32_t number)
{
    struct core *core = &cores[number];

    core->self = core;
    core->number = number;
    core->stack_top = core->stack + sizeof core->stack;
    core->alarm = NEVER;
    segments_load(&core->segments);
    write_msr(MSR_GS_BASE, (uint64_t)core);

    /* SYSRET takes its two selectors from just above the one that is named here. */
    write_msr(MSR_SYSCALL_SEGMENTS, (uint64_t)(USER_DATA - 8) << 48 | (uint64_t)KERNEL_CODE << 32);
    write_msr(MSR_SYSCALL_ENTRY, (uint64_t)syscall_entry);
    write_msr(MSR_SYSCALL_MASK, FLAGS_CLEARED);
    node.xsave_bytes = processor_enable_features();
    if (node.xsave_bytes > sizeof(struct vector_state))
        panic("the vector registers take %u bytes, which is more than expected", node.xsave_bytes);
    apic_enable();
    core->apic_id = apic_id();
}

void core_tell(struct core *core)
{
    __atomic_store_n(&core->has_news, true, __ATOMIC_SEQ_CST);
    if (core != this_core())
        apic_interrupt(core->apic_id, VECTOR_WAKE);
}

static void other_core_main(void)
{
    core_set_up(node.cores);
    first_cycles = read_cycles();
    __atomic_add_fetch(&node.cores, 1, __ATOMIC_RELEASE);
    leave_kernel(schedule());
}

/* Returns whether another core came up within that time. */
static bool await_core(uint32_t number, uint64_t nanoseconds)
{
    for (uint64_t deadline = clock_after(nanoseconds); read_cycles() < deadline; relax())
        if (__atomic_load_n(&node.cores, __ATOMIC_ACQUIRE) > number)
            return true;
    return false;
}

/* A core ignores the signal to start once it has, so repeating that is harmless. */
static void start_core(uint32_t id)
{
    uint32_t number = node.cores;

    boot_stack_top = cores[number].stack + STACK_BYTES;
    apic_reset_core(id);
    await_core(number, RESET_NS);
    for (int tries = 0; tries < START_UPS; tries++) {
        apic_start_core(id, memory_low_page());
        if (await_core(number, START_UP_NS))
            return;
    }
    panic("the core with APIC id %u does not start", id);
}

void cores_start(const struct topology *topology)
{
    if (topology->needs_wide_ids || command_line_has("cnw_x2apic"))
        apic_widen();
    memcpy(memory_at(memory_low_page()), trampoline_start, trampoline_end - trampoline_start);
    memcpy(node.core_domains, topology->domains, sizeof node.core_domains);
    boot_continuation = other_core_main;
    node.cores = 1;
    for (uint32_t i = 1; i < topology->cores; i++) {
        uint64_t before = read_cycles();

        start_core(topology->apic_ids[i]);
        if (first_cycles < before || first_cycles > read_cycles())
            print("core %u's cycle counter is out of step with core 0's", i);
    }

    kernel_page_table[0] = 0; /* from here on, a null pointer faults */
    load_page_table(physical_of(kernel_page_table));
}
