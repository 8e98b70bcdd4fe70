/* What the personality keeps for a thread, which %gs points to; %fs is the program's. */
#ifndef PERSONALITY_THREAD_H
#define PERSONALITY_THREAD_H

#define THREAD_SELF          0
#define THREAD_CALL_STACK    8
#define THREAD_UPCALL_STACK  16
#define THREAD_PROGRAM_STACK 24
#define THREAD_ATTENTION     32

#define CALL_STACK_BYTES   32768
#define UPCALL_STACK_BYTES 8192

#ifndef __ASSEMBLER__

#include "os/include/rank.h"

struct thread {
    struct thread *self;
    void *call_stack_top, *upcall_stack_top;
    uint64_t program_stack; /* for a moment, on entry */
    uint32_t attention;     /* a signal may be due: leave the system call by an upcall */

    uint64_t fs_base;
    uint64_t blocked;
    uint64_t blocked_before_suspend;
    bool is_suspended;
    stack_t signal_stack;
    struct qk_upcall upcall;
    _Alignas(16) uint8_t upcall_stack[UPCALL_STACK_BYTES];
    uint8_t call_stack[CALL_STACK_BYTES];
    struct qk_registers call; /* the program's, in a system call; the top of the stack above */
};

_Static_assert(offsetof(struct thread, call_stack_top) == THREAD_CALL_STACK &&
                   offsetof(struct thread, upcall_stack_top) == THREAD_UPCALL_STACK &&
                   offsetof(struct thread, program_stack) == THREAD_PROGRAM_STACK &&
                   offsetof(struct thread, attention) == THREAD_ATTENTION,
               "the entry code knows these");

static inline struct thread *this_thread(void)
{
    struct thread *thread;

    __asm__("mov %%gs:%c1, %0" : "=r"(thread) : "i"(THREAD_SELF));
    return thread;
}

#endif
#endif
