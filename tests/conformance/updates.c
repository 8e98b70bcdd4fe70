/* PtlMDUpdate and PtlMEMDPost, and the way that an MPI posts a receive with them. */
#include "suite.h"

#define RACES 40

static bool is_same_description(ptl_md_t first, ptl_md_t second)
{
    return first.start == second.start && first.length == second.length &&
           first.threshold == second.threshold && first.max_size == second.max_size &&
           first.options == second.options && first.user_ptr == second.user_ptr &&
           first.eq_handle == second.eq_handle;
}

static int post_before(ptl_handle_me_t base, ptl_md_t md, struct exposure *made, ptl_handle_eq_t eq)
{
    return PtlMEMDPost(ni, base, anyone, 0, 0, PTL_UNLINK, PTL_INS_BEFORE, md, PTL_RETAIN,
                       &made->me, &made->md, eq);
}

/* The offset starts again, and the choice to unlink stays. */
static void an_update_replaces_everything(void)
{
    ptl_md_t first = limited(inbox(100, PUTS), 5), old;
    ptl_md_t second = {incoming + 200, 50, 1, 7, PUTS | PTL_MD_TRUNCATE, &rank, sent};
    ptl_handle_md_t md = expose(0, first, PTL_UNLINK).md;

    OK(PtlMDUpdate(md, NULL, NULL, PTL_EQ_NONE));
    meet();
    put(0, 10, 0);
    AWAIT(served, PUT_END);
    HOLDS(0, 0, 10);
    OK(PtlMDUpdate(md, &old, &second, PTL_EQ_NONE));
    CHECK(is_same_description(old, limited(first, 4)));
    OK(PtlMDUpdate(md, &old, NULL, PTL_EQ_NONE));
    CHECK(is_same_description(old, second));
    meet();
    put(0, 60, 0);
    EQUAL(AWAIT(sent, PUT_END).offset, 0);
    HOLDS(200, 0, 50);
    if (!IS_CRAY)
        AWAIT(sent, UNLINK);
    GIVES(PtlMDUnlink(md), PTL_MD_INVALID);
}

/* Only an operation removes a descriptor, so one that is set to 0 stays. */
static void updates_stop_and_revive(void)
{
    ptl_md_t once = limited(inbox(0, PUTS), 1), never = limited(once, 0);
    ptl_handle_md_t stopped = expose(0, once, PTL_UNLINK).md;
    ptl_handle_md_t revived = expose(0, once, PTL_RETAIN).md;

    OK(PtlMDUpdate(stopped, NULL, &never, PTL_EQ_NONE));
    for (int round = 0; round < 2; round++) {
        meet();
        put(0, 0, 0);
        EQUAL(AWAIT(served, PUT_END).md_handle, revived);
        OK(PtlMDUpdate(revived, NULL, &once, PTL_EQ_NONE));
    }
    OK(PtlMDUnlink(stopped));
}

static void an_update_moves_a_source(void)
{
    ptl_md_iovec_t segments[] = {{ours + 40, 30}, {ours, 10}};
    ptl_md_t gathered = region(segments, 2, PTL_MD_IOVEC | ENDS_ONLY, sent);
    ptl_handle_md_t md = bind_md(limited(region(ours, 8, 0, PTL_EQ_NONE), 0), PTL_RETAIN);

    expose(0, inbox(100, PUTS), PTL_RETAIN);
    OK(PtlMDUpdate(md, NULL, &gathered, PTL_EQ_NONE));
    meet();
    OK(PtlPut(md, PTL_NO_ACK_REQ, partner, PORTAL, 0, 0, 0, 0));
    AWAIT(sent, SEND_END);
    EQUAL(AWAIT(served, PUT_END).mlength, 40);
    HOLDS(0, 40, 30);
    HOLDS(30, 0, 10);
}

/* After a START has been read, its END is either owed or unread, and both count. */
static void conditions(void)
{
    ptl_handle_me_t base = expose(0, inbox(BUFFER_BYTES, PTL_MD_OP_PUT), PTL_RETAIN).me;
    ptl_md_t once = limited(region(NULL, 0, PUTS, sent), 1), old;
    ptl_handle_md_t md = expose(1, limited(once, 0), PTL_RETAIN).md;
    ptl_sr_value_t entries = status(PTL_SR_MES_CUR), descriptors = status(PTL_SR_MDS_CUR);
    struct exposure posted;

    meet();
    put(0, 2 * LONGEST_COPY, 0);
    AWAIT(served, PUT_START);
    for (int round = 0; round < 2; round++) {
        GIVES(PtlMDUpdate(md, NULL, &once, served), PTL_MD_NO_UPDATE);
        GIVES(post_before(base, once, &posted, served), PTL_MD_NO_UPDATE);
        meet();
    }
    OK(PtlMDUpdate(md, &old, NULL, PTL_EQ_NONE));
    EQUAL(old.threshold, 0);
    CHECK(status(PTL_SR_MES_CUR) == entries && status(PTL_SR_MDS_CUR) == descriptors);
    OK(PtlMDUpdate(md, NULL, &once, sent)); /* another queue's events do not matter */
    AWAIT(served, PUT_END);
    HOLDS(0, 0, 2 * LONGEST_COPY);
    OK(PtlMDUpdate(md, NULL, &once, served));
    OK(post_before(base, once, &posted, served));
    meet();
    put(0, 0, 0);
    EQUAL(AWAIT(sent, PUT_END).md_handle, posted.md);
    OK(PtlMEUnlink(posted.me));
}

/* Each message is either taken by its receive or already unexpected: never both, and never lost. */
static void race_to_post(bool in_one_step)
{
    ptl_md_t receive = limited(inbox(0, PUTS | PTL_MD_TRUNCATE), 1);
    ptl_md_t unexpected = region(NULL, 0, PUTS | PTL_MD_TRUNCATE, sent);
    ptl_handle_me_t base = expose(0, unexpected, PTL_RETAIN).me;

    meet();
    for (ptl_hdr_data_t number = 0; number < RACES; number++) {
        struct exposure posted = {PTL_HANDLE_NONE, PTL_HANDLE_NONE};
        int result;

        if (!in_one_step)
            OK(post_before(base, limited(receive, 0), &posted, PTL_EQ_NONE));
        OK(PtlPutRegion(source, 0, number % 2 * 100, PTL_NO_ACK_REQ, partner, PORTAL, 0, 0, 0,
                        number));
        if (in_one_step)
            result = post_before(base, receive, &posted, sent);
        else
            result = PtlMDUpdate(posted.md, NULL, &receive, sent);
        CHECK(result == PTL_OK || result == PTL_MD_NO_UPDATE);
        EQUAL(AWAIT(result == PTL_OK ? served : sent, PUT_END).hdr_data, number);
        if (result == PTL_OK || !in_one_step)
            OK(PtlMEUnlink(posted.me));
    }
}

static void updates_race_with_messages(void)
{
    race_to_post(false);
}

static void posts_race_with_messages(void)
{
    race_to_post(true);
}

const struct test_case update_cases[] = {
    CASE(an_update_replaces_everything),
    CASE(updates_stop_and_revive),
    CASE(an_update_moves_a_source),
    CASE(conditions),
    CASE(updates_race_with_messages),
    CASE(posts_race_with_messages),
    {0},
};
