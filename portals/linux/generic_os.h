/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What generic mode needs from Linux. */
#ifndef PORTALS_LINUX_GENERIC_OS_H
#define PORTALS_LINUX_GENERIC_OS_H

#include <linux/io.h>
#include <linux/spinlock.h>

typedef raw_spinlock_t generic_lock_t;

#define generic_lock_init(lock) raw_spin_lock_init(lock)
#define generic_lock(lock)      raw_spin_lock(lock)
#define generic_unlock(lock)    raw_spin_unlock(lock)

static inline void *generic_memory(uint64_t physical)
{
    return phys_to_virt(physical);
}

static inline void generic_relax(void)
{
    cpu_relax();
}

#endif
