/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#include "tags.h"

#include <stdlib.h>
#include <string.h>

#define FLAGS ((1 << TAG_FLAG_BITS) - 1)

bool tags_make(struct tags *tags, uint32_t entries, uint32_t least_ways)
{
    tags->sets = 1;
    while (entries / (2 * tags->sets) >= least_ways)
        tags->sets *= 2;
    tags->ways = entries / tags->sets;
    tags->entries = calloc(entries + 1, sizeof *tags->entries);
    return tags->entries != NULL;
}

void tags_free(struct tags *tags)
{
    free(tags->entries);
}

uint64_t tags_add(struct tags *tags, uint64_t key, uint64_t flags)
{
    const uint64_t entry = key << TAG_FLAG_BITS | (flags & FLAGS) | TAG_PRESENT;

    if (tags->ways == 0)
        return entry;
    uint64_t *set = tags_set_of(tags, key);
    const uint64_t oldest = set[tags->ways - 1];

    memmove(set + 1, set, (tags->ways - 1) * sizeof *set);
    *set = entry;
    return oldest;
}

uint64_t tags_remove(struct tags *tags, uint64_t key)
{
    uint64_t *place = tags_find(tags, key);

    if (!place)
        return 0;
    uint64_t *last = tags_set_of(tags, key) + tags->ways - 1;
    const uint64_t entry = *place;

    memmove(place, place + 1, (last - place) * sizeof *place);
    *last = 0;
    return entry;
}

void tags_remove_below(struct tags *tags, uint64_t key)
{
    for (uint32_t i = tags->sets * tags->ways; i-- > 0;)
        if (tags->entries[i] && tag_key(tags->entries[i]) < key)
            tags_remove(tags, tag_key(tags->entries[i]));
}
