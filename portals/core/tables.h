/* Inside the core: finding objects by handle, and the steps that its files share. */
#ifndef PORTALS_CORE_TABLES_H
#define PORTALS_CORE_TABLES_H

#include "portals/core/core.h"

enum {
    COUNT_MADE,
    COUNT_GONE,
    COUNT_MOST,
    COUNT_NOW,
};

/* What an event says besides its kind. */
#define PTL_LOG_FAILED   0x1
#define PTL_LOG_UNLINKED 0x2

/* Each of these returns NULL for a handle that is stale, foreign, or 0. */

static inline struct ptl_entry *ptl_find_entry(struct ptl_ni *ni, ptl_handle_me_t handle)
{
    uint32_t slot = ptl_slot(handle);
    if (handle == 0 || slot >= ni->entries_used || ni->entries[slot].handle != handle)
        return NULL;
    return &ni->entries[slot];
}

static inline struct ptl_descriptor *ptl_find_descriptor(struct ptl_ni *ni, ptl_handle_md_t handle)
{
    uint32_t slot = ptl_slot(handle);
    if (handle == 0 || slot >= ni->descriptors_used || ni->descriptors[slot].spec.handle != handle)
        return NULL;
    return &ni->descriptors[slot];
}

static inline struct ptl_queue *ptl_find_queue(struct ptl_ni *ni, ptl_handle_eq_t handle)
{
    struct ptl_queue *queue = &ni->queues[ptl_slot(handle) % PTL_QUEUES];
    return handle != 0 && queue->handle == handle ? queue : NULL;
}

static inline bool ptl_is_active(const struct ptl_descriptor *md)
{
    return md->spec.threshold != 0 && !md->spent;
}

static inline void ptl_release(struct ptl_ni *ni, void *hold)
{
    if (hold && ni->config.release)
        ni->config.release(hold);
}

static inline void ptl_describe(const struct ptl_descriptor *md, int threshold,
                                ptl_md_t *description)
{
    description->start = (void *)md->spec.start;
    description->length = md->spec.length;
    description->threshold = threshold;
    description->max_size = md->spec.max_size;
    description->options = md->spec.options & ~PTL_MD_CRAY_RULES;
    description->user_ptr = (void *)md->spec.user_ptr;
    description->eq_handle = md->spec.eq;
}

/* Takes the register of a count, which that of a length follows. */
static inline void ptl_count_request(struct ptl_ni *ni, enum ptl_status_register count,
                                     uint64_t bytes)
{
    uint64_t *status = &ni->config.shared->status[count];

    status[0]++;
    status[1] += bytes;
}

/* These two take the first of a group of status registers. */
static inline void ptl_count_made(struct ptl_ni *ni, enum ptl_status_register group)
{
    uint64_t *status = &ni->config.shared->status[group];

    status[COUNT_MADE]++;
    if (++status[COUNT_NOW] > status[COUNT_MOST])
        status[COUNT_MOST] = status[COUNT_NOW];
}

static inline void ptl_count_gone(struct ptl_ni *ni, enum ptl_status_register group)
{
    uint64_t *status = &ni->config.shared->status[group];

    status[COUNT_GONE]++;
    status[COUNT_NOW]--;
}

/* ni.c */
void ptl_hand_back(struct ptl_ni *ni, ptl_handle_any_t handle);

/* entry.c */
int ptl_check_entry(struct ptl_ni *ni, const struct ptl_post *post);
void ptl_make_entry(struct ptl_ni *ni, const struct ptl_post *post);
void ptl_remove_entry(struct ptl_ni *ni, struct ptl_entry *me);
int ptl_unlink_entry(struct ptl_ni *ni, ptl_handle_me_t handle);
int ptl_inspect_entry(struct ptl_ni *ni, const struct ptl_post *post);

/* match.c */
struct ptl_descriptor *ptl_match(struct ptl_ni *ni, struct ptl_transfer *transfer);
int ptl_set_access(struct ptl_ni *ni, ptl_ac_index_t index, const struct ptl_access *rule);

/* segment.c */
int ptl_stage_segment(struct ptl_ni *ni, const struct ptl_segment_spec *spec,
                      const struct ptl_region *region);
void ptl_clear_staging(struct ptl_ni *ni);
void ptl_adopt_staging(struct ptl_ni *ni, struct ptl_descriptor *md);
bool ptl_retire_memory(struct ptl_ni *ni, struct ptl_descriptor *md);
PTL_NEVER_INLINE void ptl_free_segments(struct ptl_ni *ni, uint16_t *chain);

/* descriptor.c */
int ptl_check_descriptor(struct ptl_ni *ni, const struct ptl_post *post,
                         const struct ptl_region *region);
void ptl_make_descriptor(struct ptl_ni *ni, const struct ptl_post *post,
                         const struct ptl_region *region);
void ptl_release_memory(struct ptl_ni *ni, struct ptl_descriptor *md);
void ptl_announce_removal(struct ptl_ni *ni, const struct ptl_descriptor *md, uint32_t options);
PTL_NEVER_INLINE void ptl_remove_descriptor(struct ptl_ni *ni, struct ptl_descriptor *md);
int ptl_unlink_descriptor(struct ptl_ni *ni, ptl_handle_md_t handle);
int ptl_update_descriptor(struct ptl_ni *ni, const struct ptl_post *post,
                          const struct ptl_region *region);

/* queue.c */
int ptl_make_queue(struct ptl_ni *ni, const struct ptl_queue_spec *spec,
                   const struct ptl_region *region);
int ptl_free_queue(struct ptl_ni *ni, ptl_handle_eq_t handle, bool must_be_idle);
int ptl_check_condition(struct ptl_ni *ni, struct ptl_condition condition);
void ptl_log(struct ptl_ni *ni, struct ptl_queue *queue, const struct ptl_descriptor *md,
             ptl_event_kind_t kind, const struct ptl_transfer *transfer, unsigned outcome);

#endif
