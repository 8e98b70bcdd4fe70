/* Which signals are pending, blocked and handled, and what becomes of each. */
#include "os/personality/signals.h"
#include "os/personality/identity.h"
#include "os/personality/memory.h"

#define UNSTOPPABLE (signal_bit(SIGKILL) | signal_bit(SIGSTOP))

extern const char runtime_text_end[], call_exit_start[], call_exit_end[];

static struct signal_action actions[MAX_SIGNAL + 1];
static uint64_t pending; /* an upcall may add to it at any moment */

/* How the rank sent itself each pending signal. For one from yod, both are zero. */
static struct origin {
    int code, pid;
} origins[MAX_SIGNAL + 1];

/* A handler may report a fault and then raise its signal again; yod should still hear where. */
static struct {
    int number;
    uint64_t address, pc;
} last_fault;

void die_of(int number)
{
    if (number == last_fault.number)
        runtime_exit(RANK_FAULTED | number, last_fault.address, last_fault.pc);
    runtime_exit(RANK_SIGNALLED | number, 0, 0);
}

/* A rank cannot be stopped, so the signals that would stop it are ignored too. */
static bool is_ignored(int number)
{
    uint64_t by_default = signal_bit(SIGCHLD) | signal_bit(SIGCONT) | signal_bit(SIGURG) |
                          signal_bit(SIGWINCH) | signal_bit(SIGSTOP) | signal_bit(SIGTSTP) |
                          signal_bit(SIGTTIN) | signal_bit(SIGTTOU);

    return actions[number].handler == SIG_IGN ||
           (actions[number].handler == SIG_DFL && (by_default & signal_bit(number)));
}

static void forget(int number)
{
    origins[number] = (struct origin){0};
    __atomic_and_fetch(&pending, ~signal_bit(number), __ATOMIC_RELAXED);
}

/* Acts on the unblocked signals that have no handler. Returns the first that has one, or 0. */
static int next_to_handle(void)
{
    uint64_t due = __atomic_load_n(&pending, __ATOMIC_RELAXED) & ~this_thread()->blocked;
    int first = 0;

    for (; due; due &= due - 1) {
        int number = __builtin_ctzll(due) + 1;

        if (is_ignored(number))
            forget(number);
        else if (actions[number].handler == SIG_DFL)
            die_of(number);
        else if (!first)
            first = number;
    }
    return first;
}

static void add_pending(uint64_t signals)
{
    __atomic_or_fetch(&pending, signals, __ATOMIC_RELAXED);
    __atomic_add_fetch(&this_thread()->attention, 1, __ATOMIC_SEQ_CST);
}

void raise_signal(int number, int code)
{
    origins[number] = (struct origin){code, (int)sys_getpid()};
    add_pending(signal_bit(number));
}

void set_blocked(uint64_t signals)
{
    this_thread()->blocked = signals & ~UNSTOPPABLE;
    if (__atomic_load_n(&pending, __ATOMIC_RELAXED))
        add_pending(0);
}

bool sleep_until(uint64_t deadline_ns)
{
    const uint32_t *attention = &this_thread()->attention;

    for (;;) {
        uint32_t seen = __atomic_load_n(attention, __ATOMIC_SEQ_CST);
        uint64_t now = runtime_now();

        if (next_to_handle())
            return false;
        if (now >= deadline_ns)
            return true;
        qk_call(QK_WAIT, (long)attention, seen, (long)(deadline_ns - now), 0);
    }
}

static void enter_handler(struct qk_registers *registers, const siginfo_t *information)
{
    struct thread *thread = this_thread();
    int number = information->si_signo;
    struct signal_action *action = &actions[number];
    uint64_t blocked_after =
        thread->is_suspended ? thread->blocked_before_suspend : thread->blocked;

    thread->is_suspended = false;
    if (!push_signal_frame(registers, action, information, blocked_after))
        die_of(SIGSEGV);
    thread->blocked |= action->mask | (action->flags & SA_NODEFER ? 0 : signal_bit(number));
    thread->blocked &= ~UNSTOPPABLE;
    if (action->flags & SA_RESETHAND)
        action->handler = SIG_DFL;
}

static bool is_within(uint64_t address, const void *start, const void *end)
{
    return address >= (uint64_t)start && address < (uint64_t)end;
}

static bool is_in_personality(uint64_t address)
{
    return is_within(address, (const void *)QK_RUNTIME_IMAGE, runtime_text_end);
}

static int fault_code(const struct qk_upcall *upcall)
{
    switch (upcall->registers.vector) {
    case EXCEPTION_PAGE:
        return pages_are_mapped(upcall->fault_address, 1) ? SEGV_ACCERR : SEGV_MAPERR;
    case EXCEPTION_DIVIDE:
        return FPE_INTDIV;
    case EXCEPTION_OPCODE:
        return ILL_ILLOPN;
    default:
        return SI_KERNEL;
    }
}

static void handle_fault(struct qk_upcall *upcall)
{
    struct qk_registers *registers = &upcall->registers;
    int number = signal_of_exception(registers->vector);
    siginfo_t information = {.si_signo = number, .si_code = fault_code(upcall)};

    last_fault.number = number;
    last_fault.address = number == SIGSEGV ? upcall->fault_address : registers->rip;
    last_fault.pc = registers->rip;
    if (actions[number].handler == SIG_DFL || actions[number].handler == SIG_IGN ||
        (this_thread()->blocked & signal_bit(number)) || is_in_personality(registers->rip))
        die_of(number);
    information.si_addr = (void *)last_fault.address;
    enter_handler(registers, &information);
}

static _Noreturn void resume(const struct qk_registers *registers, bool by_upcall)
{
    qk_call(QK_RESUME, (long)registers, by_upcall, 0, 0);
    die_of(SIGSEGV); /* they were not registers that a program can have */
}

void leave_by_upcall(void)
{
    resume(&this_thread()->call, true);
}

void handle_upcall(void)
{
    struct thread *thread = this_thread();
    struct qk_registers *registers = &thread->upcall.registers;

    add_pending(thread->upcall.posted);
    if (registers->vector < EXCEPTIONS) {
        handle_fault(&thread->upcall);
    } else if (is_within(registers->rip, call_exit_start, call_exit_end)) {
        *registers = thread->call;
    } else if (is_in_personality(registers->rip)) {
        next_to_handle();
        resume(registers, false);
    }
    thread->attention = 0;
    for (int number; (number = next_to_handle()) != 0;) {
        siginfo_t information = {.si_signo = number, .si_code = origins[number].code};

        information.si_pid = origins[number].pid;
        information.si_uid = JOB->uid;
        forget(number);
        enter_handler(registers, &information);
    }
    resume(registers, false);
}

long sys_rt_sigaction(int number, const struct signal_action *action, struct signal_action *old,
                      size_t set_bytes)
{
    if (number < 1 || number > MAX_SIGNAL || set_bytes != sizeof pending ||
        (action && (signal_bit(number) & UNSTOPPABLE)))
        return -EINVAL;
    if (action && !can_read(action, sizeof *action))
        return -EFAULT;
    struct signal_action before = actions[number];

    if (action)
        actions[number] = *action;
    if (action && is_ignored(number))
        forget(number);
    return old ? copy_out(old, &before, sizeof before) : 0;
}

long sys_rt_sigprocmask(int how, const uint64_t *set, uint64_t *old, size_t set_bytes)
{
    uint64_t before = this_thread()->blocked;

    if (set_bytes != sizeof *set || (set && (how < SIG_BLOCK || how > SIG_SETMASK)))
        return -EINVAL;
    if (set && !can_read(set, sizeof *set))
        return -EFAULT;
    if (set)
        set_blocked(how == SIG_SETMASK ? *set : how == SIG_BLOCK ? before | *set : before & ~*set);
    return old ? copy_out(old, &before, sizeof before) : 0;
}

long sys_rt_sigpending(uint64_t *set, size_t set_bytes)
{
    uint64_t held_back = pending & this_thread()->blocked;

    return set_bytes == sizeof *set ? copy_out(set, &held_back, sizeof *set) : -EINVAL;
}

long sys_pause(void)
{
    sleep_until(NO_DEADLINE);
    return -EINTR;
}

/* The old mask comes back when the handler returns. */
long sys_rt_sigsuspend(const uint64_t *set, size_t set_bytes)
{
    struct thread *thread = this_thread();

    if (set_bytes != sizeof *set)
        return -EINVAL;
    if (!can_read(set, sizeof *set))
        return -EFAULT;
    thread->blocked_before_suspend = thread->blocked;
    thread->is_suspended = true;
    set_blocked(*set);
    return sys_pause();
}

/* A rank can signal only itself. */
static long send(int tid, int number, int code)
{
    if (number < 0 || number > MAX_SIGNAL)
        return -EINVAL;
    if (tid != sys_getpid())
        return -ESRCH;
    if (number == SIGSTOP)
        return -ENOSYS;
    if (number)
        raise_signal(number, code);
    return 0;
}

long sys_kill(int pid, int number)
{
    return send(pid == 0 ? (int)sys_getpid() : pid, number, SI_USER);
}

long sys_tkill(int tid, int number)
{
    return send(tid, number, SI_TKILL);
}

long sys_tgkill(int pid, int tid, int number)
{
    return pid == tid ? sys_tkill(tid, number) : -ESRCH;
}
