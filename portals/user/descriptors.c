/* Turning a program's description of memory into a command, and what is known of it beforehand. */
#include "portals/user/library.h"

static uint32_t sure_uses(const ptl_md_t *md, bool is_served)
{
    bool is_open_to_peers = is_served && (md->options & (PTL_MD_OP_PUT | PTL_MD_OP_GET));

    if (is_open_to_peers && (md->threshold > 0 || (md->options & PTL_MD_MAX_SIZE)))
        return 0;
    return md->threshold == PTL_MD_THRESH_INF ? PTL_ENDLESS : (uint32_t)md->threshold;
}

/* Only a NIC's verdict would come too late, and only then does the library have the map. */
static struct ptl_region look_up(const void *start, uint64_t length)
{
    if (!ptl_library.mailbox || length == 0)
        return (struct ptl_region){.valid = true, .writable = true};
    return ptl_translate(ptl_library.address_map, (uint64_t)start, length);
}

static int send_segments(const ptl_md_t *md, struct ptl_extent *extent)
{
    const ptl_md_iovec_t *segments = md->start;
    int result = PTL_OK;

    if (md->length > PTL_MAX_SEGMENTS || (md->length && !segments))
        return PTL_MD_ILLEGAL;
    extent->bytes = 0;
    extent->writable = true;
    for (uint32_t i = 0; i < md->length && result == PTL_OK; i++) {
        ptl_md_iovec_t segment = segments[i];

        extent->bytes += segment.iov_len;
        extent->writable &= look_up(segment.iov_base, segment.iov_len).writable;
        result = ptl_submit(&(struct ptl_command){
            .operation = PTL_OP_SEGMENT,
            .segment = {(uint64_t)segment.iov_base, segment.iov_len, i},
        });
    }
    return result;
}

/* The caller has set the extent's `is_served`. Returns a Portals result. */
int ptl_prepare_descriptor(struct ptl_command *command, const ptl_md_t *md,
                           struct ptl_extent *extent)
{
    struct ptl_md_spec *spec = &command->post.md;

    spec->start = (uint64_t)md->start;
    spec->length = md->length;
    spec->max_size = md->max_size;
    spec->user_ptr = (uint64_t)md->user_ptr;
    spec->threshold = md->threshold;
    spec->options = md->options;
    spec->eq = md->eq_handle;
    command->post.flags |= PTL_POST_DESCRIPTOR;
    extent->sure_uses = sure_uses(md, extent->is_served);
    extent->is_cray = md->options & PTL_MD_CRAY_RULES;

    if (md->eq_handle != PTL_EQ_NONE && !ptl_find_reader(md->eq_handle))
        return PTL_EQ_INVALID;
    if (md->options & PTL_MD_IOVEC) {
        command->wants_result = true;
        return send_segments(md, extent);
    }
    struct ptl_region region = look_up(md->start, md->length);

    extent->bytes = md->length;
    extent->writable = region.writable;
    return ptl_library.mailbox ? ptl_check_spec(spec, &region) : PTL_OK;
}
