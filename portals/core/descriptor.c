/* Memory descriptors: making, changing and removing them. */
#include "portals/core/tables.h"

#define SANDIA_OPTIONS                                                                             \
    (PTL_MD_OP_PUT | PTL_MD_OP_GET | PTL_MD_MANAGE_REMOTE | PTL_MD_TRUNCATE | PTL_MD_ACK_DISABLE | \
     PTL_MD_IOVEC | PTL_MD_MAX_SIZE | PTL_MD_EVENT_START_DISABLE | PTL_MD_EVENT_END_DISABLE)
#define CRAY_OPTIONS                                                                               \
    (SANDIA_OPTIONS | PTL_MD_CRAY_RULES | PTL_MD_EVENT_AUTO_UNLINK_ENABLE |                        \
     PTL_MD_EVENT_MANUAL_UNLINK_ENABLE | PTL_MD_FLAG_AUTO_UNLINK |                                 \
     PTL_MD_LUSTRE_COMPLETION_SEMANTICS | PTL_MD_LOCAL_ALIGN8)

#define BEST_ALIGNMENT 128

int ptl_check_spec(const struct ptl_md_spec *spec, const struct ptl_region *region)
{
    uint32_t known = spec->options & PTL_MD_CRAY_RULES ? CRAY_OPTIONS : SANDIA_OPTIONS;

    if ((spec->options & ~known) || spec->threshold < PTL_MD_THRESH_INF)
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
    if (!(spec->options & PTL_MD_IOVEC) || spec->length == 0)
        return ptl_check_spec(spec, region);
    if (ni->staging.error)
        return ni->staging.error;
    return ptl_check_spec(spec, &(struct ptl_region){.valid = ni->staging.count == spec->length,
                                                     .writable = !ni->staging.is_read_only});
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

static void fill(struct ptl_ni *ni, struct ptl_descriptor *md, const struct ptl_md_spec *spec,
                 const struct ptl_region *region)
{
    md->spec = *spec;
    md->buffer = region->buffer;
    md->hold = region->hold;
    md->writable = region->writable || spec->length == 0;
    md->bytes = spec->length;
    md->segments = 0;
    md->offset = 0;
    md->spent = false;
    if ((spec->options & PTL_MD_IOVEC) && spec->length)
        ptl_adopt_staging(ni, md);
}

static void count_descriptor(struct ptl_ni *ni, uint64_t start)
{
    unsigned halvings = __builtin_ctz(BEST_ALIGNMENT) - __builtin_ctzl(start | BEST_ALIGNMENT);

    ptl_count_made(ni, PTL_SR_MDS_ALLOC);
    if (PTL_SR_MD_ALIGN_128 + halvings <= PTL_SR_MD_ALIGN_8)
        ni->config.shared->status[PTL_SR_MD_ALIGN_128 + halvings]++;
}

void ptl_make_descriptor(struct ptl_ni *ni, const struct ptl_post *post,
                         const struct ptl_region *region)
{
    struct ptl_descriptor *md = &ni->descriptors[ptl_slot(post->md.handle)];
    struct ptl_entry *me = ptl_find_entry(ni, post->me);

    while (ni->descriptors_used <= ptl_slot(post->md.handle))
        ni->descriptors[ni->descriptors_used++].spec.handle = 0;
    fill(ni, md, &post->md, region);
    count_descriptor(ni, post->md.start);
    md->transfers = 0;
    md->retired = 0;
    md->unlink = (post->flags & PTL_POST_MD_UNLINK) || (post->md.options & PTL_MD_FLAG_AUTO_UNLINK);
    md->me = me ? me->handle : 0;
    if (me)
        me->md = md->spec.handle;
}

void ptl_release_memory(struct ptl_ni *ni, struct ptl_descriptor *md)
{
    ptl_release(ni, md->hold);
    if (md->segments || md->retired) {
        ptl_free_segments(ni, &md->segments);
        ptl_free_segments(ni, &md->retired);
    }
}

/* Logs a removal that the process asked for, if the descriptor has one of these options. */
void ptl_announce_removal(struct ptl_ni *ni, const struct ptl_descriptor *md, uint32_t options)
{
    if (!(md->spec.options & options))
        return;
    struct ptl_transfer none = {
        .header.source_nid = ni->config.id.nid,
        .header.source_pid = ni->config.id.pid,
        .header.uid = ni->config.uid,
        .header.jid = ni->config.jid,
        .threshold = md->spec.threshold,
        .link = ++ni->link,
    };

    ptl_log(ni, ptl_find_queue(ni, md->spec.eq), md, PTL_EVENT_UNLINK, &none, PTL_LOG_UNLINKED);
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
    ptl_release_memory(ni, md);
    ptl_count_gone(ni, PTL_SR_MDS_ALLOC);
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
    ptl_announce_removal(ni, md,
                         PTL_MD_EVENT_MANUAL_UNLINK_ENABLE | PTL_MD_LUSTRE_COMPLETION_SEMANTICS);
    ptl_remove_descriptor(ni, md);
    return PTL_OK;
}

/*
 * Shows the process the descriptor as it is and, given PTL_POST_DESCRIPTOR, replaces it. Transfers
 * under way go on in the memory that they began in.
 */
int ptl_update_descriptor(struct ptl_ni *ni, const struct ptl_post *post,
                          const struct ptl_region *region)
{
    struct ptl_descriptor *md = ptl_find_descriptor(ni, post->md.handle);
    int result;

    if (!md)
        return PTL_MD_INVALID;
    ptl_describe(md, md->spec.threshold, &ni->config.shared->md);
    if (!(post->flags & PTL_POST_DESCRIPTOR))
        return PTL_OK;

    result = check_contents(ni, &post->md, region);
    if (result == PTL_OK)
        result = ptl_check_condition(ni, post->condition);
    if (result != PTL_OK)
        return result;
    if (!md->transfers)
        ptl_release_memory(ni, md);
    else if (!ptl_retire_memory(ni, md))
        return PTL_NO_SPACE;
    fill(ni, md, &post->md, region);
    return PTL_OK;
}
