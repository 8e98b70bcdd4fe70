/*
 * The calls on match entries and descriptors. What can be checked here is, so that a command to
 * the NIC seldom has to wait for an answer.
 */
#include "portals/user/library.h"

static const struct ptl_post nothing = {
    .me = PTL_HANDLE_NONE,
    .base = PTL_HANDLE_NONE,
    .md.handle = PTL_HANDLE_NONE,
    .condition.eq = PTL_EQ_NONE,
};

static void add_entry(struct ptl_post *post, ptl_process_id_t source, ptl_match_bits_t bits,
                      ptl_match_bits_t ignore, ptl_unlink_t unlink, ptl_ins_pos_t position)
{
    post->source = source;
    post->bits = bits;
    post->ignore = ignore;
    post->flags |= PTL_POST_ENTRY | (unlink == PTL_UNLINK ? PTL_POST_ME_UNLINK : 0) |
                   (position == PTL_INS_AFTER ? PTL_POST_AFTER : 0);
}

static void add_descriptor(struct ptl_post *post, const ptl_md_t *md, ptl_unlink_t unlink)
{
    post->md.start = (uint64_t)md->start;
    post->md.length = md->length;
    post->md.max_size = md->max_size;
    post->md.user_ptr = (uint64_t)md->user_ptr;
    post->md.threshold = md->threshold;
    post->md.options = md->options;
    post->md.eq = md->eq_handle;
    post->flags |= PTL_POST_DESCRIPTOR | (unlink == PTL_UNLINK ? PTL_POST_MD_UNLINK : 0);
}

static bool add_condition(struct ptl_post *post, ptl_handle_eq_t empty)
{
    const struct ptl_reader *reader = ptl_find_reader(empty);

    if (reader)
        post->condition = (struct ptl_condition){empty, reader->consumed};
    return reader || empty == PTL_EQ_NONE;
}

/* Makes the checks of a descriptor that the NIC would make too late to tell. */
static int check_descriptor(const struct ptl_md_spec *md, struct ptl_extent *extent)
{
    *extent = (struct ptl_extent){.length = md->length};
    if (!ptl_library.mailbox)
        return PTL_OK;
    if (md->eq != PTL_EQ_NONE && !ptl_find_reader(md->eq))
        return PTL_EQ_INVALID;
    struct ptl_region region = ptl_translate(ptl_library.address_map, md->start, md->length);
    extent->writable = region.writable || md->length == 0;
    return ptl_check_spec(md, &region);
}

static int choose_handles(struct ptl_post *post)
{
    if (post->flags & PTL_POST_DESCRIPTOR) {
        struct ptl_extent extent;
        int result = check_descriptor(&post->md, &extent);

        if (result != PTL_OK)
            return result;
        post->md.handle = ptl_new_handle(PTL_KIND_MD);
        if (post->md.handle == PTL_HANDLE_NONE)
            return PTL_NO_SPACE;
        ptl_library.extents[ptl_slot(post->md.handle)] = extent;
    }
    if (post->flags & PTL_POST_ENTRY) {
        post->me = ptl_new_handle(PTL_KIND_ME);
        if (post->me == PTL_HANDLE_NONE) {
            ptl_forget_handle(post->md.handle);
            return PTL_NO_SPACE;
        }
    }
    return PTL_OK;
}

/* Makes what the command describes, stores the handles that are asked for, and leaves. */
static int make_and_leave(struct ptl_command *command, ptl_handle_me_t *me, ptl_handle_md_t *md)
{
    struct ptl_post *post = &command->post;
    int result = choose_handles(post);

    command->operation = PTL_OP_POST;
    command->wants_result |= post->condition.eq != PTL_EQ_NONE;
    if (result == PTL_OK)
        result = ptl_submit(command);
    if (result == PTL_OK && me)
        *me = post->me;
    if (result == PTL_OK && md)
        *md = post->md.handle;
    return ptl_leave(result);
}

static int enter_with(ptl_handle_any_t handle, enum ptl_handle_kind kind)
{
    int invalid = kind == PTL_KIND_ME ? PTL_ME_INVALID : PTL_MD_INVALID;
    int result = ptl_enter(invalid);

    return result == PTL_OK && !ptl_is_live(handle, kind) ? ptl_leave(invalid) : result;
}

int PtlMEAttach(ptl_handle_ni_t ni, ptl_pt_index_t portal, ptl_process_id_t id,
                ptl_match_bits_t bits, ptl_match_bits_t ignore, ptl_unlink_t unlink,
                ptl_ins_pos_t position, ptl_handle_me_t *me)
{
    struct ptl_command command = {.post = nothing};
    int result = ptl_enter_ni(ni);

    if (result != PTL_OK)
        return result;
    if (portal >= PTL_PORTALS || !me)
        return ptl_leave(me ? PTL_PT_INDEX_INVALID : PTL_SEGV);
    command.post.portal = portal;
    add_entry(&command.post, id, bits, ignore, unlink, position);
    return make_and_leave(&command, me, NULL);
}

int PtlMEInsert(ptl_handle_me_t base, ptl_process_id_t id, ptl_match_bits_t bits,
                ptl_match_bits_t ignore, ptl_unlink_t unlink, ptl_ins_pos_t position,
                ptl_handle_me_t *me)
{
    struct ptl_command command = {.post = nothing};
    int result = enter_with(base, PTL_KIND_ME);

    if (result != PTL_OK)
        return result;
    if (!me)
        return ptl_leave(PTL_SEGV);
    command.post.base = base;
    add_entry(&command.post, id, bits, ignore, unlink, position);
    return make_and_leave(&command, me, NULL);
}

int PtlMDAttach(ptl_handle_me_t me, ptl_md_t md, ptl_unlink_t unlink, ptl_handle_md_t *handle)
{
    struct ptl_command command = {.post = nothing};
    int result = enter_with(me, PTL_KIND_ME);

    if (result != PTL_OK)
        return result;
    command.post.me = me;
    command.wants_result = true; /* only the core knows whether the entry has a descriptor */
    add_descriptor(&command.post, &md, unlink);
    return make_and_leave(&command, NULL, handle);
}

int PtlMDBind(ptl_handle_ni_t ni, ptl_md_t md, ptl_unlink_t unlink, ptl_handle_md_t *handle)
{
    struct ptl_command command = {.post = nothing};
    int result = ptl_enter_ni(ni);

    if (result != PTL_OK)
        return result;
    if (!handle)
        return ptl_leave(PTL_SEGV);
    add_descriptor(&command.post, &md, unlink);
    return make_and_leave(&command, NULL, handle);
}

int PtlMEMDPost(ptl_handle_ni_t ni, ptl_handle_me_t base, ptl_process_id_t id,
                ptl_match_bits_t bits, ptl_match_bits_t ignore, ptl_unlink_t me_unlink,
                ptl_ins_pos_t position, ptl_md_t md, ptl_unlink_t md_unlink, ptl_handle_me_t *me,
                ptl_handle_md_t *md_handle, ptl_handle_eq_t empty)
{
    struct ptl_command command = {.post = nothing};
    int result = ptl_enter_ni(ni);

    if (result != PTL_OK)
        return result;
    if (!ptl_is_live(base, PTL_KIND_ME))
        return ptl_leave(PTL_ME_INVALID);
    if (!add_condition(&command.post, empty))
        return ptl_leave(PTL_EQ_INVALID);
    command.post.base = base;
    add_entry(&command.post, id, bits, ignore, me_unlink, position);
    add_descriptor(&command.post, &md, md_unlink);
    return make_and_leave(&command, me, md_handle);
}

static int unlink_object(ptl_handle_any_t handle, enum ptl_handle_kind kind,
                         enum ptl_operation operation)
{
    struct ptl_command command = {.operation = operation, .wants_result = true, .handle = handle};
    int result = enter_with(handle, kind);

    return result == PTL_OK ? ptl_leave(ptl_submit(&command)) : result;
}

int PtlMEUnlink(ptl_handle_me_t me)
{
    return unlink_object(me, PTL_KIND_ME, PTL_OP_ME_UNLINK);
}

int PtlMDUnlink(ptl_handle_md_t handle)
{
    return unlink_object(handle, PTL_KIND_MD, PTL_OP_MD_UNLINK);
}

int PtlMDUpdate(ptl_handle_md_t handle, ptl_md_t *old_md, ptl_md_t *new_md, ptl_handle_eq_t empty)
{
    struct ptl_command command = {
        .operation = PTL_OP_MD_UPDATE, .wants_result = true, .post = nothing};
    int result = enter_with(handle, PTL_KIND_MD);

    if (result != PTL_OK)
        return result;
    if (!add_condition(&command.post, empty))
        return ptl_leave(PTL_EQ_INVALID);
    struct ptl_extent extent = ptl_library.extents[ptl_slot(handle)];
    if (new_md) {
        add_descriptor(&command.post, new_md, PTL_RETAIN);
        result = check_descriptor(&command.post.md, &extent);
    }
    command.post.md.handle = handle;
    if (result == PTL_OK)
        result = ptl_submit(&command);
    if (result == PTL_OK)
        ptl_library.extents[ptl_slot(handle)] = extent;
    if (result == PTL_OK && old_md)
        *old_md = ptl_library.shared->previous;
    return ptl_leave(result);
}
