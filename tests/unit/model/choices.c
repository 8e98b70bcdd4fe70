/* Random arguments: from few enough values that they often meet, and now and then a bad one. */
#include "tests/unit/model/trial.h"

#define MOST_SEGMENTS 4
#define CRAY_PID_MASK 0xffff

struct trial trial;

/* Knuth's linear congruential generator. */
unsigned below(unsigned limit)
{
    trial.random = trial.random * 6364136223846793005 + 1442695040888963407;
    return (trial.random >> 33) % limit;
}

bool one_in(unsigned count)
{
    return below(count) == 0;
}

ptl_process_id_t some_peer(void)
{
    ptl_nid_t nid = PEER_NID + below(2);

    return (ptl_process_id_t){nid, PEER_PID + below(2)};
}

ptl_process_id_t some_pattern(void)
{
    ptl_process_id_t id = some_peer();

    if (!one_in(4))
        id.nid = PTL_NID_ANY;
    if (!one_in(4))
        id.pid = PTL_PID_ANY;
    return id;
}

/* Beside Cray's pid is padding, which may hold anything. */
ptl_process_id_t in_dialect(ptl_process_id_t id)
{
    if (trial.is_cray)
        id.pid = (id.pid & CRAY_PID_MASK) | below(CRAY_PID_MASK) << 16;
    return id;
}

ptl_pt_index_t some_portal(void)
{
    if (one_in(20))
        return MODEL_PORTALS - 1 + below(2);
    return one_in(5);
}

ptl_match_bits_t some_bits(void)
{
    ptl_match_bits_t top = one_in(4);

    return top << 63 | one_in(4);
}

ptl_size_t some_length(void)
{
    return one_in(8) ? 0 : below(one_in(4) ? MODEL_REGION : 24);
}

ptl_size_t some_offset(void)
{
    if (one_in(16))
        return one_in(2) ? UINT64_MAX - below(8) : (1ULL << 32) + below(8);
    return one_in(2) ? 0 : some_length();
}

static ptl_handle_any_t some_bad_handle(void)
{
    const ptl_handle_any_t handles[] = {0, PTL_INVALID_HANDLE, PTL_HANDLE_NONE, lone.ni};

    return handles[below(COUNT_OF(handles))];
}

/* These three look for a live object for a while, and so give a stale handle some of the time. */
static unsigned patience(void)
{
    return one_in(10) ? 0 : 50;
}

ptl_handle_me_t some_entry(void)
{
    if (!model.entry_count || one_in(50))
        return some_bad_handle();
    for (unsigned tries = patience();; tries--) {
        const struct model_entry *entry = &model.entries[below(model.entry_count)];

        if (entry->is_live || !tries)
            return entry->handle;
    }
}

ptl_handle_md_t some_descriptor(void)
{
    if (!model.descriptor_count || one_in(50))
        return one_in(2) ? some_entry() : some_bad_handle();
    for (unsigned tries = patience();; tries--) {
        const struct model_descriptor *md = &model.descriptors[below(model.descriptor_count)];

        if (md->is_live || !tries)
            return md->handle;
    }
}

ptl_handle_eq_t some_queue(void)
{
    if (one_in(50))
        return one_in(2) ? some_entry() : some_bad_handle();
    for (unsigned tries = patience();; tries--) {
        const struct model_queue *queue = model.queues[below(model.queue_count)];

        if (queue->is_live || !tries)
            return queue->handle;
    }
}

static unsigned some_options(void)
{
    static const struct {
        unsigned option, percent;
        bool is_cray;
    } options[] = {
        {PTL_MD_OP_PUT, 85, false},
        {PTL_MD_OP_GET, 75, false},
        {PTL_MD_MANAGE_REMOTE, 40, false},
        {PTL_MD_TRUNCATE, 50, false},
        {PTL_MD_ACK_DISABLE, 20, false},
        {PTL_MD_MAX_SIZE, 25, false},
        {PTL_MD_EVENT_START_DISABLE, 35, false},
        {PTL_MD_EVENT_END_DISABLE, 20, false},
        {PTL_MD_EVENT_AUTO_UNLINK_ENABLE, 40, true},
        {PTL_MD_EVENT_MANUAL_UNLINK_ENABLE, 25, true},
        {PTL_MD_FLAG_AUTO_UNLINK, 15, true},
        {PTL_MD_LUSTRE_COMPLETION_SEMANTICS, 25, true},
        {PTL_MD_LOCAL_ALIGN8, 25, true},
        {PTL_MD_PHYS, 1, true},
    };
    unsigned chosen = 0;

    for (unsigned i = 0; i < COUNT_OF(options); i++)
        if (below(100) < options[i].percent && (trial.is_cray || !options[i].is_cray))
            chosen |= options[i].option;
    return chosen;
}

static void *some_start(ptl_size_t length)
{
    if (length == 0 && one_in(2))
        return NULL;
    return trial.memory + below(MODEL_MEMORY - length);
}

/* The array is used again at once, so whoever keeps a pointer to it is found out. */
static void make_segments(ptl_md_t *md)
{
    static ptl_md_iovec_t segments[MOST_SEGMENTS];

    md->options |= PTL_MD_IOVEC;
    md->start = segments;
    md->length = below(MOST_SEGMENTS + 1);
    for (unsigned i = 0; i < md->length; i++) {
        segments[i].iov_len = one_in(6) ? 0 : below(MODEL_REGION / MOST_SEGMENTS);
        segments[i].iov_base = some_start(segments[i].iov_len);
    }
}

/* How the core spends its pool of segments is no rule of Portals, so runs stay well within it. */
static bool has_room_for_segments(void)
{
    unsigned pieces = 0;

    for (unsigned i = 0; i < model.descriptor_count; i++)
        pieces += model.descriptors[i].is_live ? model.descriptors[i].pieces : 0;
    return pieces + MOST_SEGMENTS <= LONE_CAPACITY / 2;
}

ptl_md_t some_md(void)
{
    ptl_md_t md = {.options = some_options()};

    md.length = one_in(12) ? 0 : below(MODEL_REGION + 1);
    md.start = some_start(md.length);
    md.threshold = one_in(3) ? PTL_MD_THRESH_INF : (int)below(5);
    md.max_size = below(MODEL_REGION / 2);
    md.user_ptr = trial.memory + below(MODEL_MEMORY);
    md.eq_handle = one_in(8) ? PTL_EQ_NONE : some_queue();
    if (one_in(3) && has_room_for_segments())
        make_segments(&md);
    if (one_in(100))
        md.start = NULL;
    if (one_in(100))
        md.threshold = PTL_MD_THRESH_INF - 1;
    return md;
}
