#include "os/qk/core.h"
#include "os/qk/apic.h"
#include "os/qk/clock.h"
#include "os/qk/memory.h"
#include "os/qk/panic.h"
#include "os/qk/thread.h"

#include <cpuid.h>
#include <string.h>

#define CPUID_FEATURES      1
#define CPUID_MORE_FEATURES 7
#define CPUID_XSAVE         13
#define XSAVE_WANTED        0xe7 /* x87, SSE, AVX and the three parts of AVX-512 */
#define CPUID_SMEP          (1 << 7)
#define FLAGS_CLEARED       0x47700 /* trap, interrupt, direction, privilege, nesting, alignment */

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

/* Lets programs use SSE and, where the processor has them, AVX and AVX-512. */
static void enable_features(void)
{
    uint32_t eax = 0, ebx = 0, ecx = 0, edx = 0;
    uint64_t cr4 = CR4_PAE | CR4_MACHINE_CHECK | CR4_FXSAVE | CR4_SIMD_EXCEPTION;

    if (__get_cpuid_count(CPUID_MORE_FEATURES, 0, &eax, &ebx, &ecx, &edx) && (ebx & CPUID_SMEP))
        cr4 |= CR4_SMEP;
    __cpuid(CPUID_FEATURES, eax, ebx, ecx, edx);
    write_cr4(ecx & bit_XSAVE ? cr4 | CR4_XSAVE : cr4);
    if (!(ecx & bit_XSAVE))
        return;

    __cpuid_count(CPUID_XSAVE, 0, eax, ebx, ecx, edx);
    __asm__ volatile("xsetbv" : : "c"(0), "a"(eax & XSAVE_WANTED), "d"(0));
    __cpuid_count(CPUID_XSAVE, 0, eax, ebx, ecx, edx);
    node.xsave_bytes = ebx;
    if (node.xsave_bytes > sizeof(struct vector_state))
        panic("the vector registers take %u bytes, which is more than expected", ebx);
}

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
    enable_features();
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
static void start_core(uint8_t id)
{
    uint32_t number = node.cores;

    boot_stack_top = cores[number].stack + STACK_BYTES;
    apic_reset_core(id);
    await_core(number, RESET_NS);
    for (int tries = 0; tries < START_UPS; tries++) {
        apic_start_core(id, TRAMPOLINE_ADDRESS);
        if (await_core(number, START_UP_NS))
            return;
    }
    panic("the core with APIC id %u does not start", id);
}

void cores_start(const struct acpi_facts *facts)
{
    memcpy(memory_at(TRAMPOLINE_ADDRESS), trampoline_start, trampoline_end - trampoline_start);
    boot_continuation = other_core_main;
    node.cores = 1;
    for (uint32_t i = 0; i < facts->cores && node.cores < QK_MAX_CORES; i++)
        if (facts->apic_ids[i] != cores[0].apic_id)
            start_core(facts->apic_ids[i]);

    kernel_page_table[0] = 0; /* from here on, a null pointer faults */
    load_page_table(physical_of(kernel_page_table));
}
