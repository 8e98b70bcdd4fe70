#include "os/qk/tlb.h"
#include "os/qk/apic.h"

void tlb_flush_if_asked(void)
{
    struct core *core = this_core();

    if (!__atomic_load_n(&core->must_flush, __ATOMIC_ACQUIRE))
        return;
    if (core->user)
        load_page_table(physical_of(core->user->space.pages.root));
    __atomic_store_n(&core->must_flush, false, __ATOMIC_RELEASE);
}

/* Interrupts are off, and the core that is ahead of this one may be waiting for it to flush. */
void tlb_begin_change(struct process *process)
{
    while (__atomic_exchange_n(&process->is_changing, true, __ATOMIC_ACQUIRE)) {
        tlb_flush_if_asked();
        relax();
    }
}

long tlb_end_change(struct process *process, long result)
{
    struct core *first = &cores[process->first_core], *end = first + process->core_count;

    __atomic_thread_fence(__ATOMIC_SEQ_CST); /* a core names its user, and then loads the tables */
    for (struct core *core = first; core < end; core++) {
        if (core == this_core() || __atomic_load_n(&core->user, __ATOMIC_RELAXED) != process)
            continue;
        __atomic_store_n(&core->must_flush, true, __ATOMIC_SEQ_CST);
        apic_interrupt(core->apic_id, VECTOR_WAKE);
    }
    for (struct core *core = first; core < end; core++)
        while (core != this_core() && __atomic_load_n(&core->must_flush, __ATOMIC_ACQUIRE))
            relax();
    __atomic_store_n(&process->is_changing, false, __ATOMIC_RELEASE);
    return result;
}

/* A core flushes only between calls, or before a change of its own has begun. */
void tlb_await_calls(struct process *process)
{
    tlb_begin_change(process);
    tlb_end_change(process, 0);
}
