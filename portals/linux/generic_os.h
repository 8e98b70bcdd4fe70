/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What generic mode needs from Linux. */
#ifndef PORTALS_LINUX_GENERIC_OS_H
#define PORTALS_LINUX_GENERIC_OS_H

#include <linux/io.h>
#include <linux/spinlock.h>

/* Interrupts are off, so these need not count against pre-emption, and can be inline. */
typedef arch_spinlock_t generic_lock_t;

#define generic_lock_init(lock) (*(lock) = (arch_spinlock_t)__ARCH_SPIN_LOCK_UNLOCKED)
#define generic_lock(lock)      arch_spin_lock(lock)
#define generic_unlock(lock)    arch_spin_unlock(lock)

static inline void *generic_memory(uint64_t physical)
{
    return phys_to_virt(physical);
}

static inline void generic_relax(void)
{
    cpu_relax();
}

#endif
