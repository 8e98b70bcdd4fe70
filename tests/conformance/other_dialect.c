/* A file in the dialect that the rest of the program is not in. Each keeps its own rules. */
#ifdef CRAY
#undef CRAY
#else
#define CRAY
#endif

#include "suite.h"

static void dialects_share_a_program(void)
{
    ptl_md_t sink = limited(region(incoming, 100, ENDS_ONLY, sent), 2);
    ptl_handle_ni_t again;
    ptl_handle_md_t md;

    GIVES(PtlNIInit(PTL_IFACE_DEFAULT, PTL_PID_ANY, NULL, NULL, &again),
          IS_CRAY ? PTL_IFACE_DUP : PTL_OK);
    OK(PtlMDBind(again, sink, PTL_UNLINK, &md));
    expose(0, limited(region(ours, 100, GETS, served), 1), PTL_RETAIN); /* in the usual dialect */
    meet();
    OK(PtlGet(md, (ptl_process_id_t){partner.nid, (uint16_t)partner.pid}, PORTAL, 0, 0, 0));
    if (IS_CRAY)
        AWAIT(sent, SEND_END);
    AWAIT(sent, REPLY_END);
    HOLDS(0, 0, 100);
    GIVES(PtlMDUnlink(md), IS_CRAY ? PTL_MD_INVALID : PTL_OK);
    EQUAL(AWAIT(served, GET_END).md.threshold, IS_CRAY ? 0 : 1);
}

const struct test_case other_dialect_cases[] = {
    CASE(dialects_share_a_program),
    {0},
};
