/* PtlGetPut and PtlAtomic. */
#include "suite.h"

#define ROUNDS        25
#define FIRST_CONTENT 200 /* where in a rank's bytes its cell's are from */

/* Gives the start of `ours`, and returns the length of what came back into `incoming`. */
static ptl_size_t swap(ptl_size_t length, ptl_size_t room, ptl_size_t remote_offset)
{
    ptl_handle_md_t giver = bind_md(region(ours, length, 0, PTL_EQ_NONE), PTL_RETAIN);
    ptl_handle_md_t taker = bind_md(region(incoming, room, ENDS_ONLY, sent), PTL_RETAIN);

    OK(PtlGetPut(taker, giver, partner, PORTAL, 0, 0, remote_offset, 0));
    return AWAIT(sent, REPLY_END).mlength;
}

static void swap_lengths(void)
{
    const ptl_size_t most = limits.max_getput_md, lengths[] = {0, 1, 8, most};
    char cell[most + 1];

    expose(0, region(cell, sizeof cell, ANYTHING | PTL_MD_MANAGE_REMOTE, served), PTL_RETAIN);
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        memcpy(cell, ours + FIRST_CONTENT, sizeof cell);
        meet();
        EQUAL(swap(lengths[i], most + 1, 0), lengths[i]);
        HOLDS(0, FIRST_CONTENT, lengths[i]);
        EQUAL(AWAIT(served, GETPUT_END).mlength, lengths[i]);
        CHECK(take_bytes(cell, theirs, lengths[i]));
        EQUAL(cell[lengths[i]], ours[FIRST_CONTENT + lengths[i]]);
    }
    ptl_handle_md_t md = bind_md(inbox(most + 1, 0), PTL_RETAIN);
    GIVES(PtlGetPut(md, md, partner, PORTAL, 0, 0, 0, 0), PTL_MD_ILLEGAL);
}

/* A swap needs both operations, has a put's offsets and truncation, and may cross segments. */
static void swaps_match_as_puts_do(void)
{
    char cell[12];
    ptl_md_iovec_t segments[] = {{cell, 3}, {cell + 3, 9}};

    memcpy(cell, ours + FIRST_CONTENT, sizeof cell);
    expose(0, inbox(100, PUTS), PTL_RETAIN);
    expose(0, inbox(100, GETS), PTL_RETAIN);
    expose(0, region(segments, 2, ANYTHING | PTL_MD_IOVEC | PTL_MD_TRUNCATE, served), PTL_RETAIN);
    meet();
    EQUAL(swap(8, 5, 99), 5); /* the reply is cut, but the target takes it all */
    HOLDS(0, FIRST_CONTENT, 5);
    EQUAL(AWAIT(served, GETPUT_END).mlength, 8);
    EQUAL(swap(8, 8, 99), 4);
    HOLDS(0, FIRST_CONTENT + 8, 4);
    ptl_event_t end = AWAIT(served, GETPUT_END);
    CHECK(end.offset == 8 && end.rlength == 8 && end.mlength == 4);
    CHECK(take_bytes(cell, theirs, 8) && take_bytes(cell + 8, theirs, 4));
}

/* Each token goes into rank 0's cell once, so it must come out once, and whole. */
static void swaps_from_every_rank(void)
{
    const size_t words = limits.max_getput_md / sizeof(uint64_t), tokens = ranks * ROUNDS + 1;
    uint64_t cell[words], hand[words], taken[ROUNDS], all[tokens];
    ptl_handle_md_t md = bind_md(region(hand, sizeof hand, ENDS_ONLY, sent), PTL_RETAIN);
    ptl_handle_md_t report = bind_md(region(taken, sizeof taken, ENDS_ONLY, sent), PTL_RETAIN);
    ptl_process_id_t keeper = id_of(0);

    memset(cell, 0, sizeof cell);
    expose(0, region(cell, sizeof cell, ANYTHING | PTL_MD_MANAGE_REMOTE, PTL_EQ_NONE), PTL_RETAIN);
    expose(1, region(all, sizeof all, PUTS, served), PTL_RETAIN);
    meet_everyone();
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < words; i++)
            hand[i] = 1 + rank * ROUNDS + round;
        OK(PtlGetPut(md, md, keeper, PORTAL, 0, 0, 0, 0));
        AWAIT(sent, SEND_END);
        AWAIT(sent, REPLY_END);
        taken[round] = hand[0];
        for (size_t i = 0; i < words; i++)
            EQUAL(hand[i], taken[round]);
    }
    OK(PtlPut(report, PTL_NO_ACK_REQ, keeper, PORTAL, 0, 1, 0, 0));
    AWAIT(sent, SEND_END);
    if (rank == 0) {
        bool is_out[tokens];

        memset(is_out, false, sizeof is_out);
        for (int i = 0; i < ranks; i++)
            AWAIT(served, PUT_END);
        all[tokens - 1] = cell[0];
        for (size_t i = 0; i < tokens; i++) {
            CHECK(all[i] < tokens && !is_out[all[i]]);
            is_out[all[i]] = true;
        }
    }
    meet_everyone();
}

/* Returns the word as it was. */
static uint64_t apply(ptl_atomic_t atomic, size_t width, uint64_t operand, uint64_t expected,
                      ptl_process_id_t target)
{
    char operands[2 * sizeof operand];
    uint64_t old = 0;

    memcpy(operands, &operand, width);
    memcpy(operands + width, &expected, width);
    ptl_handle_md_t giver = bind_md(region(operands, sizeof operands, 0, PTL_EQ_NONE), PTL_RETAIN);
    ptl_handle_md_t taker = bind_md(region(&old, sizeof old, ENDS_ONLY, sent), PTL_RETAIN);

    OK(PtlAtomic(atomic, taker, 0, giver, 0, width, target, PORTAL, 0, 0, 0));
    EQUAL(AWAIT(sent, REPLY_END).mlength, width);
    return old;
}

/* The sum carries out of every width, and must leave the next byte alone. */
static void atomic_operations(void)
{
    const uint64_t ones = UINT64_MAX;
    uint64_t cell[2];

    expose(0, region(cell, sizeof cell, ANYTHING | PTL_MD_MANAGE_REMOTE, PTL_EQ_NONE), PTL_RETAIN);
    for (size_t width = 1; width <= sizeof *cell; width *= 2) {
        const uint64_t mask = ones >> (64 - 8 * width);

        cell[0] = mask;
        cell[1] = 0;
        meet();
        EQUAL(apply(PTL_ATOMIC_ADD, width, 0x0d, 0, partner), mask);
        EQUAL(apply(PTL_ATOMIC_OR, width, 0x06, 0, partner), 0x0c);
        EQUAL(apply(PTL_ATOMIC_AND, width, 0x1b, 0, partner), 0x0e);
        EQUAL(apply(PTL_ATOMIC_XOR, width, ones, 0, partner), 0x0a);
        EQUAL(apply(PTL_ATOMIC_COMPARE_SWAP, width, 1, 0x0a, partner), mask ^ 0x0a);
        EQUAL(apply(PTL_ATOMIC_COMPARE_SWAP, width, 2, ones ^ 0x0a, partner), mask ^ 0x0a);
        EQUAL(apply(PTL_ATOMIC_SWAP, width, 3, 0, partner), 2);
        meet();
        CHECK(cell[0] == 3 && cell[1] == 0);
    }
}

static void atomics_are_never_cut(void)
{
    uint32_t narrow = 1;
    uint64_t wide = 2;

    expose(0, region(&narrow, sizeof narrow, ANYTHING | PTL_MD_TRUNCATE, served), PTL_RETAIN);
    expose(0, region(&wide, sizeof wide, ANYTHING, served), PTL_RETAIN);
    meet();
    EQUAL(apply(PTL_ATOMIC_COMPARE_SWAP, sizeof wide, 5, 2, partner), 2);
    EQUAL(AWAIT(served, GETPUT_END).mlength, sizeof wide);
    CHECK(narrow == 1 && wide == 5);

    ptl_handle_md_t md = bind_md(inbox(sizeof wide, 0), PTL_RETAIN);
    GIVES(PtlAtomic(PTL_ATOMIC_ADD, md, 0, md, 0, 3, partner, PORTAL, 0, 0, 0), PTL_MD_ILLEGAL);
    GIVES(PtlAtomic(PTL_ATOMIC_COMPARE_SWAP, md, 0, md, 0, 8, partner, PORTAL, 0, 0, 0),
          PTL_MD_ILLEGAL);
    GIVES(PtlAtomic(PTL_ATOMIC_COMPARE_SWAP + 1, md, 0, md, 0, 4, partner, PORTAL, 0, 0, 0),
          PTL_MD_ILLEGAL);
}

const struct test_case swap_cases[] = {
    CASE(swap_lengths),      CASE(swaps_match_as_puts_do), CASE(swaps_from_every_rank),
    CASE(atomic_operations), CASE(atomics_are_never_cut),  {0},
};
