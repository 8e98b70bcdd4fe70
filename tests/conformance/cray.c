/* The options and results that only Cray's dialect has. */
#include "suite.h"

#ifdef CRAY

#define MOST_TRIES 200

static void unlink_events_on_request(void)
{
    ptl_md_t once = limited(inbox(0, PUTS | PTL_MD_EVENT_AUTO_UNLINK_ENABLE), 1);
    ptl_md_t flagged = once;

    flagged.options |= PTL_MD_FLAG_AUTO_UNLINK;
    OK(PtlMDUnlink(expose(0, once, PTL_UNLINK).md));
    ptl_handle_md_t md[] = {expose(0, once, PTL_UNLINK).md, expose(0, flagged, PTL_RETAIN).md};
    meet();
    for (size_t i = 0; i < COUNT_OF(md); i++) {
        put(0, 0, 0);
        ptl_event_t end = AWAIT(served, PUT_END), removal = AWAIT(served, UNLINK);

        CHECK(end.md_handle == md[i] && removal.md_handle == md[i] && removal.link == end.link);
        GIVES(PtlMDUnlink(md[i]), PTL_MD_INVALID);
    }
}

/* One program sets this, calls PtlMEUnlink, and quits if that is logged. */
static void manual_unlink_events(void)
{
    ptl_md_t md = inbox(0, PUTS | PTL_MD_EVENT_MANUAL_UNLINK_ENABLE);
    ptl_handle_md_t handle = expose(0, md, PTL_UNLINK).md;

    OK(PtlMDUnlink(handle));
    EQUAL(AWAIT(served, UNLINK).md_handle, handle);
    OK(PtlMEUnlink(expose(0, md, PTL_UNLINK).me));
}

static void lustres_completions(void)
{
    ptl_md_t md = limited(inbox(0, PUTS | PTL_MD_LUSTRE_COMPLETION_SEMANTICS), 2);
    struct exposure first = expose(1, md, PTL_UNLINK), second = expose(1, md, PTL_UNLINK);

    OK(PtlMDUnlink(first.md));
    OK(PtlMEUnlink(second.me));
    for (int i = 0; i < 2; i++) {
        ptl_event_t removal = AWAIT(served, UNLINK);

        CHECK(removal.md_handle == (i ? second.md : first.md) && removal.unlinked);
    }
    expose(0, md, PTL_UNLINK);
    meet();
    for (int is_last = 0; is_last < 2; is_last++) {
        put(0, 0, 0);
        EQUAL(AWAIT(served, PUT_END).unlinked, is_last);
    }
}

static void aligned_offsets(void)
{
    const ptl_size_t puts[][2] = {{1, 0}, {8, 8}, {33, 16}, {0, 56}, {2, 56}};

    expose(0, inbox(100, PUTS | PTL_MD_LOCAL_ALIGN8), PTL_RETAIN);
    meet();
    for (size_t i = 0; i < COUNT_OF(puts); i++) {
        put(0, puts[i][0], 0);
        EQUAL(AWAIT(served, PUT_END).offset, puts[i][1]);
        HOLDS(puts[i][1], 0, puts[i][0]);
    }
}

static void physical_addresses_are_refused(void)
{
    GIVES(PtlMDBind(ni, inbox(8, PTL_MD_PHYS), PTL_RETAIN, &(ptl_handle_md_t){0}), PTL_MD_ILLEGAL);
}

/* The padding after a narrow pid holds whatever was on the stack. */
static void padding_in_ids_is_ignored(void)
{
    ptl_process_id_t dirty[2];

    memset(dirty, 0xa5, sizeof dirty);
    dirty[0].nid = dirty[1].nid = partner.nid;
    dirty[0].pid = partner.pid;
    dirty[1].pid = 0xFFFF;
    for (size_t i = 0; i < COUNT_OF(dirty); i++) {
        attach(add_entry(dirty[i], i, 0, PTL_RETAIN), inbox(0, PUTS), PTL_RETAIN);
        meet();
        OK(PtlPutRegion(source, 0, 0, PTL_NOACK_REQ, dirty[0], PORTAL, 0, i, 0, 0));
        AWAIT(served, PUT_END);
    }
}

/* An attempt may come after the send has ended, so it is repeated until one does not. */
static void a_queue_that_is_owed_an_event_stays(void)
{
    bool was_refused = false;

    expose(0, inbox(0, PUTS | PTL_MD_TRUNCATE), PTL_RETAIN);
    for (int tries = 0; !was_refused; tries++) {
        ptl_handle_eq_t eq;
        ptl_handle_md_t md;

        CHECK(tries < MOST_TRIES);
        OK(PtlEQAlloc(ni, 2, PTL_EQ_HANDLER_NONE, &eq));
        OK(PtlMDBind(ni, limited(region(ours, BUFFER_BYTES, ENDS_ONLY, eq), 1), PTL_UNLINK, &md));
        OK(PtlPut(md, PTL_NOACK_REQ, self, PORTAL, 0, 0, 0, 0));
        int result = PtlEQFree(eq);
        was_refused = result == PTL_EQ_IN_USE;
        if (was_refused) {
            AWAIT(eq, SEND_END);
            result = PtlEQFree(eq);
        }
        OK(result);
        AWAIT(served, PUT_END);
    }
}

#endif

const struct test_case cray_cases[] = {
#ifdef CRAY
    CASE(unlink_events_on_request),
    CASE(manual_unlink_events),
    CASE(lustres_completions),
    CASE(aligned_offsets),
    CASE(physical_addresses_are_refused),
    CASE(padding_in_ids_is_ignored),
    CASE(a_queue_that_is_owed_an_event_stays),
#endif
    {0},
};
