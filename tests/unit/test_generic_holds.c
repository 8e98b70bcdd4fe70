/* Memory that a kernel has pinned stays so while it is in use, and no longer. */
#include "tests/unit/rig_pair.h"

#define QUEUE_HOLDS 1
#define SPANS       3

static const struct span spans[RIG_CAPACITY + 1] = {
    {0, TWO_WINDOWS}, {1, 1},  {2, 1},  {3, 1},  {4, 1},  {5, 1},  {6, 1},  {7, 1},  {8, 1},
    {9, 1},           {10, 1}, {11, 1}, {12, 1}, {13, 1}, {14, 1}, {15, 1}, {16, 1},
};

static int unlink_md(struct rank *rank, ptl_handle_md_t handle)
{
    return rank_call(rank, (struct ptl_command){.operation = PTL_OP_MD_UNLINK, .handle = handle});
}

/* Gives a descriptor so many segments or, with none, a plain region. */
static int update(struct rank *rank, ptl_handle_md_t handle, uint32_t count)
{
    struct ptl_command command =
        post_of(rank, count ? count : TWO_WINDOWS, count ? PTL_MD_IOVEC : 0);

    rank->handles--;
    command.operation = PTL_OP_MD_UPDATE;
    command.post.md.handle = handle;
    rank_stage(rank, spans, count);
    return rank_call(rank, command);
}

static int bind_segments(struct rank *rank, uint32_t count)
{
    rank_stage(rank, spans, count);
    return rank_call(rank, post_of(rank, count, PTL_MD_IOVEC));
}

static void open_pinning_pair(void)
{
    initiator_mode = target_mode = PAGED;
    open_pair(RIG_BYTES);
}

TEST(each_way_of_removal_releases)
{
    open_pinning_pair();
    struct ptl_command once = post_of(target, RIG_BYTES, SERVE_ALL),
                       entry = post_of(target, 1, PTL_MD_OP_GET);

    once.post.md.threshold = 1;
    once.post.flags |= PTL_POST_MD_UNLINK;
    rank_submit(target, once);
    rank_submit(target, entry);
    assert_int_equal(target->holds, QUEUE_HOLDS + 3);
    rank_submit(initiator, put_of(md, target, 0, TWO_WINDOWS, false));
    rig_settle();
    assert_int_equal(target->holds, QUEUE_HOLDS + 2);
    rank_submit(target,
                (struct ptl_command){.operation = PTL_OP_ME_UNLINK, .handle = entry.post.me});
    assert_int_equal(target->holds, QUEUE_HOLDS + 1);

    assert_int_equal(unlink_md(initiator, md), PTL_OK);
    rank_submit(initiator, (struct ptl_command){.operation = PTL_OP_EQ_FREE, .handle = RIG_QUEUE});
    assert_int_equal(initiator->holds, 0);
    rank_stage(target, spans, SPANS);
    rank_close(target);
}

TEST(memory_that_an_update_replaces_is_held_until_its_transfers_end)
{
    open_pinning_pair();
    rank_submit(initiator, put_of(md, target, 0, TWO_WINDOWS, false));
    assert_int_equal(update(initiator, md, SPANS), PTL_OK);
    rank_submit(initiator, put_of(md, target, 0, TWO_WINDOWS + SPANS - 1, false));
    assert_int_equal(update(initiator, md, 0), PTL_OK);
    assert_int_equal(unlink_md(initiator, md), PTL_MD_IN_USE);
    assert_int_equal(initiator->holds, QUEUE_HOLDS + 1 + SPANS + 1);
    rig_settle();
    assert_int_equal(initiator->holds, QUEUE_HOLDS + 1);
    rank_expect(target, PTL_EVENT_PUT_END, PTL_NI_OK);
    rank_expect(target, PTL_EVENT_PUT_END, PTL_NI_OK);
    assert_true(rank_holds(target, 0, TWO_WINDOWS, SEED));
    assert_int_equal(*rank_byte(target, TWO_WINDOWS + 1), *rank_byte(initiator, 2));
}

TEST(a_refused_command_keeps_no_hold)
{
    open_pinning_pair();
    struct ptl_command taken = post_of(initiator, 1, 0), stale = taken, unmet = taken;
    struct ptl_command queue = {.operation = PTL_OP_EQ_ALLOC, .queue = {0, 2, RIG_QUEUE}};

    taken.post.md.handle = md;
    stale.post.md.eq++;
    unmet.post.condition = (struct ptl_condition){RIG_QUEUE, 1};
    assert_int_equal(rank_call(initiator, taken), PTL_NO_SPACE);
    assert_int_equal(rank_call(initiator, stale), PTL_EQ_INVALID);
    assert_int_equal(rank_call(initiator, unmet), PTL_MD_NO_UPDATE);
    assert_int_equal(rank_call(initiator, queue), PTL_NO_SPACE);
    assert_int_equal(update(initiator, md + 1, SPANS), PTL_MD_INVALID);
    assert_int_equal(initiator->holds, QUEUE_HOLDS + 1);
}

/* Makes a descriptor, and changes it twice while it is busy. Returns the result that stopped it. */
static int live_a_life(bool closes_midway)
{
    struct ptl_command post = post_of(initiator, TWO_WINDOWS, 0);
    int result = rank_call(initiator, post);

    md = post.post.md.handle;
    if (result != PTL_OK)
        return result;
    rank_submit(initiator, put_of(md, target, 0, TWO_WINDOWS, false));
    result = update(initiator, md, SPANS);
    if (result == PTL_OK)
        result = update(initiator, md, 0);
    if (result == PTL_OK)
        result = update(initiator, md, SPANS);
    if (!closes_midway) {
        rig_settle();
        rank_expect(initiator, PTL_EVENT_SEND_END, PTL_NI_OK);
        assert_int_equal(unlink_md(initiator, md), PTL_OK);
    }
    return result;
}

#define LIFE_PINS     (2 + 2 * SPANS)
#define LIFE_SEGMENTS (2 + 2 * SPANS) /* a plain region that is replaced in use takes one too */

TEST(the_nth_pin_fails)
{
    open_pinning_pair();
    for (unsigned n = 1; n <= LIFE_PINS + 1; n++) {
        for (int closes_midway = 0; closes_midway < 2; closes_midway++) {
            rank_close(initiator);
            rank_open(0, MAILBOX, PAGED)->pins_left = n;
            assert_int_equal(live_a_life(closes_midway), n <= LIFE_PINS ? PTL_MD_ILLEGAL : PTL_OK);
            initiator->pins_left = 0;
            if (closes_midway)
                continue;
            assert_int_equal(initiator->holds, QUEUE_HOLDS);
            assert_int_equal(bind_segments(initiator, RIG_CAPACITY), PTL_OK);
        }
    }
    rank_close(initiator);
}

TEST(the_nth_segment_is_not_to_be_had)
{
    open_pinning_pair();
    for (unsigned left = 0; left <= LIFE_SEGMENTS; left++) {
        rank_close(initiator);
        rank_open(0, MAILBOX, PAGED);
        assert_int_equal(bind_segments(initiator, RIG_CAPACITY - left), PTL_OK);
        assert_int_equal(live_a_life(false), left < LIFE_SEGMENTS ? PTL_NO_SPACE : PTL_OK);
        assert_int_equal(initiator->holds, QUEUE_HOLDS + RIG_CAPACITY - left);
        assert_int_equal(bind_segments(initiator, left + 1), PTL_NO_SPACE);
        assert_int_equal(bind_segments(initiator, left), PTL_OK);
    }
    rank_close(initiator);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(each_way_of_removal_releases),
        RIG_TEST(memory_that_an_update_replaces_is_held_until_its_transfers_end),
        RIG_TEST(a_refused_command_keeps_no_hold),
        RIG_TEST(the_nth_pin_fails),
        RIG_TEST(the_nth_segment_is_not_to_be_had),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
