/* A network interface's life, and the commands that change it. */
#include "portals/core/tables.h"

void ptl_ni_open(struct ptl_ni *ni, const struct ptl_ni_config *config)
{
    __builtin_memset(ni, 0, sizeof *ni);
    ni->config = *config;
    ni->entries = config->tables;
    ni->descriptors = (struct ptl_descriptor *)(ni->entries + config->capacity);
}

void ptl_ni_close(struct ptl_ni *ni)
{
    uint32_t i;

    for (i = 0; i < ni->descriptors_used; i++)
        if (ni->descriptors[i].spec.handle)
            ptl_release_memory(ni, &ni->descriptors[i]);
    for (i = 0; i < PTL_QUEUES; i++)
        ptl_free_queue(ni, ni->queues[i].handle, false);
    ptl_clear_staging(ni);
    ni->entries_used = ni->descriptors_used = 0;
}

/* Lets the process's library use a handle's slot again. */
void ptl_hand_back(struct ptl_ni *ni, ptl_handle_any_t handle)
{
    struct ptl_shared *shared = ni->config.shared;

    shared->freed[ni->freed_count & (2 * ni->config.capacity - 1)] = handle;
    __atomic_store_n(&shared->freed_count, ++ni->freed_count, __ATOMIC_RELEASE);
}

static int check_post(struct ptl_ni *ni, const struct ptl_post *post,
                      const struct ptl_region *region)
{
    int result = PTL_OK;

    if (post->flags & PTL_POST_ENTRY)
        result = ptl_check_entry(ni, post);
    if (result == PTL_OK && (post->flags & PTL_POST_DESCRIPTOR))
        result = ptl_check_descriptor(ni, post, region);
    return result == PTL_OK ? ptl_check_condition(ni, post->condition) : result;
}

/* Makes an entry, a descriptor or both; or, if any check fails, neither. */
static int run_post(struct ptl_ni *ni, const struct ptl_post *post, const struct ptl_region *region)
{
    int result = check_post(ni, post, region);

    if (post->flags & PTL_POST_ENTRY) {
        if (result == PTL_OK)
            ptl_make_entry(ni, post);
        else
            ptl_hand_back(ni, post->me);
    }
    if (post->flags & PTL_POST_DESCRIPTOR) {
        if (result == PTL_OK)
            ptl_make_descriptor(ni, post, region);
        else
            ptl_hand_back(ni, post->md.handle);
    }
    return result;
}

static int dispatch(struct ptl_ni *ni, const struct ptl_command *command,
                    const struct ptl_region *region)
{
    switch (command->operation) {
    case PTL_OP_POST:
        return run_post(ni, &command->post, region);
    case PTL_OP_ME_UNLINK:
        return ptl_unlink_entry(ni, command->handle);
    case PTL_OP_MD_UNLINK:
        return ptl_unlink_descriptor(ni, command->handle);
    case PTL_OP_MD_UPDATE:
        return ptl_update_descriptor(ni, &command->post, region);
    case PTL_OP_EQ_ALLOC:
        return ptl_make_queue(ni, &command->queue, region);
    case PTL_OP_EQ_FREE:
    case PTL_OP_EQ_FREE_IDLE:
        return ptl_free_queue(ni, command->handle, command->operation == PTL_OP_EQ_FREE_IDLE);
    case PTL_OP_SEGMENT:
        return ptl_stage_segment(ni, &command->segment, region);
    case PTL_OP_ACCESS:
        return ptl_set_access(ni, command->access.index, &command->access.rule);
    case PTL_OP_INSPECT:
        return ptl_inspect_entry(ni, &command->post);
    case PTL_OP_SYNC:
        return PTL_OK;
    default:
        return PTL_FAIL;
    }
}

int ptl_execute(struct ptl_ni *ni, const struct ptl_command *command,
                const struct ptl_region *region)
{
    int result = dispatch(ni, command, region);

    if (result != PTL_OK)
        ptl_release(ni, region->hold);
    if (ni->staging.count && command->operation != PTL_OP_SEGMENT)
        ptl_clear_staging(ni);
    return result;
}
