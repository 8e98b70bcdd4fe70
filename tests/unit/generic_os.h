/* What generic mode needs of a kernel, for the rig: one thread, and addresses that are pointers. */
#ifndef TESTS_GENERIC_OS_H
#define TESTS_GENERIC_OS_H

#include <assert.h>
#include <stdbool.h>

typedef bool generic_lock_t;

#define generic_lock_init(lock)  (*(lock) = false)
#define generic_lock(lock)       (assert(!*(lock)), *(lock) = true)
#define generic_unlock(lock)     (assert(*(lock)), *(lock) = false)
#define generic_memory(physical) ((void *)(physical))

void generic_relax(void);

#endif
