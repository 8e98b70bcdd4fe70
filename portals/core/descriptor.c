/* Memory descriptors: making, changing and removing them. */
#include "portals/core/tables.h"

#define KNOWN_OPTIONS                                                                              \
    (PTL_MD_OP_PUT | PTL_MD_OP_GET | PTL_MD_MANAGE_REMOTE | PTL_MD_TRUNCATE | PTL_MD_ACK_DISABLE | \
     PTL_MD_MAX_SIZE | PTL_MD_EVENT_START_DISABLE | PTL_MD_EVENT_END_DISABLE)

int ptl_check_spec(const struct ptl_md_spec *spec, const struct ptl_region *region)
{
    if ((spec->options & ~KNOWN_OPTIONS) || spec->threshold < PTL_MD_THRESH_INF)
        return PTL_MD_ILLEGAL;
    if (spec->length == 0)
        return PTL_OK;
    if (!region->valid || ((spec->options & PTL_MD_OP_PUT) && !region->writable))
        return PTL_MD_ILLEGAL;
    return PTL_OK;
}

static int check_contents(struct ptl_ni *ni, const struct ptl_md_spec *spec,
                          const struct ptl_region *region)
{
    if (spec->eq != PTL_EQ_NONE && !ptl_find_queue(ni, spec->eq))
        return PTL_EQ_INVALID;
    return ptl_check_spec(spec, region);
}

int ptl_check_descriptor(struct ptl_ni *ni, const struct ptl_post *post,
                         const struct ptl_region *region)
{
    uint32_t slot = ptl_slot(post->md.handle);

    if (ptl_kind(post->md.handle) != PTL_KIND_MD || slot >= ni->config.capacity)
        return PTL_NO_SPACE;
    if (slot < ni->descriptors_used && ni->descriptors[slot].spec.handle)
        return PTL_NO_SPACE;
    if (post->me != PTL_HANDLE_NONE && !(post->flags & PTL_POST_ENTRY)) {
        const struct ptl_entry *me = ptl_find_entry(ni, post->me);

        if (!me)
            return PTL_ME_INVALID;
        if (me->md)
            return PTL_ME_IN_USE;
    }
    return check_contents(ni, &post->md, region);
}

static void fill(struct ptl_descriptor *md, const struct ptl_md_spec *spec,
                 const struct ptl_region *region)
{
    md->spec = *spec;
    md->buffer = region->buffer;
    md->hold = region->hold;
    md->writable = region->writable || spec->length == 0;
    md->offset = 0;
    md->spent = false;
}

void ptl_make_descriptor(struct ptl_ni *ni, const struct ptl_post *post,
                         const struct ptl_region *region)
{
    struct ptl_descriptor *md = &ni->descriptors[ptl_slot(post->md.handle)];
    struct ptl_entry *me = ptl_find_entry(ni, post->me);

    while (ni->descriptors_used <= ptl_slot(post->md.handle))
        ni->descriptors[ni->descriptors_used++].spec.handle = 0;
    fill(md, &post->md, region);
    md->transfers = 0;
    md->unlink = (post->flags & PTL_POST_MD_UNLINK) != 0;
    md->me = me ? me->handle : 0;
    if (me)
        me->md = md->spec.handle;
}

/* Removes an idle descriptor, and its entry too if that was made with PTL_UNLINK. */
void ptl_remove_descriptor(struct ptl_ni *ni, struct ptl_descriptor *md)
{
    struct ptl_entry *me = ptl_find_entry(ni, md->me);

    if (me) {
        me->md = 0;
        if (me->unlink)
            ptl_remove_entry(ni, me);
    }
    ptl_release(ni, md->hold);
    ptl_hand_back(ni, md->spec.handle);
    md->spec.handle = 0;
}

int ptl_unlink_descriptor(struct ptl_ni *ni, ptl_handle_md_t handle)
{
    struct ptl_descriptor *md = ptl_find_descriptor(ni, handle);

    if (!md)
        return PTL_MD_INVALID;
    if (md->transfers)
        return PTL_MD_IN_USE;
    ptl_remove_descriptor(ni, md);
    return PTL_OK;
}

/* Shows the process the descriptor as it is and, given PTL_POST_DESCRIPTOR, replaces it. */
int ptl_update_descriptor(struct ptl_ni *ni, const struct ptl_post *post,
                          const struct ptl_region *region)
{
    struct ptl_descriptor *md = ptl_find_descriptor(ni, post->md.handle);
    int result;

    if (!md)
        return PTL_MD_INVALID;
    ni->config.shared->previous = ptl_describe(md);
    if (!(post->flags & PTL_POST_DESCRIPTOR))
        return PTL_OK;

    result = check_contents(ni, &post->md, region);
    if (result == PTL_OK)
        result = ptl_check_condition(ni, post->condition);
    if (result != PTL_OK)
        return result;
    if (md->transfers)
        return PTL_MD_IN_USE;
    ptl_release(ni, md->hold);
    fill(md, &post->md, region);
    return PTL_OK;
}
