/* Where the bytes go: offsets, truncation, max_size and segment arrays. */
#include "suite.h"

static void lands(ptl_handle_md_t md, ptl_size_t offset, ptl_size_t length)
{
    ptl_event_t event = AWAIT(served, PUT_END);

    EQUAL(event.md_handle, md);
    EQUAL(event.offset, offset);
    EQUAL(event.mlength, length);
    HOLDS((char *)event.md.start - incoming + offset, 0, length);
}

/* Takes what the entries before it pass on, and keeps none of it. */
static ptl_handle_md_t add_overflow(void)
{
    return expose(0, inbox(0, PUTS | PTL_MD_TRUNCATE), PTL_RETAIN).md;
}

/* Puts and gets share it, the request's is ignored, and starting an operation does not move it. */
static void local_offsets(void)
{
    char *space = incoming + KIB;
    ptl_handle_md_t md = expose(0, region(space, 100, ANYTHING, served), PTL_RETAIN).md;
    ptl_handle_md_t overflow = add_overflow();

    memcpy(space + 50, ours, 10);
    OK(PtlPutRegion(md, 0, 20, PTL_NO_ACK_REQ, self, PORTAL, 0, 1, 0, 0));
    AWAIT(served, SEND_END);
    expected_drops++;
    meet();
    put(0, 5, 70);
    lands(md, 0, 5);
    put(0, 45, 1000);
    lands(md, 5, 45);
    meet();
    fetch(0, 10, 3);
    EQUAL(AWAIT(served, GET_END).offset, 50);
    HOLDS(0, 0, 10);
    memset(space + 50, 0, 10);
    put(0, 41, 0);
    lands(overflow, 0, 0);
    put(0, 40, 0);
    lands(md, 60, 40);
    put(0, 0, 0);
    lands(md, 100, 0);
}

static void remote_offsets(void)
{
    ptl_handle_md_t md = expose(0, inbox(100, PUTS | PTL_MD_MANAGE_REMOTE), PTL_RETAIN).md;
    ptl_handle_md_t overflow = add_overflow();
    const ptl_size_t fitting[][2] = {{60, 40}, {0, 33}, {40, 1}, {100, 0}};
    const ptl_size_t misfits[][2] = {{61, 40}, {101, 0}, {UINT64_MAX, 2}, {1UL << 32, 1}};

    meet();
    for (size_t i = 0; i < COUNT_OF(fitting); i++) {
        put(0, fitting[i][1], fitting[i][0]);
        lands(md, fitting[i][0], fitting[i][1]);
    }
    for (size_t i = 0; i < COUNT_OF(misfits); i++) {
        put(0, misfits[i][1], misfits[i][0]);
        lands(overflow, 0, 0);
    }
}

static void truncated_puts(void)
{
    const ptl_size_t cuts[][2] = {{8, 0}, {32, 31}, {33, 32}, {5000, 1}, {LONGEST_COPY + 1, 5000}};
    ptl_handle_md_t md = bind_md(region(ours, BUFFER_BYTES, ENDS_ONLY, sent), PTL_RETAIN);

    for (size_t i = 0; i < COUNT_OF(cuts); i++) {
        ptl_size_t length = cuts[i][0], room = cuts[i][1];

        expose(i, inbox(room, PUTS | PTL_MD_TRUNCATE), PTL_RETAIN);
        meet();
        OK(PtlPutRegion(md, 0, length, PTL_ACK_REQ, partner, PORTAL, 0, i, 0, 0));
        ptl_event_t end = AWAIT(served, PUT_END);
        CHECK(end.rlength == length && end.mlength == room);
        HOLDS(0, 0, room);
        EQUAL(incoming[room], 0);
        EQUAL(AWAIT(sent, SEND_END).mlength, length);
        ptl_event_t ack = AWAIT(sent, ACK);
        CHECK(ack.rlength == length && ack.mlength == room);
    }
}

/* Even with truncation, an offset beyond the end never fits. */
static void truncated_gets(void)
{
    unsigned options = GETS | PTL_MD_TRUNCATE | PTL_MD_MANAGE_REMOTE;
    const ptl_size_t offsets[] = {0, 67, 68, 100};

    expose(0, region(ours, 100, options, served), PTL_RETAIN);
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        ptl_size_t room = 100 - offsets[i];

        meet();
        ptl_event_t reply = fetch(0, 5000, offsets[i]), end = AWAIT(served, GET_END);
        CHECK(reply.rlength == 5000 && reply.mlength == room);
        CHECK(end.rlength == 5000 && end.mlength == room);
        HOLDS(0, offsets[i], room);
    }
    OK(PtlGet(bind_md(region(incoming, 8, 0, PTL_EQ_NONE), PTL_RETAIN), partner, PORTAL, 0, 0,
              101));
    expected_drops++;
}

/* A low-water mark, and no cap on a message. With exactly that much left, the descriptor stays. */
static void max_size(void)
{
    ptl_md_t md = inbox(100, PUTS | PTL_MD_MAX_SIZE);

    md.max_size = 30;
    ptl_handle_md_t kept = expose(0, md, PTL_RETAIN).md;
    ptl_handle_md_t removed = expose(0, md, PTL_UNLINK).md;
    ptl_handle_md_t overflow = add_overflow();

    meet();
    put(0, 70, 0);
    lands(kept, 0, 70);
    put(0, 1, 0);
    lands(kept, 70, 1);
    meet();
    put(0, 71, 0);
    lands(removed, 0, 71);
    if (!IS_CRAY)
        EQUAL(AWAIT(served, UNLINK).md_handle, removed);
    put(0, 0, 0);
    lands(overflow, 0, 0);
    GIVES(PtlMDUnlink(removed), PTL_MD_INVALID);
    OK(PtlMDUnlink(kept));
}

#define SEGMENTED_BYTES 5000

/* The segments lie backwards in memory, with gaps, and one is empty. */
static const ptl_size_t layout[][2] = {{7000, 3}, {6990, 0}, {6900, 40}, {2000, 4500}, {1, 457}};

static ptl_md_t segmented(ptl_md_iovec_t *segments, char *base, unsigned options,
                          ptl_handle_eq_t eq)
{
    for (size_t i = 0; i < COUNT_OF(layout); i++)
        segments[i] = (ptl_md_iovec_t){base + layout[i][0], layout[i][1]};
    return region(segments, COUNT_OF(layout), options | PTL_MD_IOVEC, eq);
}

static size_t place_of(ptl_size_t offset, bool is_segmented)
{
    size_t i = 0;

    if (!is_segmented)
        return offset;
    for (; offset >= layout[i][1]; i++)
        offset -= layout[i][1];
    return layout[i][0] + offset;
}

static void move_segments(bool is_get, bool gathers, bool scatters)
{
    const ptl_size_t moves[][3] = {
        {0, 0, SEGMENTED_BYTES}, {1, 30, 20}, {4540, 2, 33}, {2, 44, 4900}};
    const unsigned options = ANYTHING | PTL_MD_MANAGE_REMOTE;
    ptl_md_iovec_t from_segments[COUNT_OF(layout)], to_segments[COUNT_OF(layout)];
    ptl_md_t from = gathers ? segmented(from_segments, ours, options, PTL_EQ_NONE)
                            : region(ours, SEGMENTED_BYTES, options, PTL_EQ_NONE);
    ptl_md_t to = scatters ? segmented(to_segments, incoming, options, served)
                           : inbox(SEGMENTED_BYTES, options);
    ptl_handle_me_t me = expose(0, is_get ? from : to, PTL_RETAIN).me;
    ptl_handle_md_t md = bind_md(is_get ? to : from, PTL_RETAIN);

    memset(from_segments, 0, sizeof from_segments); /* the library has its own copies */
    memset(to_segments, 0, sizeof to_segments);
    for (size_t i = 0; i < COUNT_OF(moves); i++) {
        ptl_size_t read_at = moves[i][0], write_at = moves[i][1], length = moves[i][2];

        meet();
        if (is_get)
            OK(PtlGetRegion(md, write_at, length, partner, PORTAL, 0, 0, read_at));
        else
            OK(PtlPutRegion(md, read_at, length, PTL_NO_ACK_REQ, partner, PORTAL, 0, 0, write_at,
                            0));
        if (is_get && IS_CRAY)
            AWAIT(served, SEND_END);
        ptl_event_t end = is_get ? AWAIT(served, REPLY_END) : AWAIT(served, PUT_END);
        CHECK(end.mlength == length && end.md.start == to.start && end.md.length == to.length);
        for (ptl_size_t byte = 0; byte < length; byte++)
            HOLDS(place_of(write_at + byte, scatters), place_of(read_at + byte, gathers), 1);
    }
    meet();
    OK(unlink_when_idle(me));
}

static void segmented_puts(void)
{
    move_segments(false, true, false);
    move_segments(false, false, true);
    move_segments(false, true, true);
}

static void segmented_gets(void)
{
    move_segments(true, true, false);
    move_segments(true, false, true);
    move_segments(true, true, true);
}

/* The offset and the room are those of the joined region, and PtlPut sends all of it. */
static void the_most_segments(void)
{
    const int count = limits.max_md_iovecs;
    ptl_md_iovec_t *segments = calloc(count, sizeof *segments);

    for (int i = 0; i < count; i++)
        segments[i] = (ptl_md_iovec_t){incoming + 4 * i, 3};
    expose(0, region(segments, count, PUTS | PTL_MD_IOVEC | PTL_MD_TRUNCATE, served), PTL_RETAIN);
    ptl_md_iovec_t halves[] = {{ours + 1, count}, {ours + 1 + count, 2 * count}};
    ptl_handle_md_t md = bind_md(region(halves, 2, PTL_MD_IOVEC | ENDS_ONLY, sent), PTL_RETAIN);

    meet();
    put(0, 1, 0);
    OK(PtlPut(md, PTL_NO_ACK_REQ, partner, PORTAL, 0, 0, 0, 0));
    AWAIT(sent, SEND_END);
    AWAIT(served, PUT_END);
    ptl_event_t end = AWAIT(served, PUT_END);
    CHECK(end.offset == 1 && end.rlength == 3UL * count && end.mlength == end.rlength - 1);
    for (int i = 0; i < count; i++)
        HOLDS(4 * i, 3 * i, 3);
    free(segments);
}

const struct test_case region_cases[] = {
    CASE(local_offsets),  CASE(remote_offsets),    CASE(truncated_puts),
    CASE(truncated_gets), CASE(max_size),          CASE(segmented_puts),
    CASE(segmented_gets), CASE(the_most_segments), {0},
};
