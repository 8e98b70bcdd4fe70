/* What generic mode needs of the QK; see portals/generic/generic.h. */
#ifndef QK_GENERIC_OS_H
#define QK_GENERIC_OS_H

#include "os/qk/memory.h"
#include "os/qk/spinlock.h"

typedef struct spinlock generic_lock_t;

#define generic_lock_init(spinlock) unlock(spinlock)
#define generic_lock(spinlock)      lock(spinlock)
#define generic_unlock(spinlock)    unlock(spinlock)
#define generic_memory(physical)    memory_at(physical)
#define generic_relax()             relax()

#endif
