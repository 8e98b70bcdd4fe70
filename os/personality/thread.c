/* The lock, and the lives of threads. */
#include "os/personality/identity.h"
#include "os/personality/memory.h"
#include "os/personality/signals.h"

#include <asm/prctl.h>
#include <linux/futex.h>
#include <linux/prctl.h>
#include <sched.h>
#include <sys/mman.h>

#define SPINS_BEFORE_YIELD 8
#define FIRST_ID           (FUTEX_TID_MASK / 2) /* of the threads after the first */
#define NAME_BYTES         sizeof(this_thread()->name)

/* What makes a thread, and what may be added to that. Anything else would be a new process. */
#define THREAD_FLAGS (CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD)
#define OTHER_FLAGS                                                                                \
    (CLONE_SYSVSEM | CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_SETTID |                     \
     CLONE_CHILD_CLEARTID | CLONE_DETACHED)

struct thread *threads[QK_MAX_THREADS + 1];
int personality_lock; /* the entry code takes it too */
static const struct thread *keeper;

/* The holder is never asleep, so it is either running on another core or waiting for this one. */
void take_lock(void)
{
    for (int spins = 1; keeper != this_thread(); spins++) {
        if (!__atomic_exchange_n(&personality_lock, 1, __ATOMIC_ACQUIRE))
            return;
        if (spins % SPINS_BEFORE_YIELD == 0)
            qk_call(QK_YIELD, 0, 0, 0, 0);
        __builtin_ia32_pause();
    }
}

void give_lock(void)
{
    if (!keeper)
        __atomic_store_n(&personality_lock, 0, __ATOMIC_RELEASE);
}

void keep_lock_for_good(void)
{
    keeper = this_thread();
}

bool is_lock_kept(void)
{
    return keeper;
}

void thread_sleep(uint32_t seen, uint64_t deadline_ns)
{
    uint64_t now = runtime_now();

    give_lock();
    qk_call(QK_WAIT, (long)&this_thread()->wakes, seen,
            deadline_ns > now ? (long)(deadline_ns - now) : 0, 0);
    take_lock();
}

void thread_wake(struct thread *thread)
{
    __atomic_add_fetch(&thread->wakes, 1, __ATOMIC_SEQ_CST);
    qk_call(QK_WAKE, thread->number, false, 0, 0);
}

void thread_poke(struct thread *thread)
{
    __atomic_store_n(&thread->attention, true, __ATOMIC_SEQ_CST);
    __atomic_add_fetch(&thread->wakes, 1, __ATOMIC_SEQ_CST);
    if (thread != this_thread())
        qk_call(QK_WAKE, thread->number, true, 0, 0);
}

struct thread *thread_with_id(int id)
{
    if (id == 0)
        return this_thread();
    FOR_EACH_THREAD (thread)
        if (thread->id == id)
            return thread;
    return NULL;
}

/* What stays the same however many threads use the record. */
static void lay_out(struct thread *thread, uint32_t number)
{
    thread->self = thread;
    thread->call_stack_top = thread->call_stack + sizeof thread->call_stack;
    thread->upcall_stack_top = thread->upcall_stack + sizeof thread->upcall_stack;
    thread->number = number;
    __atomic_store_n(&threads[number], thread, __ATOMIC_RELEASE);
}

static void introduce_to_the_qk(struct thread *thread)
{
    qk_call(QK_SET_SEGMENTS, (long)thread->fs_base, (long)thread, 0, 0);
    qk_call(QK_SET_UPCALL, (long)&thread->upcall, 0, 0, 0);
}

/* The first thread has the lock from here until the program starts. */
void threads_start(void)
{
    static struct thread first;
    const char *name = program_path() + strlen(program_path());

    while (name[-1] != '/')
        name--;
    memcpy(first.name, name, lesser(strlen(name), NAME_BYTES - 1));
    lay_out(&first, 0);
    first.id = (int)sys_getpid();
    first.allowed_cores = rank_cores();
    first.core = first.running_on = RANK_START->core;
    first.signal_stack.ss_flags = SS_DISABLE;
    personality_lock = 1;
    introduce_to_the_qk(&first);
}

/* A later thread comes here from entry.S. Its maker has the lock until its record is complete. */
_Noreturn void thread_main(void)
{
    take_lock();
    introduce_to_the_qk(this_thread());
    give_lock();
    leave_by_upcall();
}

/* That of a thread that has ended, or else a new one. NULL if there is no room. */
static struct thread *spare_record(void)
{
    const uint64_t bytes = round_up(sizeof(struct thread), PAGE_BYTES);
    uint32_t number = 0;

    for (; threads[number]; number++)
        if (!threads[number]->id)
            return threads[number];
    uint64_t address = number < QK_MAX_THREADS ? pages_find_free(bytes) : 0;

    if (address && pages_map(address, bytes, PROT_READ | PROT_WRITE) == 0)
        lay_out((struct thread *)address, number);
    return threads[number];
}

/* A thread that has ended may still be on its record's stack, but it needs no lock to leave. */
static struct thread *spawn(uint32_t core)
{
    struct thread *thread = spare_record();

    while (thread && qk_call(QK_SPAWN, thread->number, core, (long)thread, 0) == -EBUSY) {
        qk_call(QK_YIELD, 0, 0, 0, 0);
        __builtin_ia32_pause();
    }
    return thread;
}

static int new_id(void)
{
    static int last = FIRST_ID;

    do
        last = last == FUTEX_TID_MASK ? FIRST_ID : last + 1;
    while (last == sys_getpid() || thread_with_id(last));
    return last;
}

static void inherit(struct thread *child, const struct thread *parent)
{
    child->call = parent->call;
    child->call.rax = 0;
    child->clears_id = NULL;
    child->fs_base = parent->fs_base;
    child->allowed_cores = parent->allowed_cores;
    child->pending = child->awaited = child->restarts = 0;
    child->claimed.si_signo = 0;
    child->blocked = parent->blocked;
    child->is_suspended = false;
    child->signal_stack = (stack_t){.ss_flags = SS_DISABLE};
    memcpy(child->name, parent->name, NAME_BYTES);
}

/* The entry code has saved all of the caller's registers. */
long sys_clone(uint64_t flags, uint64_t stack, int *parent_id, int *child_id, uint64_t tls)
{
    const struct thread *parent = this_thread();

    if ((flags & ~OTHER_FLAGS) != THREAD_FLAGS)
        return -ENOSYS;
    if (tls >= RANK_START->memory_bytes && (flags & CLONE_SETTLS))
        return -EPERM;
    uint32_t core = least_busy_core(parent->allowed_cores);
    struct thread *child = spawn(core);

    if (!child)
        return -EAGAIN;
    inherit(child, parent);
    child->core = child->running_on = core;
    child->id = new_id();
    if (stack)
        child->call.rsp = stack;
    if (flags & CLONE_SETTLS)
        child->fs_base = tls;
    if (flags & CLONE_CHILD_CLEARTID)
        child->clears_id = child_id;
    if (flags & CLONE_CHILD_SETTID)
        copy_out(child_id, &child->id, sizeof child->id);
    if (flags & CLONE_PARENT_SETTID)
        copy_out(parent_id, &child->id, sizeof child->id);
    return child->id;
}

long sys_exit_group(int status)
{
    runtime_exit((uint8_t)status, 0, 0);
}

long sys_exit(int status)
{
    struct thread *thread = this_thread();
    bool is_last = true;

    thread->id = 0;
    FOR_EACH_THREAD (other)
        is_last = false;
    if (is_last)
        sys_exit_group(status);
    if (thread->clears_id && copy_out(thread->clears_id, &thread->id, sizeof thread->id) == 0)
        futex_wake((const uint32_t *)thread->clears_id, 1, FUTEX_BITSET_MATCH_ANY);
    route_signals();
    give_lock();
    for (;;)
        qk_call(QK_RETIRE, 0, 0, 0, 0);
}

long sys_gettid(void)
{
    return this_thread()->id;
}

long sys_set_tid_address(int *word)
{
    this_thread()->clears_id = word;
    return sys_gettid();
}

long sys_arch_prctl(int request, uint64_t address)
{
    struct thread *thread = this_thread();

    if (request == ARCH_GET_FS)
        return copy_out((void *)address, &thread->fs_base, sizeof thread->fs_base);
    if (request != ARCH_SET_FS)
        return -EINVAL;
    long result = qk_call(QK_SET_SEGMENTS, (long)address, (long)thread, 0, 0);
    if (result == 0)
        thread->fs_base = address;
    return result;
}

long sys_prctl(int request, char *name)
{
    char *own = this_thread()->name;

    if (request == PR_GET_NAME)
        return copy_out(name, own, NAME_BYTES);
    if (request != PR_SET_NAME)
        return -EINVAL;
    long length = string_length(name, NAME_BYTES - 1);

    if (length == -EFAULT)
        return length;
    memset(own, 0, NAME_BYTES);
    memcpy(own, name, length < 0 ? NAME_BYTES - 1 : (size_t)length);
    return 0;
}
