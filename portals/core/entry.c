/* Match entries, and the list of them at each portal. */
#include "portals/core/tables.h"

/* Where a new entry would go; PTL_PORTALS or more if nowhere. */
static uint32_t portal_of(struct ptl_ni *ni, const struct ptl_post *post)
{
    const struct ptl_entry *base = ptl_find_entry(ni, post->base);
    uint32_t empty = 0;

    if (base)
        return base->portal;
    if (post->portal != PTL_PT_INDEX_ANY)
        return post->portal;
    while (empty < PTL_PORTALS && ni->portals[empty].length)
        empty++;
    return empty;
}

int ptl_check_entry(struct ptl_ni *ni, const struct ptl_post *post)
{
    uint32_t slot = ptl_slot(post->me);
    uint32_t portal = portal_of(ni, post);

    if (ptl_kind(post->me) != PTL_KIND_ME || slot >= ni->config.capacity)
        return PTL_NO_SPACE;
    if (slot < ni->entries_used && ni->entries[slot].handle)
        return PTL_NO_SPACE;
    if (post->base != PTL_HANDLE_NONE && !ptl_find_entry(ni, post->base))
        return PTL_ME_INVALID;
    if (portal >= PTL_PORTALS)
        return post->portal == PTL_PT_INDEX_ANY ? PTL_PT_FULL : PTL_PT_INDEX_INVALID;
    if (ni->portals[portal].length >= ptl_longest_list(ni->config.capacity))
        return PTL_ME_LIST_TOO_LONG;
    return PTL_OK;
}

/* The word that leads forwards from an entry, or the list's head if there is no such entry. */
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

static void count_entry(struct ptl_ni *ni, uint32_t portal)
{
    uint64_t *status = ni->config.shared->status;

    ptl_count_made(ni, PTL_SR_MES_ALLOC);
    if (ni->portals[portal].length++ == 0 && ++status[PTL_SR_PTLS_CUR] > status[PTL_SR_PTLS_MAX])
        status[PTL_SR_PTLS_MAX] = status[PTL_SR_PTLS_CUR];
}

void ptl_make_entry(struct ptl_ni *ni, const struct ptl_post *post)
{
    const struct ptl_entry *base = ptl_find_entry(ni, post->base);
    struct ptl_entry *me = &ni->entries[ptl_slot(post->me)];
    uint32_t portal = portal_of(ni, post);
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
    count_entry(ni, portal);
    if (post->portal == PTL_PT_INDEX_ANY)
        ni->config.shared->entry = *me;
}

/* Removes an entry that has no descriptor. */
void ptl_remove_entry(struct ptl_ni *ni, struct ptl_entry *me)
{
    *link_after(ni, me->portal, me->previous) = me->next;
    *link_before(ni, me->portal, me->next) = me->previous;
    if (--ni->portals[me->portal % PTL_PORTALS].length == 0)
        ni->config.shared->status[PTL_SR_PTLS_CUR]--;
    ptl_count_gone(ni, PTL_SR_MES_ALLOC);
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
        ptl_announce_removal(ni, md, PTL_MD_LUSTRE_COMPLETION_SEMANTICS);
        ptl_remove_descriptor(ni, md);
    }
    ptl_remove_entry(ni, me);
    return PTL_OK;
}

int ptl_inspect_entry(struct ptl_ni *ni, const struct ptl_post *post)
{
    ptl_handle_me_t first = ni->portals[post->portal % PTL_PORTALS].first;
    const struct ptl_entry *me = ptl_find_entry(ni, post->me == PTL_HANDLE_NONE ? first : post->me);
    const struct ptl_descriptor *md;

    if (!me)
        return PTL_ME_INVALID;
    ni->config.shared->entry = *me;
    md = ptl_find_descriptor(ni, me->md);
    if (md)
        ptl_describe(md, md->spec.threshold, &ni->config.shared->md);
    return PTL_OK;
}
