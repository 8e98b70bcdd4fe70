/*
 * Threads, and the little scheduling that there is. A thread stays on its core unless it asks to
 * move. Only while a core has two that can run is there a time slice, and they then take turns.
 */
#ifndef QK_THREAD_H
#define QK_THREAD_H

#include "os/qk/core.h"

struct thread {
    _Alignas(16) struct qk_registers registers; /* while it is not in ring 3 */
    struct process *process;
    struct core *core;
    struct thread *next; /* on its core */

    bool is_waiting;
    const uint32_t *awaited_word;
    uint64_t deadline;

    bool is_poked; /* it is owed an upcall */
    struct qk_upcall *upcall;
    bool in_upcall;
    uint64_t fs_base, gs_base;
    struct vector_state vectors;
};

void thread_create(struct thread *thread, struct process *process, struct core *core,
                   uint64_t entry);

/* Puts a thread on its core, ready to run. */
void thread_start(struct thread *thread);

/* Takes the calling core's current thread off it, with its vector registers. */
void thread_remove(struct thread *thread);

/* The current thread will not run until woken or until the deadline, unless the word differs. */
void thread_wait(struct thread *thread, const uint32_t *word, uint32_t value, uint64_t deadline);

/* Wakes a core's threads that wait on that word. */
void threads_wake(struct core *core, const uint32_t *word);

/* Ends a thread's wait, whatever it is for. If poked, it also takes an upcall soon. */
void thread_wake(struct thread *thread, bool pokes);

void thread_set_segments(struct thread *thread, uint64_t fs_base, uint64_t gs_base);

/* Sends the current thread to its upcall entry. Returns false if it cannot take one now. */
bool thread_upcall(struct thread *thread, uint64_t fault_address, uint64_t posted);

/* Idles until a thread can run, and returns its registers. */
struct qk_registers *schedule_afresh(struct core *core);

/* The end of every stay in the kernel. With no news, the thread that came in goes on. */
static inline struct qk_registers *schedule(void)
{
    struct core *core = this_core();

    if (core->current && !__atomic_load_n(&core->has_news, __ATOMIC_RELAXED))
        return &core->current->registers;
    return schedule_afresh(core);
}

_Noreturn void leave_kernel(struct qk_registers *registers); /* in entry.S */

#endif
