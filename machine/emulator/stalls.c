/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#include "stalls.h"

#define PS_PER_NS      1000L
#define PS_PER_US      1000000L
#define KB             1024
#define PERCENT        100
#define TLB_WAYS       8
#define CACHE_WAYS     16
#define PREFETCH_LINES 8
#define SPAN_SKEWS     4
#define SPAN_TRANSFERS 16
#define UPPER_HALF     (1ULL << 63)

static int64_t least(int64_t one, int64_t other)
{
    return one < other ? one : other;
}

static int64_t most(int64_t one, int64_t other)
{
    return one > other ? one : other;
}

static bool make_cache(struct tags *cache, uint32_t kilobytes)
{
    return tags_make(cache, kilobytes * (KB >> STALLS_LINE_SHIFT), CACHE_WAYS);
}

bool stalls_make(struct stalls *node, const struct stall_parameters *parameters, int cores,
                 int64_t skew)
{
    const int64_t line_ps = (PS_PER_US << STALLS_LINE_SHIFT) / parameters->bus_mb_per_s;

    *node = (struct stalls){
        .parameters = *parameters,
        .bus.line_ps = line_ps,
        .bus.span_ps = most(PS_PER_US, most(SPAN_SKEWS * skew, SPAN_TRANSFERS * line_ps * cores)),
        .bus.cores = cores,
    };
    for (struct stalling_core *core = node->cores; core < node->cores + cores; core++)
        if (!tags_make(&core->small_tlb, parameters->small_tlb_entries, TLB_WAYS) ||
            !tags_make(&core->large_tlb, parameters->large_tlb_entries, TLB_WAYS) ||
            !make_cache(&core->cache, parameters->private_cache_kb))
            return false;
    return make_cache(&node->shared_cache, parameters->shared_cache_kb);
}

void stalls_free(struct stalls *node)
{
    for (int core = 0; core < node->bus.cores; core++) {
        tags_free(&node->cores[core].small_tlb);
        tags_free(&node->cores[core].large_tlb);
        tags_free(&node->cores[core].cache);
    }
    tags_free(&node->shared_cache);
}

void stalls_switch_space(struct stalls *node, int core)
{
    tags_remove_below(&node->cores[core].small_tlb, UPPER_HALF >> STALLS_SMALL_PAGE_SHIFT);
    tags_remove_below(&node->cores[core].large_tlb, UPPER_HALF >> STALLS_LARGE_PAGE_SHIFT);
}

static int64_t translate(struct stalls *node, int core, const struct access *access)
{
    struct stalling_core *own = &node->cores[core];
    struct tags *tlb = stalls_page_is_large(access) ? &own->large_tlb : &own->small_tlb;
    const uint64_t page = stalls_page_of(access);

    if (tags_use(tlb, page))
        return 0;
    tags_add(tlb, page, 0);
    return node->parameters.tlb_miss_ns * PS_PER_NS;
}

/*
 * Looks for a line in the other caches, all of which lose it to a store. Returns the flags with
 * which the core then has it; they include TAG_PRESENT if there was a copy.
 */
static uint64_t claim(struct stalls *node, int core, uint64_t line, bool is_store)
{
    uint64_t flags = tags_remove(&node->shared_cache, line) & (TAG_PRESENT | TAG_DIRTY);
    bool is_alone = true;

    for (int other = 0; other < node->bus.cores; other++) {
        uint64_t *copy = other == core ? NULL : tags_find(&node->cores[other].cache, line);

        if (!copy)
            continue;
        flags |= TAG_PRESENT;
        if (is_store) {
            tags_remove(&node->cores[other].cache, line);
        } else {
            *copy &= ~(uint64_t)TAG_ALONE;
            is_alone = false;
        }
    }
    return flags | (is_alone ? TAG_ALONE : 0) | (is_store ? TAG_DIRTY : 0);
}

/* Passes on what a private cache has dropped. Returns whether a line must go back to memory. */
static bool spill(struct stalls *node, uint64_t dropped)
{
    if (!dropped)
        return false;
    if (!(dropped & TAG_ALONE))
        dropped |= tags_remove(&node->shared_cache, tag_key(dropped));
    return tags_add(&node->shared_cache, tag_key(dropped), dropped) & TAG_DIRTY;
}

/* Returns what is left of a transfer that could go on while the core computed. */
static int64_t overlap(struct stalling_core *core, int64_t transfer)
{
    const int64_t hidden = least(transfer, core->lead);

    core->lead = least(core->lead, PREFETCH_LINES * transfer) - hidden;
    return transfer - hidden;
}

/* A line next to one that the core has is in a stream, which the prefetcher follows. */
static int64_t miss(struct stalls *node, int number, uint64_t line, bool is_store, int64_t now)
{
    const struct stall_parameters *parameters = &node->parameters;
    struct stalling_core *core = &node->cores[number];
    const bool is_streamed = tags_find(&core->cache, line - 1) || tags_find(&core->cache, line + 1);
    const uint64_t flags = claim(node, number, line, is_store);
    int64_t stall;

    if (now > core->resumed)
        core->lead += (now - core->resumed) / PERCENT * parameters->overlap_percent;
    if (flags & TAG_PRESENT)
        stall = is_streamed ? overlap(core, node->bus.line_ps)
                            : parameters->shared_cache_ns * PS_PER_NS;
    else if (is_streamed)
        stall = overlap(core, memory_bus_transfer(&node->bus, number, now));
    else
        stall = parameters->memory_ns * PS_PER_NS + memory_bus_transfer(&node->bus, number, now);
    if (spill(node, tags_add(&core->cache, line, flags)))
        stall += overlap(core, memory_bus_transfer(&node->bus, number, now));
    core->resumed = now + stall;
    return stall;
}

int64_t stalls_access(struct stalls *node, int core, const struct access *access, int64_t now)
{
    const int64_t walk = translate(node, core, access);
    const uint64_t line = access->physical_address >> STALLS_LINE_SHIFT;
    uint64_t *entry = tags_use(&node->cores[core].cache, line);

    if (!entry)
        return walk + miss(node, core, line, access->is_store, now + walk);
    if (!access->is_store)
        return walk;
    const bool had_copies = !(*entry & TAG_ALONE) && (claim(node, core, line, true) & TAG_PRESENT);

    *entry |= TAG_ALONE | TAG_DIRTY;
    return walk + (had_copies ? node->parameters.shared_cache_ns * PS_PER_NS : 0);
}
