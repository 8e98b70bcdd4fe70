/* Linux's calls about signals. */
#include "os/personality/identity.h"
#include "os/personality/memory.h"
#include "os/personality/signals.h"
#include "os/personality/timing.h"

long sys_rt_sigaction(int number, const struct signal_action *action, struct signal_action *old,
                      size_t set_bytes)
{
    if (number < 1 || number > MAX_SIGNAL || set_bytes != sizeof action->mask ||
        (action && (signal_bit(number) & UNSTOPPABLE)))
        return -EINVAL;
    if (action && !can_read(action, sizeof *action))
        return -EFAULT;
    struct signal_action before = signal_actions[number];

    if (action)
        signal_actions[number] = *action;
    if (action && is_ignored(number))
        forget_signal(number);
    return old ? copy_out(old, &before, sizeof before) : 0;
}

static long check_set(const uint64_t *set, size_t set_bytes)
{
    if (set_bytes != sizeof *set)
        return -EINVAL;
    return can_read(set, sizeof *set) ? 0 : -EFAULT;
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
    uint64_t held_back = pending_signals() & this_thread()->blocked;

    return set_bytes == sizeof *set ? copy_out(set, &held_back, sizeof *set) : -EINVAL;
}

long sys_pause(void)
{
    return sleep_unless(NULL, NO_DEADLINE);
}

/* The old mask comes back when the handler returns. */
long sys_rt_sigsuspend(const uint64_t *set, size_t set_bytes)
{
    struct thread *thread = this_thread();
    long result = check_set(set, set_bytes);

    if (result < 0)
        return result;
    thread->blocked_before_suspend = thread->blocked;
    thread->is_suspended = true;
    set_blocked(*set);
    return sys_pause();
}

static bool has_awaited_signal(void)
{
    return pending_signals() & this_thread()->awaited;
}

long sys_rt_sigtimedwait(const uint64_t *set, siginfo_t *information, const struct timespec *time,
                         size_t set_bytes)
{
    struct thread *thread = this_thread();
    uint64_t deadline = NO_DEADLINE;
    long result = check_set(set, set_bytes);

    if (result == 0 && time)
        result = deadline_of(CLOCK_MONOTONIC, false, time, &deadline);
    if (result < 0)
        return result;
    __atomic_store_n(&thread->awaited, *set & ~UNSTOPPABLE, __ATOMIC_SEQ_CST);
    result = sleep_unless(has_awaited_signal, deadline);
    int number = __builtin_ffsll((long long)(pending_signals() & thread->awaited));
    siginfo_t taken = result == 0 ? take_signal(number) : (siginfo_t){0};

    __atomic_store_n(&thread->awaited, 0, __ATOMIC_SEQ_CST);
    route_signals(); /* even a wait that failed may just have been chosen for one */
    if (result < 0)
        return result == -ETIMEDOUT ? -EAGAIN : result;
    return information && copy_out(information, &taken, sizeof taken) < 0 ? -EFAULT : number;
}

static long check_signal(int number)
{
    if (number < 0 || number > MAX_SIGNAL)
        return -EINVAL;
    return number == SIGSTOP ? -ENOSYS : 0;
}

/* A rank can signal only itself. */
long sys_kill(int pid, int number)
{
    long result = pid == 0 || pid == sys_getpid() ? check_signal(number) : -ESRCH;

    if (result == 0 && number)
        signal_rank(number);
    return result;
}

/* glibc ends an asynchronous read or write with this, even when it has no signal to send. */
long sys_rt_sigqueueinfo(int pid, int number, const siginfo_t *information)
{
    if (!can_read(information, sizeof *information))
        return -EFAULT;
    long result = pid == sys_getpid() ? check_signal(number) : -ESRCH;

    if (result == 0 && number)
        signal_rank_with(number, information->si_code, information->si_value);
    return result;
}

long sys_tkill(int id, int number)
{
    if (id <= 0)
        return -EINVAL;
    struct thread *thread = thread_with_id(id);
    long result = thread ? check_signal(number) : -ESRCH;

    if (result == 0 && number)
        signal_thread(thread, number);
    return result;
}

long sys_tgkill(int pid, int id, int number)
{
    if (pid <= 0)
        return -EINVAL;
    return pid == sys_getpid() ? sys_tkill(id, number) : -ESRCH;
}
