/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* What a cache or a TLB holds: keys in sets, each of which forgets the one that it used longest
 * ago. */
#ifndef LOCKSTEP_TAGS_H
#define LOCKSTEP_TAGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An entry is a key, above these flags. Zero is no entry. */
enum {
    TAG_PRESENT = 1,
    TAG_DIRTY = 2, /* memory has an older copy */
    TAG_ALONE = 4, /* no other cache has a copy */
    TAG_FLAG_BITS = 3,
};

struct tags {
    uint64_t *entries; /* set by set, the latest first */
    uint32_t sets, ways;
};

/* Sets come in a power of two, so there may be up to twice that many ways. Returns false if the
 * host has no memory for it. */
bool tags_make(struct tags *tags, uint32_t entries, uint32_t least_ways);
void tags_free(struct tags *tags);

static inline uint64_t tag_key(uint64_t entry)
{
    return entry >> TAG_FLAG_BITS;
}

static inline uint64_t *tags_set_of(const struct tags *tags, uint64_t key)
{
    return &tags->entries[(key & (tags->sets - 1)) * tags->ways];
}

static inline bool tags_is_latest(const struct tags *tags, uint64_t key, uint64_t flags)
{
    const uint64_t wanted = key << TAG_FLAG_BITS | flags | TAG_PRESENT;

    return (*tags_set_of(tags, key) & (wanted | ~0ULL << TAG_FLAG_BITS)) == wanted;
}

/* NULL if the key is not there. */
static inline uint64_t *tags_find(const struct tags *tags, uint64_t key)
{
    uint64_t *set = tags_set_of(tags, key);

    for (uint32_t way = 0; way < tags->ways && set[way]; way++)
        if (tag_key(set[way]) == key)
            return &set[way];
    return NULL;
}

/* Likewise, and makes it the latest of its set. */
static inline uint64_t *tags_use(struct tags *tags, uint64_t key)
{
    uint64_t *set = tags_set_of(tags, key), *place = tags_find(tags, key);

    if (!place || place == set)
        return place;
    const uint64_t entry = *place;
    for (; place > set; place--)
        place[0] = place[-1];
    *set = entry;
    return set;
}

/* Adds a key that is not there. Returns the entry that made room for it, if any. */
uint64_t tags_add(struct tags *tags, uint64_t key, uint64_t flags);

/* Returns the entry that it removes, if any. */
uint64_t tags_remove(struct tags *tags, uint64_t key);
void tags_remove_below(struct tags *tags, uint64_t key);

#endif
