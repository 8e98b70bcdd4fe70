/*
 * A rank's threads. %gs points to what the personality keeps for one; %fs is the program's.
 *
 * One lock guards all of the personality's state. The entry code takes it for every system call,
 * and a call gives it up only while it waits.
 */
#ifndef PERSONALITY_THREAD_H
#define PERSONALITY_THREAD_H

#define THREAD_SELF         0
#define THREAD_CALL_STACK   8
#define THREAD_UPCALL_STACK 16
#define THREAD_ATTENTION    24
#define THREAD_CALL         32

#define CALL_STACK_BYTES   32768
#define UPCALL_STACK_BYTES 16384

#ifndef __ASSEMBLER__

#include "os/include/rank.h"

#define NO_DEADLINE UINT64_MAX

struct thread {
    struct thread *self;
    void *call_stack_top, *upcall_stack_top;
    uint32_t attention; /* a signal may be due: leave the system call by an upcall */
    uint32_t wakes;     /* it sleeps on this */

    /* The program's, in a system call. Those that C preserves are saved only when they are needed.
     */
    struct qk_registers call;

    uint32_t number; /* the QK's */
    int id;          /* Linux's; 0 if the thread has ended */
    int *clears_id;  /* the word that is cleared, and woken, when it does */
    uint64_t fs_base;
    uint32_t allowed_cores;
    uint32_t core, running_on; /* they differ until it has moved */
    char name[16];

    const uint32_t *futex; /* that it waits on, if any */
    uint32_t futex_bits;
    struct thread *next_waiter;

    uint64_t pending, blocked, blocked_before_suspend;
    uint64_t awaited;  /* blocked signals that it is waiting to take */
    siginfo_t claimed; /* the signal that cut its sleep short, until it is handled; or number 0 */
    bool is_suspended;
    uint32_t restarts; /* 1 + the number of an interrupted call that is to be made again, or 0 */
    stack_t signal_stack;
    struct qk_upcall upcall;
    _Alignas(16) uint8_t upcall_stack[UPCALL_STACK_BYTES];
    uint8_t call_stack[CALL_STACK_BYTES];
};

_Static_assert(offsetof(struct thread, call_stack_top) == THREAD_CALL_STACK &&
                   offsetof(struct thread, upcall_stack_top) == THREAD_UPCALL_STACK &&
                   offsetof(struct thread, attention) == THREAD_ATTENTION &&
                   offsetof(struct thread, call) == THREAD_CALL,
               "the entry code knows these");

/* By number, up to the first NULL. One that has ended stays here, to be used again. */
extern struct thread *threads[QK_MAX_THREADS + 1];

#define FOR_EACH_THREAD(each)                                                                      \
    for (struct thread **at = threads, *(each); ((each) = *at) != NULL; at++)                      \
        if ((each)->id)

static inline struct thread *this_thread(void)
{
    struct thread *thread;

    __asm__("mov %%gs:%c1, %0" : "=r"(thread) : "i"(THREAD_SELF));
    return thread;
}

/* thread.c */
void threads_start(void);
struct thread *thread_with_id(int id); /* 0 for the caller's own; NULL if there is none */
void thread_wake(struct thread *thread);
void thread_poke(struct thread *thread); /* has it take an upcall. This alone needs no lock */
void take_lock(void);
void give_lock(void);
void keep_lock_for_good(void); /* so that no other thread gets through another call */
bool is_lock_kept(void);

/* Sleeps without the lock, until a deadline or until `wakes` is no longer what was seen. */
void thread_sleep(uint32_t seen, uint64_t deadline_ns);

long sys_clone(uint64_t flags, uint64_t stack, int *parent_id, int *child_id, uint64_t tls);
long sys_exit(int status);
long sys_exit_group(int status);
long sys_gettid(void);
long sys_set_tid_address(int *word);
long sys_arch_prctl(int request, uint64_t address);
long sys_prctl(int request, char *name);

/* affinity.c */
uint32_t rank_cores(void);
uint32_t least_busy_core(uint32_t allowed);
void move_if_asked(void);
long sys_getcpu(unsigned *core, unsigned *memory_node);
long sys_sched_getaffinity(int id, size_t bytes, uint64_t *mask);
long sys_sched_setaffinity(int id, size_t bytes, const uint8_t *mask);
long sys_sched_yield(void);

/* futex.c */
long futex_wake(const uint32_t *word, int count, uint32_t bits);
long sys_futex(uint32_t *word, int operation, uint32_t value, const struct timespec *time,
               uint32_t *other_word, uint32_t third_value);

#endif
#endif
