/* Which signals are pending, blocked and handled, and what becomes of each. */
#include "os/personality/signals.h"
#include "os/personality/identity.h"
#include "os/personality/memory.h"

#define SYSCALL_BYTES 2

extern const char runtime_text_end[], call_exit_start[], call_exit_end[];

struct signal_action signal_actions[MAX_SIGNAL + 1];
static uint64_t pending;   /* for any thread. An upcall may add to it at any moment */
static uint64_t from_self; /* those of them that the rank sent itself */

/* What rt_sigqueueinfo gave with a pending signal. The code is SI_USER, 0, for any other. */
static struct {
    int code;
    union sigval value;
} given[MAX_SIGNAL + 1];

/* A handler may report a fault and then raise its signal again; yod should still hear where. */
static struct {
    int number;
    uint64_t address, pc;
} last_fault;

static _Noreturn void end_rank(int number, uint32_t flags)
{
    if (number == last_fault.number)
        runtime_exit(RANK_FAULTED | flags | number, last_fault.address, last_fault.pc);
    runtime_exit(RANK_SIGNALLED | flags | number, 0, 0);
}

void die_of(int number)
{
    end_rank(number, 0);
}

/* The caller has the lock, and the registers are the program's. */
static _Noreturn void die_at(int number, const struct qk_registers *registers)
{
    if (!wants_core_file(number))
        die_of(number);
    long result = leave_core_file(number, registers);

    end_rank(number, result == 0 ? RANK_DUMPED : (uint32_t)-result << RANK_CORE_ERROR_SHIFT);
}

/* A rank cannot be stopped, so the signals that would stop it are ignored too. */
bool is_ignored(int number)
{
    uint64_t by_default = signal_bit(SIGCHLD) | signal_bit(SIGCONT) | signal_bit(SIGURG) |
                          signal_bit(SIGWINCH) | signal_bit(SIGSTOP) | signal_bit(SIGTSTP) |
                          signal_bit(SIGTTIN) | signal_bit(SIGTTOU);

    return signal_actions[number].handler == SIG_IGN ||
           (signal_actions[number].handler == SIG_DFL && (by_default & signal_bit(number)));
}

/* A core file needs the program's registers, and so waits for a call's end as a handler does. */
static void die_if_fatal(int number, const struct thread *thread)
{
    if (signal_actions[number].handler == SIG_DFL && !is_ignored(number) &&
        !(thread->blocked & signal_bit(number)) && !wants_core_file(number))
        die_of(number);
}

static int first_of(uint64_t signals)
{
    return __builtin_ffsll((long long)signals);
}

uint64_t pending_signals(void)
{
    return this_thread()->pending | __atomic_load_n(&pending, __ATOMIC_RELAXED);
}

void forget_signal(int number)
{
    __atomic_and_fetch(&pending, ~signal_bit(number), __ATOMIC_RELAXED);
    from_self &= ~signal_bit(number);
    given[number].code = SI_USER;
    FOR_EACH_THREAD (thread)
        thread->pending &= ~signal_bit(number);
}

siginfo_t take_signal(int number)
{
    struct thread *thread = this_thread();
    siginfo_t information = {.si_signo = number, .si_code = SI_USER};
    uint64_t bit = signal_bit(number);

    if (thread->claimed.si_signo == number) {
        information = thread->claimed;
        thread->claimed.si_signo = 0;
        return information;
    }
    information.si_uid = JOB->uid;
    information.si_pid = (thread->pending | from_self) & bit ? (int)sys_getpid() : 0;
    if (thread->pending & bit) {
        thread->pending &= ~bit;
        information.si_code = number == SIGPIPE ? SI_USER : SI_TKILL;
    } else {
        __atomic_and_fetch(&pending, ~bit, __ATOMIC_RELAXED);
        from_self &= ~bit;
        if (given[number].code != SI_USER) {
            information.si_code = given[number].code;
            information.si_value = given[number].value;
            given[number].code = SI_USER;
        }
    }
    return information;
}

/* Drops the unblocked signals that are ignored. Returns the first of the others, or 0. */
static int next_due(void)
{
    const struct thread *thread = this_thread();

    for (;;) {
        int number = thread->claimed.si_signo ?: first_of(pending_signals() & ~thread->blocked);

        if (!number || !is_ignored(number))
            return number;
        take_signal(number);
    }
}

void route_signals(void)
{
    uint64_t homeless = __atomic_load_n(&pending, __ATOMIC_SEQ_CST);

    FOR_EACH_THREAD (thread) {
        uint64_t refused = __atomic_load_n(&thread->blocked, __ATOMIC_SEQ_CST) & ~thread->awaited;

        if (homeless & ~refused)
            thread_poke(thread);
        homeless &= refused;
    }
}

void signal_rank(int number)
{
    FOR_EACH_THREAD (thread)
        die_if_fatal(number, thread);
    from_self |= signal_bit(number);
    __atomic_or_fetch(&pending, signal_bit(number), __ATOMIC_SEQ_CST);
    if (signal_actions[number].handler == SIG_DFL)
        thread_poke(this_thread()); /* so that the sender does not run on */
    route_signals();
}

void signal_rank_with(int number, int code, union sigval value)
{
    if (!(from_self & signal_bit(number))) {
        given[number].code = code;
        given[number].value = value;
    }
    signal_rank(number);
}

void signal_thread(struct thread *thread, int number)
{
    die_if_fatal(number, thread);
    thread->pending |= signal_bit(number);
    thread_poke(thread);
}

void set_blocked(uint64_t signals)
{
    struct thread *thread = this_thread();

    __atomic_store_n(&thread->blocked, signals & ~UNSTOPPABLE, __ATOMIC_SEQ_CST);
    if (thread->pending & ~thread->blocked)
        thread_poke(thread);
    if (__atomic_load_n(&pending, __ATOMIC_SEQ_CST))
        route_signals();
}

long sleep_unless(bool (*is_done)(void), uint64_t deadline_ns)
{
    struct thread *thread = this_thread();

    for (;;) {
        uint32_t seen = __atomic_load_n(&thread->wakes, __ATOMIC_SEQ_CST);

        if (is_done && is_done())
            return 0;
        int number = next_due();

        if (number) { /* were another thread to take it, this call would have failed for nothing */
            thread->claimed = take_signal(number);
            thread->attention = true;
            return -EINTR;
        }
        if (runtime_now() >= deadline_ns)
            return -ETIMEDOUT;
        thread_sleep(seen, deadline_ns);
    }
}

bool sleep_until(uint64_t deadline_ns)
{
    return sleep_unless(NULL, deadline_ns) != -EINTR;
}

long restart(uint32_t call)
{
    this_thread()->restarts = call + 1;
    return -EINTR;
}

static void enter_handler(struct qk_registers *registers, const siginfo_t *information)
{
    struct thread *thread = this_thread();
    int number = information->si_signo;
    struct signal_action *action = &signal_actions[number];
    uint64_t blocked_after =
        thread->is_suspended ? thread->blocked_before_suspend : thread->blocked;

    thread->is_suspended = false;
    if (!push_signal_frame(registers, action, information, blocked_after))
        die_at(SIGSEGV, registers);
    set_blocked(thread->blocked | action->mask |
                (action->flags & SA_NODEFER ? 0 : signal_bit(number)));
    if (action->flags & SA_RESETHAND)
        action->handler = SIG_DFL;
}

static bool is_within(uint64_t address, const void *start, const void *end)
{
    return address >= (uint64_t)start && address < (uint64_t)end;
}

static int note_fault(const struct qk_upcall *upcall)
{
    int number = signal_of_exception(upcall->registers.vector);

    last_fault.number = number;
    last_fault.address = number == SIGSEGV ? upcall->fault_address : upcall->registers.rip;
    last_fault.pc = upcall->registers.rip;
    return number;
}

static void handle_fault(struct qk_upcall *upcall)
{
    int number = note_fault(upcall);
    siginfo_t information = {.si_signo = number, .si_code = fault_code(upcall)};
    const struct signal_action *action = &signal_actions[number];

    if (action->handler == SIG_DFL || action->handler == SIG_IGN ||
        (this_thread()->blocked & signal_bit(number)))
        die_at(number, &upcall->registers);
    information.si_addr = (void *)last_fault.address;
    enter_handler(&upcall->registers, &information);
}

/* An interrupted call is made again, unless a handler that does not want that comes first. */
static void deliver(struct qk_registers *registers)
{
    struct thread *thread = this_thread();
    int number = next_due();

    if (thread->restarts && (!number || (signal_actions[number].flags & SA_RESTART))) {
        registers->rax = thread->restarts - 1;
        registers->rip -= SYSCALL_BYTES;
    }
    thread->restarts = 0;
    for (; number; number = next_due()) {
        siginfo_t information = take_signal(number);

        if (signal_actions[number].handler == SIG_DFL)
            die_at(number, registers);
        enter_handler(registers, &information);
    }
    if (thread->is_suspended) /* the signal that woke it has since been ignored */
        set_blocked(thread->blocked_before_suspend);
    thread->is_suspended = false;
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

/* The thread may have the lock, so this changes nothing. A signal that kills does so at once. */
static _Noreturn void interrupt_personality(struct qk_upcall *upcall)
{
    if (upcall->registers.vector < EXCEPTIONS)
        die_of(note_fault(upcall));
    for (uint64_t signals = pending_signals(); signals; signals &= signals - 1)
        die_if_fatal(first_of(signals), this_thread());
    resume(&upcall->registers, false);
}

/* In the last steps of a call, the registers that C preserves are still the program's own. */
static void finish_call(struct qk_registers *registers)
{
    struct qk_registers kept = *registers;

    *registers = this_thread()->call;
    registers->vector = kept.vector;
    registers->rbx = kept.rbx;
    registers->rbp = kept.rbp;
    registers->r12 = kept.r12;
    registers->r13 = kept.r13;
    registers->r14 = kept.r14;
    registers->r15 = kept.r15;
}

void handle_upcall(void)
{
    struct thread *thread = this_thread();
    struct qk_upcall *upcall = &thread->upcall;
    bool is_fault = upcall->registers.vector < EXCEPTIONS;

    move_if_asked();
    if (upcall->posted) {
        __atomic_or_fetch(&pending, upcall->posted, __ATOMIC_SEQ_CST);
        route_signals();
    }
    if (!is_fault && is_within(upcall->registers.rip, call_exit_start, call_exit_end))
        finish_call(&upcall->registers);
    else if (is_within(upcall->registers.rip, (const void *)QK_RUNTIME_IMAGE, runtime_text_end))
        interrupt_personality(upcall);

    take_lock();
    thread->attention = false;
    if (is_fault)
        handle_fault(upcall);
    deliver(&upcall->registers);
    give_lock();
    resume(&upcall->registers, false);
}
