/*
 * The calls on match entries and descriptors. What can be checked here is, so that a command to
 * the NIC seldom has to wait for an answer.
 */
#include "portals/user/library.h"

static const struct ptl_command nothing = {
    .operation = PTL_OP_POST,
    .post.me = PTL_HANDLE_NONE,
    .post.base = PTL_HANDLE_NONE,
    .post.md.handle = PTL_HANDLE_NONE,
    .post.condition.eq = PTL_EQ_NONE,
};

static uint8_t *state_of(ptl_handle_me_t me)
{
    return &ptl_library.entry_states[ptl_slot(me)];
}

static struct ptl_command with_entry(ptl_process_id_t source, ptl_match_bits_t bits,
                                     ptl_match_bits_t ignore, ptl_unlink_t unlink,
                                     ptl_ins_pos_t position)
{
    struct ptl_command command = nothing;

    command.post.source = source;
    command.post.bits = bits;
    command.post.ignore = ignore;
    command.post.flags = PTL_POST_ENTRY | (unlink == PTL_UNLINK ? PTL_POST_ME_UNLINK : 0) |
                         (position == PTL_INS_AFTER ? PTL_POST_AFTER : 0);
    return command;
}

static bool add_condition(struct ptl_command *command, ptl_handle_eq_t empty)
{
    const struct ptl_reader *reader = ptl_find_reader(empty);

    if (!reader)
        return empty == PTL_EQ_NONE;
    command->post.condition = (struct ptl_condition){empty, reader->consumed};
    command->wants_result = true;
    return true;
}

static void add_base(struct ptl_command *command, ptl_handle_me_t base)
{
    command->post.base = base;
    command->wants_result |= (*state_of(base) & PTL_ENTRY_MAY_VANISH) != 0;
}

static int add_descriptor(struct ptl_command *command, const ptl_md_t *md, ptl_unlink_t unlink)
{
    struct ptl_post *post = &command->post;
    struct ptl_extent extent = {
        .is_served = post->me != PTL_HANDLE_NONE || (post->flags & PTL_POST_ENTRY),
    };
    int result = ptl_prepare_descriptor(command, md, &extent);

    if (result != PTL_OK)
        return result;
    if (unlink == PTL_UNLINK || (md->options & PTL_MD_FLAG_AUTO_UNLINK))
        post->flags |= PTL_POST_MD_UNLINK;
    post->md.handle = ptl_new_handle(PTL_KIND_MD);
    if (post->md.handle == PTL_HANDLE_NONE)
        return PTL_NO_SPACE;
    ptl_library.extents[ptl_slot(post->md.handle)] = extent;
    return PTL_OK;
}

/* No list can be too long while the interface as a whole has fewer entries. */
static int name_entry(struct ptl_command *command)
{
    const struct ptl_handles *entries = &ptl_library.entries;
    struct ptl_post *post = &command->post;

    if (!ptl_is_pattern(post->source))
        return PTL_PROCESS_INVALID;
    post->me = ptl_new_handle(PTL_KIND_ME);
    if (post->me == PTL_HANDLE_NONE)
        return PTL_NO_SPACE;
    *state_of(post->me) = post->flags & PTL_POST_ME_UNLINK ? PTL_ENTRY_GOES : 0;
    command->wants_result |=
        entries->used - entries->free_count > ptl_longest_list(ptl_library.settings.capacity);
    return PTL_OK;
}

static void note_attachment(const struct ptl_post *post)
{
    uint8_t *state = state_of(post->me);

    *state |= PTL_ENTRY_TAKEN;
    if ((*state & PTL_ENTRY_GOES) && (post->flags & PTL_POST_MD_UNLINK))
        *state |= PTL_ENTRY_MAY_VANISH;
}

/* Makes what the command describes, and stores the handles that are asked for. */
static int make(struct ptl_command *command, ptl_handle_me_t *me, ptl_handle_md_t *md)
{
    struct ptl_post *post = &command->post;
    int result = post->flags & PTL_POST_ENTRY ? name_entry(command) : PTL_OK;

    if (result != PTL_OK) {
        ptl_forget_handle(post->md.handle);
        return result;
    }
    result = ptl_submit(command);
    if (result != PTL_OK)
        return result;
    if (post->me != PTL_HANDLE_NONE && (post->flags & PTL_POST_DESCRIPTOR))
        note_attachment(post);
    if (me)
        *me = post->me;
    if (md)
        *md = post->md.handle;
    return PTL_OK;
}

static int make_with(struct ptl_command *command, const ptl_md_t *md, ptl_unlink_t unlink,
                     ptl_handle_me_t *me, ptl_handle_md_t *handle)
{
    int result = add_descriptor(command, md, unlink);

    return result == PTL_OK ? make(command, me, handle) : result;
}

int PtlMEAttach(ptl_handle_ni_t ni, ptl_pt_index_t portal, ptl_process_id_t id,
                ptl_match_bits_t bits, ptl_match_bits_t ignore, ptl_unlink_t unlink,
                ptl_ins_pos_t position, ptl_handle_me_t *me)
{
    struct ptl_command command = with_entry(id, bits, ignore, unlink, position);
    int result = ptl_enter_ni(ni);

    if (result != PTL_OK)
        return result;
    if (portal >= PTL_PORTALS || !me)
        return ptl_leave(me ? PTL_PT_INDEX_INVALID : PTL_SEGV);
    command.post.portal = portal;
    return ptl_leave(make(&command, me, NULL));
}

int PtlMEAttachAny(ptl_handle_ni_t ni, ptl_pt_index_t *portal, ptl_process_id_t id,
                   ptl_match_bits_t bits, ptl_match_bits_t ignore, ptl_unlink_t unlink,
                   ptl_handle_me_t *me)
{
    struct ptl_command command = with_entry(id, bits, ignore, unlink, PTL_INS_AFTER);
    int result = ptl_enter_ni(ni);

    if (result != PTL_OK)
        return result;
    if (!portal || !me)
        return ptl_leave(PTL_SEGV);
    command.post.portal = PTL_PT_INDEX_ANY;
    command.wants_result = true;
    result = make(&command, me, NULL);
    if (result == PTL_OK)
        *portal = ptl_library.shared->entry.portal;
    return ptl_leave(result);
}

int PtlMEInsert(ptl_handle_me_t base, ptl_process_id_t id, ptl_match_bits_t bits,
                ptl_match_bits_t ignore, ptl_unlink_t unlink, ptl_ins_pos_t position,
                ptl_handle_me_t *me)
{
    struct ptl_command command = with_entry(id, bits, ignore, unlink, position);
    int result = ptl_enter_with(base, PTL_KIND_ME);

    if (result != PTL_OK)
        return result;
    add_base(&command, base);
    return ptl_leave(me ? make(&command, me, NULL) : PTL_SEGV);
}

int PtlMDAttach(ptl_handle_me_t me, ptl_md_t md, ptl_unlink_t unlink, ptl_handle_md_t *handle)
{
    struct ptl_command command = nothing;
    int result = ptl_enter_with(me, PTL_KIND_ME);

    if (result != PTL_OK)
        return result;
    command.post.me = me;
    command.wants_result = (*state_of(me) & PTL_ENTRY_TAKEN) != 0;
    return ptl_leave(make_with(&command, &md, unlink, NULL, handle));
}

int PtlMDBind(ptl_handle_ni_t ni, ptl_md_t md, ptl_unlink_t unlink, ptl_handle_md_t *handle)
{
    struct ptl_command command = nothing;
    int result = ptl_enter_ni(ni);

    if (result != PTL_OK)
        return result;
    return ptl_leave(handle ? make_with(&command, &md, unlink, NULL, handle) : PTL_SEGV);
}

int PtlMEMDAttach(ptl_handle_ni_t ni, ptl_pt_index_t portal, ptl_process_id_t id,
                  ptl_match_bits_t bits, ptl_match_bits_t ignore, ptl_unlink_t me_unlink,
                  ptl_ins_pos_t position, ptl_md_t md, ptl_unlink_t md_unlink, ptl_handle_me_t *me,
                  ptl_handle_md_t *md_handle)
{
    struct ptl_command command = with_entry(id, bits, ignore, me_unlink, position);
    int result = ptl_enter_ni(ni);

    if (result != PTL_OK)
        return result;
    if (portal >= PTL_PORTALS)
        return ptl_leave(PTL_PT_INDEX_INVALID);
    command.post.portal = portal;
    return ptl_leave(make_with(&command, &md, md_unlink, me, md_handle));
}

int PtlMEMDPost(ptl_handle_ni_t ni, ptl_handle_me_t base, ptl_process_id_t id,
                ptl_match_bits_t bits, ptl_match_bits_t ignore, ptl_unlink_t me_unlink,
                ptl_ins_pos_t position, ptl_md_t md, ptl_unlink_t md_unlink, ptl_handle_me_t *me,
                ptl_handle_md_t *md_handle, ptl_handle_eq_t empty)
{
    struct ptl_command command = with_entry(id, bits, ignore, me_unlink, position);
    int result = ptl_enter_ni(ni);

    if (result != PTL_OK)
        return result;
    if (!ptl_is_live(base, PTL_KIND_ME))
        return ptl_leave(PTL_ME_INVALID);
    if (!add_condition(&command, empty))
        return ptl_leave(PTL_EQ_INVALID);
    add_base(&command, base);
    return ptl_leave(make_with(&command, &md, md_unlink, me, md_handle));
}

static int unlink_object(ptl_handle_any_t handle, enum ptl_handle_kind kind,
                         enum ptl_operation operation)
{
    struct ptl_command command = {.operation = operation, .wants_result = true, .handle = handle};
    int result = ptl_enter_with(handle, kind);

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
    struct ptl_command command = nothing;
    int result = ptl_enter_with(handle, PTL_KIND_MD);

    if (result != PTL_OK)
        return result;
    if (!add_condition(&command, empty))
        return ptl_leave(PTL_EQ_INVALID);
    struct ptl_extent *known = &ptl_library.extents[ptl_slot(handle)];
    struct ptl_extent extent = *known;

    command.operation = PTL_OP_MD_UPDATE;
    command.wants_result = true;
    command.post.md.handle = handle;
    if (new_md)
        result = ptl_prepare_descriptor(&command, new_md, &extent);
    if (result == PTL_OK)
        result = ptl_submit(&command);
    if (result != PTL_OK)
        return ptl_leave(result);
    if (new_md && known->has_asked && extent.sure_uses != PTL_ENDLESS)
        extent.sure_uses = 0; /* responses that are still to come will count against it */
    *known = extent;
    if (old_md)
        *old_md = ptl_library.shared->md;
    return ptl_leave(PTL_OK);
}
