/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/*
 * The node model: how long a core waits for an access to memory. It sees addresses and page sizes,
 * and knows nothing of QEMU, of a kernel or of a program. docs/node-model.md gives the reasons.
 * Times are picoseconds, unless their names say otherwise.
 */
#ifndef LOCKSTEP_STALLS_H
#define LOCKSTEP_STALLS_H

#include "memory_bus.h"
#include "tags.h"

#define STALLS_LINE_SHIFT       6
#define STALLS_SMALL_PAGE_SHIFT 12
#define STALLS_LARGE_PAGE_SHIFT 21

/* Named as in a machine file. */
struct stall_parameters {
    uint32_t small_tlb_entries, large_tlb_entries, tlb_miss_ns;
    uint32_t private_cache_kb, shared_cache_kb, shared_cache_ns;
    uint32_t memory_ns, bus_mb_per_s, overlap_percent;
    uint32_t trap_ns, interrupt_ns;
};

struct stalls {
    struct stall_parameters parameters;
    struct memory_bus bus;
    struct tags shared_cache; /* holds what the private ones have dropped */
    struct stalling_core {
        struct tags small_tlb, large_tlb, cache;
        int64_t resumed; /* when its last miss ended */
        int64_t lead;    /* how far its prefetcher is ahead */
    } cores[MEMORY_BUS_CORES];
};

struct access {
    uint64_t address, physical_address;
    uint8_t page_shift;
    bool is_store;
};

/* `skew` is the most by which the cores' times differ. Returns false if the host lacks memory. */
bool stalls_make(struct stalls *node, const struct stall_parameters *parameters, int cores,
                 int64_t skew);
void stalls_free(struct stalls *node);

/* Returns how long the core waits. */
int64_t stalls_access(struct stalls *node, int core, const struct access *access, int64_t now);

static inline bool stalls_page_is_large(const struct access *access)
{
    return access->page_shift >= STALLS_LARGE_PAGE_SHIFT;
}

/* The page's key in the TLB for its size. */
static inline uint64_t stalls_page_of(const struct access *access)
{
    const uint64_t start = access->address >> access->page_shift << access->page_shift;

    return start >>
           (stalls_page_is_large(access) ? STALLS_LARGE_PAGE_SHIFT : STALLS_SMALL_PAGE_SHIFT);
}

/* True of most accesses, and quick to tell: stalls_access would return 0 and change nothing. */
static inline bool stalls_can_skip(const struct stalling_core *core, const struct access *access)
{
    const struct tags *tlb = stalls_page_is_large(access) ? &core->large_tlb : &core->small_tlb;
    const uint64_t line = access->physical_address >> STALLS_LINE_SHIFT;

    return tags_is_latest(&core->cache, line, access->is_store ? TAG_ALONE | TAG_DIRTY : 0) &&
           tags_is_latest(tlb, stalls_page_of(access), 0);
}

/* The core has new page tables. The upper half of the addresses counts as global, and stays. */
void stalls_switch_space(struct stalls *node, int core);

#endif
