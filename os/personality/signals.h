/*
 * Signals. A handler is only ever entered from an upcall, during which the QK sends no other, so
 * delivery races with nothing. A signal that comes during a system call waits for the call's end,
 * cutting short its sleep if it is in one; but a signal that kills does so at once.
 */
#ifndef PERSONALITY_SIGNALS_H
#define PERSONALITY_SIGNALS_H

#include "os/personality/personality.h"

#define NO_DEADLINE        UINT64_MAX
#define SIGNAL_FRAME_BYTES 4608 /* the most stack that entering a handler takes */

/* Linux's own layout, which is not the C library's. */
struct signal_action {
    void (*handler)(int);
    uint64_t flags;
    void (*restorer)(void);
    uint64_t mask;
};

/* signals.c */
void raise_signal(int number, int code); /* an si_code */
bool sleep_until(uint64_t deadline_ns);  /* false if a signal cut it short */
void set_blocked(uint64_t signals);
_Noreturn void handle_upcall(void);

/* Goes back to the program with the registers in the thread's `call`, by way of any signals due. */
_Noreturn void leave_by_upcall(void);

long sys_rt_sigaction(int number, const struct signal_action *action, struct signal_action *old,
                      size_t set_bytes);
long sys_rt_sigprocmask(int how, const uint64_t *set, uint64_t *old, size_t set_bytes);
long sys_rt_sigpending(uint64_t *set, size_t set_bytes);
long sys_rt_sigsuspend(const uint64_t *set, size_t set_bytes);
long sys_pause(void);
long sys_kill(int pid, int number);
long sys_tkill(int tid, int number);
long sys_tgkill(int pid, int tid, int number);

/* signal_frame.c. Points the registers at a handler; returns false if its stack has no room. */
bool push_signal_frame(struct qk_registers *registers, const struct signal_action *action,
                       const siginfo_t *information, uint64_t blocked_after);
long sys_rt_sigreturn(void);
long sys_sigaltstack(const stack_t *stack, stack_t *old);

/* Ends the rank as that signal's default action does. */
_Noreturn void die_of(int number);

#endif
