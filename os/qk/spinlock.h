/* The kernel runs with interrupts off and never sleeps, so this is the only lock that it needs. */
#ifndef QK_SPINLOCK_H
#define QK_SPINLOCK_H

#include "os/qk/x86.h"

struct spinlock {
    int held;
};

static inline void lock(struct spinlock *spinlock)
{
    while (__builtin_expect(__atomic_exchange_n(&spinlock->held, 1, __ATOMIC_ACQUIRE), 0))
        while (__atomic_load_n(&spinlock->held, __ATOMIC_RELAXED))
            relax();
}

static inline void unlock(struct spinlock *spinlock)
{
    __atomic_store_n(&spinlock->held, 0, __ATOMIC_RELEASE);
}

#endif
