#include "os/qk/panic.h"
#include "os/lib/format.h"
#include "os/qk/apic.h"
#include "os/qk/console.h"
#include "os/qk/ethernet/ethernet.h"
#include "os/qk/nic.h"
#include "os/qk/x86.h"

#define MAX_FRAMES 16

extern const char kernel_start[], kernel_end[];
void capture_registers(struct qk_registers *registers); /* in entry.S */

const char *exception_name(uint64_t vector)
{
    static const char *const names[EXCEPTIONS] = {
        [EXCEPTION_DIVIDE] = "division error",
        [EXCEPTION_DEBUG] = "debug trap",
        [EXCEPTION_NMI] = "non-maskable interrupt",
        [EXCEPTION_BREAKPOINT] = "breakpoint",
        [EXCEPTION_OPCODE] = "invalid instruction",
        [EXCEPTION_DOUBLE_FAULT] = "double fault",
        [EXCEPTION_STACK] = "stack fault",
        [EXCEPTION_PROTECTION] = "protection fault",
        [EXCEPTION_PAGE] = "page fault",
        [EXCEPTION_MACHINE_CHECK] = "machine check",
    };

    return vector < EXCEPTIONS && names[vector] ? names[vector] : "unexpected trap";
}

static void print_registers(const struct qk_registers *r)
{
    print("  rip %016lx  rsp %016lx  rflags %08lx  cs %02lx", r->rip, r->rsp, r->rflags, r->cs);
    print("  rax %016lx  rbx %016lx  rcx %016lx  rdx %016lx", r->rax, r->rbx, r->rcx, r->rdx);
    print("  rsi %016lx  rdi %016lx  rbp %016lx  r8  %016lx", r->rsi, r->rdi, r->rbp, r->r8);
    print("  r9  %016lx  r10 %016lx  r11 %016lx  r12 %016lx", r->r9, r->r10, r->r11, r->r12);
    print("  r13 %016lx  r14 %016lx  r15 %016lx  cr2 %016lx", r->r13, r->r14, r->r15,
          read_fault_address());
}

/* Every function pushes its caller's frame pointer just below its return address. */
struct frame {
    const struct frame *caller;
    uint64_t return_address;
};

static bool is_in_kernel(const struct frame *frame)
{
    return (const char *)frame >= kernel_start && (const char *)frame < kernel_end;
}

static void print_backtrace(const struct qk_registers *registers)
{
    const struct frame *frame = (const struct frame *)registers->rbp;

    print("backtrace, for addr2line -fpe qk.elf:");
    print("  0x%lx", registers->rip);
    for (int depth = 0; depth < MAX_FRAMES && is_in_kernel(frame); depth++) {
        print("  0x%lx", frame->return_address - 1); /* within the call itself */
        frame = frame->caller;
    }
}

void panic_at(const struct qk_registers *registers, const char *pattern, ...)
{
    static int panicking;
    struct qk_registers own;
    char cause[CONSOLE_LINE_BYTES];
    va_list arguments;

    if (!registers)
        capture_registers(&own);
    if (__atomic_exchange_n(&panicking, 1, __ATOMIC_ACQUIRE))
        halt_for_good(); /* this is also how the other cores answer the interrupt below */
    apic_stop_others();
    console_seize();

    va_start(arguments, pattern);
    format_list(cause, sizeof cause, pattern, arguments);
    va_end(arguments);
    print("panic: %s", cause);
    print_registers(registers ? registers : &own);
    print_backtrace(registers ? registers : &own);
    ethernet_seize(cause);
    nic_set_health(NIC_HOST_PANICKED);
    halt_for_good();
}
