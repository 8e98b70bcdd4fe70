/* Which of its rank's cores each thread runs on. A thread stays put unless its mask forbids that.
 */
#include "os/personality/memory.h"

_Static_assert(QK_MAX_CORES <= 32, "a set of cores is one uint32_t");

uint32_t rank_cores(void)
{
    return (uint32_t)((1ULL << RANK_START->core_count) - 1) << RANK_START->core;
}

/* The lowest of those that have the fewest threads, asleep or not. */
uint32_t least_busy_core(uint32_t allowed)
{
    uint32_t counts[QK_MAX_CORES] = {0};
    uint32_t best = __builtin_ctz(allowed);

    FOR_EACH_THREAD (thread)
        counts[thread->core]++;
    for (uint32_t core = best; core < QK_MAX_CORES; core++)
        if ((allowed >> core & 1) && counts[core] < counts[best])
            best = core;
    return best;
}

/* Only a thread itself can move, which it does in an upcall. */
void move_if_asked(void)
{
    struct thread *thread = this_thread();
    uint32_t core = __atomic_load_n(&thread->core, __ATOMIC_RELAXED);

    if (core != thread->running_on && qk_call(QK_MOVE, core, 0, 0, 0) == 0)
        thread->running_on = core;
}

long sys_getcpu(unsigned *core, unsigned *memory_node)
{
    const unsigned only_node = 0;

    if (core && copy_out(core, &this_thread()->running_on, sizeof *core) < 0)
        return -EFAULT;
    return memory_node ? copy_out(memory_node, &only_node, sizeof only_node) : 0;
}

long sys_sched_getaffinity(int id, size_t bytes, uint64_t *mask)
{
    const struct thread *thread = thread_with_id(id);
    uint64_t allowed = thread ? thread->allowed_cores : 0;

    if (!thread)
        return -ESRCH;
    if (bytes == 0 || bytes % sizeof allowed != 0)
        return -EINVAL;
    return copy_out(mask, &allowed, sizeof allowed) < 0 ? -EFAULT : (long)sizeof allowed;
}

/* As in a Linux cpuset: the mask is cut to the rank's cores, and must have one of them. */
long sys_sched_setaffinity(int id, size_t bytes, const uint8_t *mask)
{
    struct thread *thread = thread_with_id(id);
    uint32_t allowed = 0;

    if (!thread)
        return -ESRCH;
    if (!can_read(mask, bytes))
        return -EFAULT;
    memcpy(&allowed, mask, lesser(bytes, sizeof allowed));
    allowed &= rank_cores();
    if (!allowed)
        return -EINVAL;
    thread->allowed_cores = allowed;
    if (!(allowed >> thread->core & 1)) {
        thread->core = least_busy_core(allowed);
        thread_poke(thread);
    }
    return 0;
}

long sys_sched_yield(void)
{
    give_lock();
    qk_call(QK_YIELD, 0, 0, 0, 0);
    take_lock();
    return 0;
}
