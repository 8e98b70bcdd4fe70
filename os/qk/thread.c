#include "os/qk/thread.h"
#include "os/qk/apic.h"
#include "os/qk/clock.h"
#include "os/qk/memory.h"
#include "os/qk/process.h"

#include <string.h>

#define TIME_SLICE_NS 10000000

_Static_assert(sizeof(struct qk_registers) % 16 == 0, "a trap aligns the stack before it pushes");

void thread_create(struct thread *thread, struct process *process, struct core *core)
{
    memset(thread, 0, sizeof *thread);
    thread->process = process;
    thread->core = core;
    thread->registers = (struct qk_registers){
        .rip = QK_RUNTIME_IMAGE, .cs = USER_CODE, .rflags = FLAGS_INTERRUPT, .ss = USER_DATA};
    thread->vectors.x87_control = X87_CONTROL_DEFAULT;
    thread->vectors.mxcsr = MXCSR_DEFAULT;
}

static void tell(struct core *core)
{
    __atomic_store_n(&core->has_news, true, __ATOMIC_SEQ_CST);
    if (core != this_core())
        apic_interrupt(core->apic_id, VECTOR_WAKE);
}

void thread_start(struct thread *thread)
{
    struct core *core = thread->core;

    lock(&core->lock);
    thread->next = core->threads;
    core->threads = thread;
    unlock(&core->lock);
    tell(core);
}

void thread_remove(struct thread *thread)
{
    struct core *core = thread->core;
    struct thread **link = &core->threads;

    lock(&core->lock);
    while (*link != thread)
        link = &(*link)->next;
    *link = thread->next;
    unlock(&core->lock);
    core->current = NULL;
    core->has_news = true;
    load_page_table(physical_of(kernel_page_table));
}

/* Whoever changes the word, or has news for the thread, takes the lock after: no wake is lost. */
void thread_wait(struct thread *thread, const uint32_t *word, uint32_t value, uint64_t deadline)
{
    struct core *core = thread->core;

    lock(&core->lock);
    thread->is_waiting = __atomic_load_n(word, __ATOMIC_RELAXED) == value && !thread->must_die &&
                         (!thread->posted || thread->in_upcall);
    thread->awaited_word = word;
    thread->deadline = deadline;
    unlock(&core->lock);
    core->has_news = true;
}

void thread_wake(struct thread *thread, const uint32_t *word)
{
    struct core *core = thread->core;

    lock(&core->lock);
    bool wakes = thread->is_waiting && thread->awaited_word == word;
    if (wakes)
        thread->is_waiting = false;
    unlock(&core->lock);
    if (wakes)
        tell(core);
}

void thread_alert(struct thread *thread)
{
    struct core *core = thread->core;

    lock(&core->lock);
    thread->is_waiting = false;
    unlock(&core->lock);
    tell(core);
}

void thread_set_segments(struct thread *thread, uint64_t fs_base, uint64_t gs_base)
{
    thread->fs_base = fs_base;
    thread->gs_base = gs_base;
    write_msr(MSR_FS_BASE, fs_base);
    write_msr(MSR_OTHER_GS_BASE, gs_base);
}

bool thread_upcall(struct thread *thread, uint64_t fault_address, uint64_t posted)
{
    if (!thread->upcall || thread->in_upcall)
        return false;
    *thread->upcall = (struct qk_upcall){thread->registers, fault_address, posted};
    thread->in_upcall = true;
    thread->registers.vector = QK_VECTOR_POSTED;
    thread->registers.rip = QK_UPCALL_ENTRY;
    thread->registers.rflags = FLAGS_INTERRUPT;
    return true;
}

static void switch_to(struct core *core, struct thread *thread)
{
    if (core->current)
        save_vector_state(&core->current->vectors, node.xsave_bytes);
    load_vector_state(&thread->vectors, node.xsave_bytes);
    load_page_table(physical_of(thread->process->space.pages.root));
    thread_set_segments(thread, thread->fs_base, thread->gs_base);
    core->frame_top = &thread->registers + 1;
    core->segments.task.trap_stack = (uint64_t)core->frame_top;
    core->current = thread;
}

/*
 * Chooses a runnable thread, any other before the current one, and sets the timer for the next
 * moment at which the choice could change.
 */
static struct thread *choose(struct core *core)
{
    struct thread *chosen = NULL;
    uint64_t alarm = NEVER;
    int runnable = 0;

    lock(&core->lock);
    for (struct thread *thread = core->threads; thread; thread = thread->next) {
        if (thread->is_waiting && thread->deadline > read_cycles()) {
            alarm = thread->deadline < alarm ? thread->deadline : alarm;
            continue;
        }
        thread->is_waiting = false;
        runnable++;
        if (!chosen || chosen == core->current)
            chosen = thread;
    }
    unlock(&core->lock);

    if (runnable > 1 && clock_after(TIME_SLICE_NS) < alarm)
        alarm = clock_after(TIME_SLICE_NS);
    if (alarm != core->alarm)
        clock_set_alarm(alarm);
    core->alarm = alarm;
    return chosen;
}

/* Acts on what other cores have asked of the thread that is about to run. */
static void attend_to(struct thread *thread)
{
    if (__atomic_load_n(&thread->must_die, __ATOMIC_ACQUIRE)) {
        process_end(thread->process, (struct qk_notice){.ending = QK_KILLED});
    } else if (thread->posted && thread->upcall && !thread->in_upcall) {
        thread->registers.vector = QK_VECTOR_POSTED;
        thread_upcall(thread, 0, __atomic_exchange_n(&thread->posted, 0, __ATOMIC_ACQUIRE));
    }
}

struct qk_registers *schedule_afresh(struct core *core)
{
    struct thread *thread = core->current;

    while (!thread || __atomic_load_n(&core->has_news, __ATOMIC_RELAXED)) {
        __atomic_store_n(&core->has_news, false, __ATOMIC_SEQ_CST);
        thread = choose(core);
        if (!thread) {
            wait_for_interrupt();
            continue;
        }
        if (thread != core->current)
            switch_to(core, thread);
        attend_to(thread);
    }
    return &thread->registers;
}
