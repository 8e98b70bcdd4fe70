/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* A process's pinned memory. A buffer that is used again is found here, and not pinned again. */
#ifndef PORTALS_LINUX_PINS_H
#define PORTALS_LINUX_PINS_H

#include "portals/core/core.h"

#include <linux/llist.h>
#include <linux/mmu_notifier.h>
#include <linux/rbtree.h>
#include <linux/workqueue.h>

struct pin_cache {
    struct mmu_notifier notifier;
    spinlock_t lock; /* for the next five; never taken by an interrupt */
    struct rb_root_cached tree;
    struct list_head recent; /* the same pins, the last used first */
    unsigned long pages;     /* in all of them */
    unsigned long changes;   /* how many changes to the address space have begun */
    unsigned changing;       /* and how many of them have not ended */
    struct llist_head dead;  /* pins whose last hold went where nothing may sleep */
    struct work_struct burial, retirement;
};

/* Serves the current process. Returns the cache, or an ERR_PTR. */
struct pin_cache *pin_cache_open(void);

/* Unpins everything and gives the cache up. Every hold must have been released. */
void pin_cache_close(struct pin_cache *cache);

/*
 * These describe and hold the current process's memory, or leave `region` zero if it is bad. A
 * buffer is for the NIC, and is writable if it can be. A window is for the kernel to write to.
 */
void pin_buffer(struct pin_cache *cache, uint64_t start, uint64_t length,
                struct ptl_region *region);
void pin_window(struct pin_cache *cache, uint64_t start, uint64_t length,
                struct ptl_region *region);

/* Gives up a region's hold, in any context. */
void pin_release(void *hold);

#endif
