#include "os/qk/thread.h"
#include "os/qk/clock.h"
#include "os/qk/ethernet/ethernet.h"
#include "os/qk/memory.h"
#include "os/qk/process.h"

#include <string.h>

#define TIME_SLICE_NS 2000000

_Static_assert(sizeof(struct thread) <= PAGE_BYTES, "qk_kernel_bytes allows a page");
_Static_assert(sizeof(struct qk_registers) % 16 == 0, "a trap aligns the stack before it pushes");

void thread_create(struct thread *thread, struct process *process, struct core *core,
                   uint64_t entry)
{
    memset(thread, 0, sizeof *thread);
    thread->process = process;
    thread->core = core;
    thread->registers = (struct qk_registers){
        .rip = entry, .cs = USER_CODE, .rflags = FLAGS_INTERRUPT, .ss = USER_DATA};
    thread->vectors.x87_control = X87_CONTROL_DEFAULT;
    thread->vectors.mxcsr = MXCSR_DEFAULT;
}

/* The caller of these three holds the core's lock. */
static void join_queue(struct core *core, struct thread *thread)
{
    struct thread **link = &core->threads;

    while (*link)
        link = &(*link)->next;
    thread->next = NULL;
    *link = thread;
}

static void leave_queue(struct core *core, struct thread *thread)
{
    struct thread **link = &core->threads;

    while (*link != thread)
        link = &(*link)->next;
    *link = thread->next;
}

static void stop_waiting(struct thread *thread)
{
    if (thread->is_waiting)
        __atomic_sub_fetch(&thread->process->sleepers, 1, __ATOMIC_RELAXED);
    thread->is_waiting = false;
}

void thread_start(struct thread *thread)
{
    struct core *core = thread->core;

    lock(&core->lock);
    join_queue(core, thread);
    unlock(&core->lock);
    core_tell(core);
}

void thread_remove(struct thread *thread)
{
    struct core *core = thread->core;

    lock(&core->lock);
    leave_queue(core, thread);
    unlock(&core->lock);
    save_vector_state(&thread->vectors, node.xsave_bytes);
    clear_selectors(); /* a program can set them, and no switch of threads does */
    load_page_table(physical_of(kernel_page_table));
    core->current = NULL;
    core->user = NULL;
    core->has_news = true;
}

/* Whoever changes the word then looks for sleepers, and takes the lock: no wake is lost. */
void thread_wait(struct thread *thread, const uint32_t *word, uint32_t value, uint64_t deadline)
{
    struct core *core = thread->core;

    lock(&core->lock);
    thread->is_waiting = true;
    thread->awaited_word = word;
    thread->deadline = deadline;
    __atomic_add_fetch(&thread->process->sleepers, 1, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(word, __ATOMIC_RELAXED) != value ||
        (thread->is_poked && !thread->in_upcall))
        stop_waiting(thread);
    unlock(&core->lock);
    core->has_news = true;
}

void threads_wake(struct core *core, const uint32_t *word)
{
    bool wakes = false;

    lock(&core->lock);
    for (struct thread *thread = core->threads; thread; thread = thread->next) {
        if (thread->is_waiting && thread->awaited_word == word) {
            stop_waiting(thread);
            wakes = true;
        }
    }
    unlock(&core->lock);
    if (wakes)
        core_tell(core);
}

void thread_wake(struct thread *thread, bool pokes)
{
    struct core *core = thread->core;

    lock(&core->lock);
    bool has_news = thread->is_waiting || pokes;

    if (pokes)
        __atomic_store_n(&thread->is_poked, true, __ATOMIC_SEQ_CST);
    stop_waiting(thread);
    unlock(&core->lock);
    if (has_news)
        core_tell(core);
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
    if (core->user != thread->process) {
        __atomic_store_n(&core->user, thread->process, __ATOMIC_SEQ_CST);
        load_page_table(physical_of(thread->process->space.pages.root));
    }
    thread_set_segments(thread, thread->fs_base, thread->gs_base);
    core->frame_top = &thread->registers + 1;
    core->segments.task.trap_stack = (uint64_t)core->frame_top;
    core->current = thread;
}

static bool can_run(const struct thread *thread)
{
    return !thread->is_waiting || thread->deadline <= read_cycles() ||
           __atomic_load_n(&thread->process->is_doomed, __ATOMIC_RELAXED);
}

/*
 * Chooses the first thread in the queue that can run, which then goes to the back, and sets the
 * timer for the next moment at which the choice could change.
 */
static struct thread *choose(struct core *core)
{
    struct thread *chosen = NULL;
    int runnable = 0;

    lock(&core->lock);
    uint64_t alarm = timers_next(core);

    for (struct thread *thread = core->threads; thread; thread = thread->next) {
        if (!can_run(thread)) {
            alarm = thread->deadline < alarm ? thread->deadline : alarm;
            continue;
        }
        stop_waiting(thread);
        runnable++;
        if (!chosen || chosen == core->current)
            chosen = thread;
    }
    if (chosen && chosen->next) {
        leave_queue(core, chosen);
        join_queue(core, chosen);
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
    struct process *process = thread->process;

    if (__atomic_load_n(&process->is_doomed, __ATOMIC_ACQUIRE)) {
        process_retire(thread);
    } else if (thread->upcall && !thread->in_upcall &&
               __atomic_exchange_n(&thread->is_poked, false, __ATOMIC_SEQ_CST)) {
        thread->registers.vector = QK_VECTOR_POSTED;
        thread_upcall(thread, 0, __atomic_exchange_n(&process->posted, 0, __ATOMIC_ACQUIRE));
    }
}

struct qk_registers *schedule_afresh(struct core *core)
{
    struct thread *thread = core->current;

    while (!thread || __atomic_load_n(&core->has_news, __ATOMIC_RELAXED)) {
        __atomic_store_n(&core->has_news, false, __ATOMIC_SEQ_CST);
        thread = choose(core);
        if (!thread) {
            if (!ethernet_poll())
                wait_for_interrupt();
            continue;
        }
        if (thread != core->current)
            switch_to(core, thread);
        attend_to(thread);
    }
    return &thread->registers;
}
