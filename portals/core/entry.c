/* Match entries, and the list of them at each portal. */
#include "portals/core/tables.h"

int ptl_check_entry(struct ptl_ni *ni, const struct ptl_post *post)
{
    uint32_t slot = ptl_slot(post->me);

    if (ptl_kind(post->me) != PTL_KIND_ME || slot >= ni->config.capacity)
        return PTL_NO_SPACE;
    if (slot < ni->entries_used && ni->entries[slot].handle)
        return PTL_NO_SPACE;
    if (post->base == PTL_HANDLE_NONE)
        return post->portal < PTL_PORTALS ? PTL_OK : PTL_PT_INDEX_INVALID;
    return ptl_find_entry(ni, post->base) ? PTL_OK : PTL_ME_INVALID;
}

/* The word that leads forwards from `handle`, which is the list's head if there is no such entry.
 */
static ptl_handle_me_t *link_after(struct ptl_ni *ni, uint32_t portal, ptl_handle_me_t handle)
{
    struct ptl_entry *me = ptl_find_entry(ni, handle);

    return me ? &me->next : &ni->portals[portal % PTL_PORTALS].first;
}

static ptl_handle_me_t *link_before(struct ptl_ni *ni, uint32_t portal, ptl_handle_me_t handle)
{
    struct ptl_entry *me = ptl_find_entry(ni, handle);

    return me ? &me->previous : &ni->portals[portal % PTL_PORTALS].last;
}

void ptl_make_entry(struct ptl_ni *ni, const struct ptl_post *post)
{
    const struct ptl_entry *base = ptl_find_entry(ni, post->base);
    struct ptl_entry *me = &ni->entries[ptl_slot(post->me)];
    uint32_t portal = base ? base->portal : post->portal;
    ptl_handle_me_t previous, next;

    if (post->flags & PTL_POST_AFTER) {
        previous = base ? base->handle : ni->portals[portal].last;
        next = base ? base->next : 0;
    } else {
        previous = base ? base->previous : 0;
        next = base ? base->handle : ni->portals[portal].first;
    }
    while (ni->entries_used <= ptl_slot(post->me))
        ni->entries[ni->entries_used++].handle = 0;
    *me = (struct ptl_entry){
        .handle = post->me,
        .next = next,
        .previous = previous,
        .bits = post->bits,
        .ignore = post->ignore,
        .source = post->source,
        .portal = portal,
        .unlink = (post->flags & PTL_POST_ME_UNLINK) != 0,
    };
    *link_after(ni, portal, previous) = me->handle;
    *link_before(ni, portal, next) = me->handle;
}

/* Removes an entry that has no descriptor. */
void ptl_remove_entry(struct ptl_ni *ni, struct ptl_entry *me)
{
    *link_after(ni, me->portal, me->previous) = me->next;
    *link_before(ni, me->portal, me->next) = me->previous;
    ptl_hand_back(ni, me->handle);
    me->handle = 0;
}

int ptl_unlink_entry(struct ptl_ni *ni, ptl_handle_me_t handle)
{
    struct ptl_entry *me = ptl_find_entry(ni, handle);
    struct ptl_descriptor *md;

    if (!me)
        return PTL_ME_INVALID;
    md = ptl_find_descriptor(ni, me->md);
    if (md && md->transfers)
        return PTL_ME_IN_USE;
    if (md) {
        md->me = 0;
        ptl_remove_descriptor(ni, md);
    }
    ptl_remove_entry(ni, me);
    return PTL_OK;
}
