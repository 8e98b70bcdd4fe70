/* Segment arrays at either end of a transfer, between nodes and within one. */
#include "tests/unit/rig_pair.h"

#define SPANS 6
#define USED  (48UL * PTL_PAGE_BYTES) /* of a rank's bytes */
#define TOTAL (WIRE_WINDOW * WIRE_PAYLOAD_BYTES + 9000)

/* Each has TOTAL bytes. The last two go out of order, cross pages, and have empty segments. */
static const struct layout {
    uint32_t count;
    struct span spans[SPANS];
} layouts[] = {
    {0, {{0, TOTAL}}},
    {6, {{4090, 11}, {0, 0}, {100, 1}, {50001, TOTAL - 8204}, {8192, 8192}, {7, 0}}},
    {5, {{9, 0}, {190000, 20}, {180000, 4097}, {3, TOTAL - 4118}, {170000, 1}}},
};

static const struct span parts[] = {
    {0, TOTAL}, {5, SHORT}, {11, 1}, {12, SHORT + 1}, {TOTAL - 8200, 8200}, {TOTAL, 0},
};

struct end {
    struct rank *rank;
    const struct layout *layout;
};

static ptl_handle_md_t describe(struct end end, unsigned options)
{
    if (!end.layout->count)
        return rank_describe(end.rank, TOTAL, options);
    return rank_describe_spans(end.rank, end.layout->spans, end.layout->count, options);
}

static uint8_t *byte_of(struct end end, uint64_t offset)
{
    const struct span *span = end.layout->spans;

    while (offset >= span->length)
        offset -= span++->length;
    return rank_byte(end.rank, span->start + offset);
}

/* Clears what it has checked, so that anything left over is a byte that went astray. */
static void assert_copied(struct end from, struct end to, struct span part)
{
    for (uint64_t offset = part.start; offset < part.start + part.length; offset++) {
        if (*byte_of(to, offset) != *byte_of(from, offset))
            fail_msg("byte %lu differs", offset);
        *byte_of(to, offset) = 0;
    }
}

static void transfer_each_part(struct end own, struct end other, bool as_gets)
{
    struct end from = as_gets ? other : own, to = as_gets ? own : other;

    rank_fill(from.rank, 0, USED, SEED);
    for (const struct span *part = parts; part < parts + COUNT_OF(parts); part++) {
        rank_submit(initiator, as_gets ? get_of(md, target, part->start, part->length)
                                       : put_of(md, target, part->start, part->length, false));
        rig_settle();
        const ptl_event_t *end =
            rank_expect(target, as_gets ? PTL_EVENT_GET_END : PTL_EVENT_PUT_END, PTL_NI_OK);

        assert_true(end->offset == part->start && end->mlength == part->length);
        rank_expect(initiator, as_gets ? PTL_EVENT_REPLY_END : PTL_EVENT_SEND_END, PTL_NI_OK);
        assert_copied(from, to, *part);
    }
    assert_true(rank_holds(to.rank, 0, USED, 0));
    rank_fill(from.rank, 0, USED, 0);
}

static void transfer_between_layouts(uint32_t target_nid)
{
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        struct end own = {initiator = rank_open(0, MAILBOX, initiator_mode), &layouts[i]};
        struct end other = {target = rank_open(target_nid, MAILBOX + 1, target_mode),
                            &layouts[(i + 1) % COUNT_OF(layouts)]};

        md = describe(own, 0);
        describe(other, SERVE_ALL);
        transfer_each_part(own, other, false);
        transfer_each_part(own, other, true);
        rank_close(initiator);
        rank_close(target);
    }
}

TEST(between_nodes_on_a_bad_wire)
{
    rig.fault_percent = 2;
    transfer_between_layouts(1);
    assert_true(rig.faults > 0);
}

TEST(within_a_node)
{
    transfer_between_layouts(0);
}

TEST(a_segment_outside_the_process_spoils_the_whole_descriptor)
{
    const struct span spans[] = {{0, 8}, {sizeof(struct rank_memory) - 7, 8}, {8, 8}};

    initiator = rank_open(0, MAILBOX, initiator_mode);
    rank_stage(initiator, spans, COUNT_OF(spans));
    assert_int_equal(rank_call(initiator, post_of(initiator, COUNT_OF(spans), PTL_MD_IOVEC)),
                     PTL_MD_ILLEGAL);
    rank_stage(initiator, spans, 1);
    assert_int_equal(rank_call(initiator, post_of(initiator, 2, PTL_MD_IOVEC)), PTL_MD_ILLEGAL);
    rank_stage(initiator, spans, 1);
    assert_int_equal(rank_call(initiator, post_of(initiator, 1, PTL_MD_IOVEC)), PTL_OK);
    rank_close(initiator);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(between_nodes_on_a_bad_wire),
        RIG_TEST(within_a_node),
        RIG_TEST(a_segment_outside_the_process_spoils_the_whole_descriptor),
    };

    return rig_run_tests(tests, COUNT_OF(tests));
}
