/*
 * Signals. A handler is only ever entered from an upcall, during which the QK sends no other, so
 * delivery races with nothing. A signal that comes during a system call waits for the call's end,
 * cutting short its sleep if it is in one; but a signal that kills does so at once.
 */
#ifndef PERSONALITY_SIGNALS_H
#define PERSONALITY_SIGNALS_H

#include "os/personality/personality.h"

#define UNSTOPPABLE        (signal_bit(SIGKILL) | signal_bit(SIGSTOP))
#define SIGNAL_FRAME_BYTES 4608 /* the most stack that entering a handler takes */

/* Linux's own layout, which is not the C library's. */
struct signal_action {
    void (*handler)(int);
    uint64_t flags;
    void (*restorer)(void);
    uint64_t mask;
};

/* signals.c */
extern struct signal_action signal_actions[MAX_SIGNAL + 1];

void signal_rank(int number);
void signal_rank_with(int number, int code, union sigval value);
void signal_thread(struct thread *thread, int number);
void route_signals(void); /* pokes a thread that will take each of the rank's; needs no lock */
uint64_t pending_signals(void);
siginfo_t take_signal(int number); /* one that is pending */
void forget_signal(int number);
bool is_ignored(int number);
void set_blocked(uint64_t signals);

/* Sleeps until `is_done`, which may be NULL. Returns 0, -EINTR for a signal, or -ETIMEDOUT. */
long sleep_unless(bool (*is_done)(void), uint64_t deadline_ns);
bool sleep_until(uint64_t deadline_ns); /* false if a signal cut it short */

/* What an interrupted call returns, if SA_RESTART should have it made again. */
long restart(uint32_t call);

_Noreturn void handle_upcall(void);

/* Goes back to the program with the registers in the thread's `call`, by way of any signals due.
 * The caller has given up the lock. */
_Noreturn void leave_by_upcall(void);

/* signal_calls.c */
long sys_rt_sigaction(int number, const struct signal_action *action, struct signal_action *old,
                      size_t set_bytes);
long sys_rt_sigprocmask(int how, const uint64_t *set, uint64_t *old, size_t set_bytes);
long sys_rt_sigpending(uint64_t *set, size_t set_bytes);
long sys_rt_sigsuspend(const uint64_t *set, size_t set_bytes);
long sys_rt_sigtimedwait(const uint64_t *set, siginfo_t *information, const struct timespec *time,
                         size_t set_bytes);
long sys_pause(void);
long sys_kill(int pid, int number);
long sys_tkill(int id, int number);
long sys_rt_sigqueueinfo(int pid, int number, const siginfo_t *information);
long sys_tgkill(int pid, int id, int number);

/* signal_frame.c. Points the registers at a handler; returns false if its stack has no room. */
bool push_signal_frame(struct qk_registers *registers, const struct signal_action *action,
                       const siginfo_t *information, uint64_t blocked_after);
int fault_code(const struct qk_upcall *upcall); /* its si_code */
long sys_rt_sigreturn(void);
long sys_sigaltstack(const stack_t *stack, stack_t *old);

/* core_file.c. The second returns 0, or the error that left it unwritten. */
bool wants_core_file(int number);
long leave_core_file(int number, const struct qk_registers *registers);

/* Ends the rank as that signal's default action does. */
_Noreturn void die_of(int number);

#endif
