/* Futexes. A rank has few threads, so all its waiters are in one list, the longest waiting first.
 */
#include "os/personality/memory.h"
#include "os/personality/pool.h"
#include "os/personality/signals.h"
#include "os/personality/timing.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#define POOL_LOOK_NS 5000

static struct thread *waiters;

/* The link that points to a waiter, or with NULL the one that ends the list. */
static struct thread **link_to(const struct thread *thread)
{
    struct thread **link = &waiters;

    while (*link != thread)
        link = &(*link)->next_waiter;
    return link;
}

static void stop_waiting(struct thread *thread)
{
    *link_to(thread) = thread->next_waiter;
    thread->futex = NULL;
}

static bool is_woken(void)
{
    return !this_thread()->futex;
}

/* No other rank can wake this one's threads, so they look at the word now and then. */
static long wait_in_pool(const uint32_t *word, uint32_t value, uint64_t deadline)
{
    while (__atomic_load_n(word, __ATOMIC_SEQ_CST) == value) {
        if (runtime_now() >= deadline)
            return -ETIMEDOUT;
        if (!sleep_until(lesser(runtime_now() + POOL_LOOK_NS, deadline)))
            return deadline == NO_DEADLINE ? restart(SYS_futex) : -EINTR;
    }
    return 0;
}

static long wait(const uint32_t *word, uint32_t value, uint32_t bits, uint64_t deadline)
{
    struct thread *thread = this_thread();

    if (!can_read(word, sizeof *word))
        return -EFAULT;
    if (__atomic_load_n(word, __ATOMIC_SEQ_CST) != value)
        return -EAGAIN;
    if (is_in_pool((uint64_t)word, sizeof *word))
        return wait_in_pool(word, value, deadline);
    thread->futex = word;
    thread->futex_bits = bits;
    thread->next_waiter = NULL;
    *link_to(NULL) = thread;
    long result = sleep_unless(is_woken, deadline);

    if (result < 0)
        stop_waiting(thread);
    return result == -EINTR && deadline == NO_DEADLINE ? restart(SYS_futex) : result;
}

long futex_wake(const uint32_t *word, int count, uint32_t bits)
{
    long woken = 0;

    for (struct thread *thread = waiters, *next; thread && woken < count; thread = next) {
        next = thread->next_waiter;
        if (thread->futex == word && (thread->futex_bits & bits)) {
            stop_waiting(thread);
            thread_wake(thread);
            woken++;
        }
    }
    return woken;
}

static long requeue(const uint32_t *word, int to_wake, int to_move, const uint32_t *other_word)
{
    long woken = futex_wake(word, to_wake, FUTEX_BITSET_MATCH_ANY), moved = 0;

    for (struct thread *thread = waiters; thread && moved < to_move; thread = thread->next_waiter) {
        if (thread->futex == word) {
            thread->futex = other_word;
            moved++;
        }
    }
    return woken + moved;
}

static long timed_wait(const uint32_t *word, int operation, uint32_t value,
                       const struct timespec *time, uint32_t bits)
{
    clockid_t clock = operation & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;
    bool is_absolute = (operation & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET;
    uint64_t deadline = NO_DEADLINE;
    long result = time ? deadline_of(clock, is_absolute, time, &deadline) : 0;

    return result < 0 ? result : wait(word, value, bits, deadline);
}

/* For a requeue, the place of the time holds a count. As on Linux, a wake of none wakes one. */
long sys_futex(uint32_t *word, int operation, uint32_t value, const struct timespec *time,
               uint32_t *other_word, uint32_t third_value)
{
    int command = operation & FUTEX_CMD_MASK;
    bool has_bits = command == FUTEX_WAIT_BITSET || command == FUTEX_WAKE_BITSET;
    uint32_t bits = has_bits ? third_value : FUTEX_BITSET_MATCH_ANY;

    if ((operation & FUTEX_CLOCK_REALTIME) && command != FUTEX_WAIT_BITSET)
        return -ENOSYS;
    if ((uint64_t)word % sizeof *word != 0 || !bits)
        return -EINVAL;
    if (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET)
        return timed_wait(word, operation, value, time, bits);
    if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET)
        return futex_wake(word, (int)value > 0 ? (int)value : 1, bits);
    if (command != FUTEX_REQUEUE && command != FUTEX_CMP_REQUEUE)
        return -ENOSYS;
    if ((int)value < 0 || (int)(long)time < 0 || (uint64_t)other_word % sizeof *word != 0)
        return -EINVAL;
    if (!can_read(word, sizeof *word) || !can_read(other_word, sizeof *other_word))
        return -EFAULT;
    if (command == FUTEX_CMP_REQUEUE && *word != third_value)
        return -EAGAIN;
    return requeue(word, (int)value, (int)(long)time, other_word);
}
