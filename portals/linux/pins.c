// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * The pin cache. A pin is a run of whole pages, held once by each descriptor that lies in it and
 * once by the cache. An MMU notifier takes it out of the cache when any of its addresses may come
 * to mean another page; descriptors keep the pages that they were made with.
 */
#include "portals/linux/pins.h"

#include <linux/interval_tree.h>
#include <linux/io.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

/* When cached pins add up to this fraction of RAM, the least recently used go. */
#define CACHED_SHARE_OF_RAM 2

/* The NIC's page list must be contiguous, which bounds a scattered buffer at 2 GB. */
#define MAX_LISTED_PAGES (KMALLOC_MAX_SIZE / sizeof(uint64_t))

struct pin {
    struct interval_tree_node range; /* of addresses */
    struct list_head recent;
    struct llist_node dead;
    struct pin_cache *cache;
    refcount_t holds;
    bool writable;
    void *window;
    uint64_t *list; /* the pages' physical addresses, or NULL if they are contiguous */
    unsigned long count;
    struct page *pages[];
};

static void destroy(struct pin *pin)
{
    if (pin->window)
        vunmap(pin->window);
    unpin_user_pages_dirty_lock(pin->pages, pin->count, pin->writable);
    kfree(pin->list);
    kvfree(pin);
}

static void bury(struct work_struct *work)
{
    struct pin_cache *cache = container_of(work, struct pin_cache, burial);
    struct pin *pin, *next;

    llist_for_each_entry_safe(pin, next, llist_del_all(&cache->dead), dead) destroy(pin);
}

/* Unpinning can sleep. The unbound queue keeps that work away from isolated cores. */
void pin_release(void *hold)
{
    struct pin *pin = hold;
    struct pin_cache *cache = pin->cache;

    if (refcount_dec_and_test(&pin->holds) && llist_add(&pin->dead, &cache->dead))
        queue_work(system_unbound_wq, &cache->burial);
}

static void evict(struct pin_cache *cache, struct pin *pin)
{
    interval_tree_remove(&pin->range, &cache->tree);
    list_del(&pin->recent);
    cache->pages -= pin->count;
    pin_release(pin);
}

static void evict_range(struct pin_cache *cache, unsigned long first, unsigned long last)
{
    struct interval_tree_node *node;

    while ((node = interval_tree_iter_first(&cache->tree, first, last)))
        evict(cache, container_of(node, struct pin, range));
}

static int before_change(struct mmu_notifier *notifier, const struct mmu_notifier_range *range)
{
    struct pin_cache *cache = container_of(notifier, struct pin_cache, notifier);

    spin_lock(&cache->lock);
    cache->changes++;
    cache->changing++;
    if (range->start < range->end)
        evict_range(cache, range->start, range->end - 1);
    spin_unlock(&cache->lock);
    return 0;
}

static void after_change(struct mmu_notifier *notifier, const struct mmu_notifier_range *range)
{
    struct pin_cache *cache = container_of(notifier, struct pin_cache, notifier);

    spin_lock(&cache->lock);
    cache->changing--;
    spin_unlock(&cache->lock);
}

static const struct mmu_notifier_ops notifier_operations = {
    .invalidate_range_start = before_change,
    .invalidate_range_end = after_change,
};

/* Removing a notifier waits some 15 ms for a grace period, which MPI_Finalize should not. */
static void retire(struct work_struct *work)
{
    struct pin_cache *cache = container_of(work, struct pin_cache, retirement);

    mmu_notifier_unregister(&cache->notifier, cache->notifier.mm);
    kfree(cache);
}

struct pin_cache *pin_cache_open(void)
{
    struct pin_cache *cache = kmalloc(sizeof *cache, GFP_KERNEL);
    int error;

    if (!cache)
        return ERR_PTR(-ENOMEM);
    *cache = (struct pin_cache){.notifier.ops = &notifier_operations, .tree = RB_ROOT_CACHED};
    spin_lock_init(&cache->lock);
    INIT_LIST_HEAD(&cache->recent);
    INIT_WORK(&cache->burial, bury);
    INIT_WORK(&cache->retirement, retire);
    error = mmu_notifier_register(&cache->notifier, current->mm);
    if (error)
        kfree(cache);
    return error ? ERR_PTR(error) : cache;
}

void pin_cache_close(struct pin_cache *cache)
{
    spin_lock(&cache->lock);
    evict_range(cache, 0, ULONG_MAX);
    spin_unlock(&cache->lock);
    flush_work(&cache->burial);
    queue_work(system_unbound_wq, &cache->retirement);
}

static bool take_pages(struct pin *pin, bool writable)
{
    unsigned flags = FOLL_LONGTERM | (writable ? FOLL_WRITE : 0);
    int taken = pin_user_pages_fast(pin->range.start, pin->count, flags, pin->pages);

    pin->writable = writable;
    if (taken > 0 && taken < pin->count)
        unpin_user_pages(pin->pages, taken);
    return taken == pin->count;
}

/* Returns a new pin with one hold, or NULL. The range must be the user's, and not empty. */
static struct pin *make_pin(struct pin_cache *cache, uint64_t start, uint64_t length)
{
    unsigned long count = PFN_UP(start + length) - PFN_DOWN(start);
    struct pin *pin;

    if (count > min_t(unsigned long, totalram_pages(), INT_MAX))
        return NULL;
    pin = kvmalloc(struct_size(pin, pages, count), GFP_KERNEL | __GFP_NOWARN);
    if (!pin)
        return NULL;
    *pin = (struct pin){.cache = cache, .count = count, .holds = REFCOUNT_INIT(1)};
    pin->range.start = PAGE_ALIGN_DOWN(start);
    pin->range.last = PAGE_ALIGN(start + length) - 1;
    if (take_pages(pin, true) || take_pages(pin, false))
        return pin;
    kvfree(pin);
    return NULL;
}

static bool is_contiguous(const struct pin *pin)
{
    for (unsigned long i = 1; i < pin->count; i++)
        if (page_to_pfn(pin->pages[i]) != page_to_pfn(pin->pages[0]) + i)
            return false;
    return true;
}

static bool list_pages(struct pin *pin)
{
    if (pin->count <= MAX_LISTED_PAGES)
        pin->list = kmalloc_array(pin->count, sizeof *pin->list, GFP_KERNEL | __GFP_NOWARN);
    if (!pin->list)
        return false;
    for (unsigned long i = 0; i < pin->count; i++)
        pin->list[i] = page_to_phys(pin->pages[i]);
    return true;
}

/*
 * Finds and holds a cached pin that covers the range. A pin that is read-only may be so because of
 * pages outside the range, so it serves only if it has none.
 */
static struct pin *find(struct pin_cache *cache, unsigned long first, unsigned long last)
{
    struct interval_tree_node *node = interval_tree_iter_first(&cache->tree, last, last);

    for (; node && node->start <= first; node = interval_tree_iter_next(node, last, last)) {
        struct pin *pin = container_of(node, struct pin, range);

        if (pin->writable || (node->start == first && node->last == last)) {
            refcount_inc(&pin->holds);
            list_move(&pin->recent, &cache->recent);
            return pin;
        }
    }
    return NULL;
}

static void insert(struct pin_cache *cache, struct pin *pin)
{
    refcount_inc(&pin->holds);
    interval_tree_insert(&pin->range, &cache->tree);
    list_add(&pin->recent, &cache->recent);
    cache->pages += pin->count;
    while (cache->pages > totalram_pages() / CACHED_SHARE_OF_RAM)
        evict(cache, list_last_entry(&cache->recent, struct pin, recent));
}

/*
 * A new pin is cached only if no change to the address space overlapped its making. Its own page
 * faults can be such changes, in which case the buffer's next use caches it.
 */
static struct pin *find_or_make(struct pin_cache *cache, uint64_t start, uint64_t length)
{
    unsigned long changes_ended;
    struct pin *pin;

    spin_lock(&cache->lock);
    pin = find(cache, PAGE_ALIGN_DOWN(start), PAGE_ALIGN(start + length) - 1);
    changes_ended = cache->changes - cache->changing;
    spin_unlock(&cache->lock);
    if (pin)
        return pin;

    pin = make_pin(cache, start, length);
    if (!pin)
        return NULL;
    if (!is_contiguous(pin) && !list_pages(pin)) {
        destroy(pin);
        return NULL;
    }
    spin_lock(&cache->lock);
    if (cache->changes == changes_ended)
        insert(cache, pin);
    spin_unlock(&cache->lock);
    return pin;
}

static bool is_user_range(uint64_t start, uint64_t length)
{
    return length != 0 && access_ok(u64_to_user_ptr(start), length);
}

void pin_buffer(struct pin_cache *cache, uint64_t start, uint64_t length, struct ptl_region *region)
{
    struct pin *pin = is_user_range(start, length) ? find_or_make(cache, start, length) : NULL;

    if (!pin)
        return;
    *region = (struct ptl_region){.hold = pin, .valid = true, .writable = pin->writable};
    region->buffer.address = start - pin->range.start;
    if (pin->list)
        region->buffer.pages = virt_to_phys(pin->list);
    else
        region->buffer.address += page_to_phys(pin->pages[0]);
}

void pin_window(struct pin_cache *cache, uint64_t start, uint64_t length, struct ptl_region *region)
{
    struct pin *pin = is_user_range(start, length) ? make_pin(cache, start, length) : NULL;

    if (!pin)
        return;
    if (pin->writable)
        pin->window = vmap(pin->pages, pin->count, VM_MAP, PAGE_KERNEL);
    if (!pin->window) {
        destroy(pin);
        return;
    }
    *region = (struct ptl_region){.hold = pin, .valid = true, .writable = true};
    region->pointer = pin->window + offset_in_page(start);
}
