/* Interrupts and exceptions, as entry.S hands them over. */
#include "os/qk/apic.h"
#include "os/qk/clock.h"
#include "os/qk/ethernet/ethernet.h"
#include "os/qk/nic.h"
#include "os/qk/panic.h"
#include "os/qk/tlb.h"

static void handle_interrupt(uint64_t vector)
{
    struct core *core = this_core();

    if (vector == VECTOR_SPURIOUS)
        return;
    apic_end_of_interrupt();
    if (vector == VECTOR_NIC) {
        core->counters.nic_interrupts++;
        nic_interrupt();
    } else if (vector == VECTOR_ETHERNET) {
        core->counters.nic_interrupts++;
        ethernet_interrupt();
    } else if (vector == VECTOR_TIMER) {
        core->counters.timer_interrupts++;
        core->alarm = NEVER;
        core->has_news = true;
        timers_expire(core);
    } else {
        core->counters.wake_interrupts++;
        tlb_flush_if_asked();
    }
}

/* An exception is the process's own affair if it can take an upcall, and otherwise its end. */
static void handle_fault(struct thread *thread)
{
    const struct qk_registers *registers = &thread->registers;
    uint64_t address = registers->vector == EXCEPTION_PAGE ? read_fault_address() : 0;

    thread->core->counters.exceptions++;
    thread->core->counters.page_faults += registers->vector == EXCEPTION_PAGE;
    if (!thread_upcall(thread, address, 0))
        process_end(thread->process, (struct qk_notice){QK_FAULTED, registers->vector, address,
                                                        .pc = registers->rip});
}

struct qk_registers *handle_user_trap(struct qk_registers *registers)
{
    if (is_emergency(registers->vector))
        panic_at(registers, "%s", exception_name(registers->vector));
    if (registers->vector < EXCEPTIONS)
        handle_fault(this_core()->current);
    else
        handle_interrupt(registers->vector);
    return schedule();
}

/* The kernel takes interrupts only while it idles, and reaches memory only where it cannot fault.
 */
void handle_kernel_trap(const struct qk_registers *registers)
{
    if (registers->vector < EXCEPTIONS)
        panic_at(registers, "%s in the kernel, error code 0x%lx", exception_name(registers->vector),
                 registers->error);
    handle_interrupt(registers->vector);
}
