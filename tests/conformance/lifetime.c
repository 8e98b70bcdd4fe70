/* Opening and closing the interface, filling it up, and leaving without closing it. */
#include "suite.h"

#include <p3nal_utcp.h>
#include <p3rt/p3rt.h>
#include <stdio.h>

#define FIRST_WELL_KNOWN_PID 100
#define BURST                1000

static void check_uninitialised(void)
{
    ptl_handle_any_t made;
    ptl_process_id_t id;
    ptl_sr_value_t value;
    ptl_event_t event;
    unsigned long distance;
    uint32_t number;
    int which;

    GIVES(PtlNIInit(PTL_IFACE_DEFAULT, PTL_PID_ANY, NULL, NULL, &made), PTL_NO_INIT);
    GIVES(PtlNIFini(ni), PTL_NO_INIT);
    GIVES(PtlNIStatus(ni, PTL_SR_DROP_COUNT, &value), PTL_NO_INIT);
    GIVES(PtlNIDist(ni, self, &distance), PTL_NO_INIT);
    GIVES(PtlNIHandle(source, &made), PTL_NO_INIT);
    GIVES(PtlGetId(ni, &id), PTL_NO_INIT);
    GIVES(PtlGetUid(ni, &number), PTL_NO_INIT);
    GIVES(PtlGetJid(ni, &number), PTL_NO_INIT);
    GIVES(PtlACEntry(ni, 1, anyone, PTL_UID_ANY, PTL_JID_ANY, PORTAL), PTL_NO_INIT);
    GIVES(PtlMEAttach(ni, PORTAL, anyone, 0, 0, PTL_RETAIN, PTL_INS_AFTER, &made), PTL_NO_INIT);
    GIVES(PtlMEAttachAny(ni, &number, anyone, 0, 0, PTL_RETAIN, &made), PTL_NO_INIT);
    GIVES(PtlMEInsert(0, anyone, 0, 0, PTL_RETAIN, PTL_INS_AFTER, &made), PTL_NO_INIT);
    GIVES(PtlMEUnlink(0), PTL_NO_INIT);
    GIVES(PtlMDAttach(0, inbox(8, 0), PTL_RETAIN, &made), PTL_NO_INIT);
    GIVES(PtlMDBind(ni, inbox(8, 0), PTL_RETAIN, &made), PTL_NO_INIT);
    GIVES(PtlMDUnlink(source), PTL_NO_INIT);
    GIVES(PtlMDUpdate(source, NULL, NULL, PTL_EQ_NONE), PTL_NO_INIT);
    GIVES(PtlEQAlloc(ni, 8, PTL_EQ_HANDLER_NONE, &made), PTL_NO_INIT);
    GIVES(PtlEQFree(sent), PTL_NO_INIT);
    GIVES(PtlEQGet(sent, &event), PTL_NO_INIT);
    GIVES(PtlEQWait(sent, &event), PTL_NO_INIT);
    GIVES(PtlEQPoll(&sent, 1, 0, &event, &which), PTL_NO_INIT);
    GIVES(PtlPut(source, PTL_ACK_REQ, self, PORTAL, 0, 0, 0, 0), PTL_NO_INIT);
    GIVES(PtlPutRegion(source, 0, 0, PTL_ACK_REQ, self, PORTAL, 0, 0, 0, 0), PTL_NO_INIT);
    GIVES(PtlGet(source, self, PORTAL, 0, 0, 0), PTL_NO_INIT);
    GIVES(PtlGetRegion(source, 0, 0, self, PORTAL, 0, 0, 0), PTL_NO_INIT);
    GIVES(PtlGetPut(source, source, self, PORTAL, 0, 0, 0, 0), PTL_NO_INIT);
}

void before_init(void)
{
    check_uninitialised();
    OK(PtlSetRank(PTL_INVALID_HANDLE, -1, -1));
    meet_everyone();
}

static void opening_again(void)
{
    const ptl_interface_t ours_too[] = {
        PTL_IFACE_DEFAULT, PTL_IFACE_UTCP,
        PTL_IFACE_UTCP0,
#ifdef CRAY
        PTL_IFACE_SS,      CRAY_QK_NAL,
        CRAY_USER_NAL,     CRAY_UK_SSNAL,
        CRAY_ACCEL,        IFACE_FROM_BRIDGE_AND_NALID(PTL_BRIDGE_UK, PTL_IFACE_SS_ACCEL),
#endif
    };
    const ptl_interface_t absent[] = {PTL_IFACE_UTCP1, PTL_IFACE_UTCP2, PTL_IFACE_UTCP3,
                                      CRAY_KERN_NAL, -1};
    ptl_handle_ni_t again;
    int interfaces = 0;

    OK(PtlInit(&interfaces));
    CHECK(interfaces >= 1);
    for (size_t i = 0; i < COUNT_OF(ours_too); i++) {
        ptl_ni_limits_t both = {1, 1, 1, 1, 1, 1, 1, 1};

        again = 0;
        GIVES(PtlNIInit(ours_too[i], PTL_PID_ANY, &both, &both, &again),
              IS_CRAY ? PTL_IFACE_DUP : PTL_OK);
        CHECK(again == ni && memcmp(&both, &limits, sizeof both) == 0);
    }
    for (size_t i = 0; i < COUNT_OF(absent); i++)
        GIVES(PtlNIInit(absent[i], PTL_PID_ANY, NULL, NULL, &again), PTL_IFACE_INVALID);
}

static void closing_frees_everything(void)
{
    struct exposure old = expose(0, inbox(8, PUTS), PTL_RETAIN);
    ptl_handle_md_t old_source = source;
    ptl_handle_eq_t old_queue = sent;

    close_interface();
    GIVES(PtlNIFini(ni), PTL_NI_INVALID);
    GIVES(PtlMDUnlink(source), PTL_MD_INVALID);
    GIVES(PtlEQGet(sent, &(ptl_event_t){0}), PTL_EQ_INVALID);
    open_interface(PTL_PID_ANY);
    CHECK(is_same_process(self, id_of(rank)));
    GIVES(PtlMEUnlink(old.me), PTL_ME_INVALID);
    GIVES(PtlMDUnlink(old_source), PTL_MD_INVALID);
    GIVES(PtlEQFree(old_queue), PTL_EQ_INVALID);
    put(0, 8, 0);
    expected_drops++;
}

static void fini_closes_the_interface(void)
{
    meet_everyone();
    PtlFini();
    check_uninitialised();
    expected_drops = 0;
    open_interface(PTL_PID_ANY);
}

static void the_last_to_leave_closes(void)
{
    ptl_handle_ni_t first, second;
    ptl_handle_me_t leavers, stayers;

    close_interface();
    OK(PtlNIJoin(&first));
    OK(PtlNIJoin(&second));
    OK(PtlMEAttach(first, 1, anyone, 0, 0, PTL_RETAIN, PTL_INS_AFTER, &leavers));
    OK(PtlMEAttach(second, 2, anyone, 0, 0, PTL_RETAIN, PTL_INS_AFTER, &stayers));
    GIVES(PtlNILeave(first, 1, 0), PTL_PT_INDEX_INVALID);
    OK(PtlNILeave(first, 0, 1));
    GIVES(PtlMEUnlink(leavers), PTL_ME_INVALID);
    OK(PtlMEUnlink(stayers));
    OK(PtlNILeave(second, 2, 2));
    GIVES(PtlNIFini(second), PTL_NI_INVALID);
    open_interface(PTL_PID_ANY);
}

/* The pair's ranks take new pids. What is sent to the old ones reaches nobody, and is not held. */
static void well_known_pids(void)
{
    ptl_process_id_t old_partner = partner;
    int first = rank < partner_rank ? rank : partner_rank;
    ptl_pid_t contested = FIRST_WELL_KNOWN_PID + ranks + first;

    close_interface();
    if (rank == first)
        OK(PtlNIInit(PTL_IFACE_DEFAULT, contested, NULL, NULL, &ni));
    meet_everyone();
    if (rank != first)
        GIVES(PtlNIInit(PTL_IFACE_DEFAULT, contested, NULL, NULL, &ni),
              partner.nid == self.nid ? PTL_PID_INVALID : PTL_OK);
    meet_everyone();
    PtlFini();

    open_interface(FIRST_WELL_KNOWN_PID + rank);
    EQUAL(self.pid, FIRST_WELL_KNOWN_PID + rank);
    partner.pid = FIRST_WELL_KNOWN_PID + partner_rank;
    expose(0, inbox(100, PUTS), PTL_RETAIN);
    meet();
    OK(PtlPutRegion(source, 1, 8, PTL_NO_ACK_REQ, old_partner, PORTAL, 0, 0, 0, 0));
    put(0, 100, 0);
    CHECK(is_same_process(AWAIT(served, PUT_END).initiator, partner));
    HOLDS(0, 0, 100);
    finish_case();
    close_interface();
    open_interface(PTL_PID_ANY);
}

/* Each limit is met exactly, and room that is given back can be used again. */
static void running_out(void)
{
    ptl_handle_any_t last = 0, refused;

    for (int count = (int)status(PTL_SR_EQS_CUR); count < limits.max_eqs; count++)
        OK(PtlEQAlloc(ni, 2, PTL_EQ_HANDLER_NONE, &last));
    GIVES(PtlEQAlloc(ni, 2, PTL_EQ_HANDLER_NONE, &refused), PTL_NO_SPACE);
    OK(PtlEQFree(last));
    OK(PtlEQAlloc(ni, 2, PTL_EQ_HANDLER_NONE, &last));

    for (int count = (int)status(PTL_SR_MDS_CUR); count < limits.max_mds; count++)
        OK(PtlMDBind(ni, inbox(0, 0), PTL_RETAIN, &last));
    GIVES(PtlMDBind(ni, inbox(0, 0), PTL_RETAIN, &refused), PTL_NO_SPACE);
    OK(PtlMDUnlink(last));
    OK(PtlMDBind(ni, inbox(0, 0), PTL_RETAIN, &last));

    for (int count = 0; count < limits.max_me_list; count++)
        OK(PtlMEAttach(ni, 0, anyone, 0, 0, PTL_RETAIN, PTL_INS_AFTER, &last));
    GIVES(PtlMEAttach(ni, 0, anyone, 0, 0, PTL_RETAIN, PTL_INS_AFTER, &refused),
          PTL_ME_LIST_TOO_LONG);
    GIVES(PtlMEInsert(last, anyone, 0, 0, PTL_RETAIN, PTL_INS_AFTER, &refused),
          PTL_ME_LIST_TOO_LONG);
    for (int count = (int)status(PTL_SR_MES_CUR); count < limits.max_mes; count++)
        OK(PtlMEAttach(ni, 1, anyone, 0, 0, PTL_RETAIN, PTL_INS_AFTER, &last));
    GIVES(PtlMEAttach(ni, 2, anyone, 0, 0, PTL_RETAIN, PTL_INS_AFTER, &refused), PTL_NO_SPACE);
    OK(PtlMEUnlink(last));
    OK(PtlMEAttach(ni, 2, anyone, 0, 0, PTL_RETAIN, PTL_INS_AFTER, &last));
    meet();
    close_interface();
    open_interface(PTL_PID_ANY);
}

/* This must be the last case. The sender has every SEND_END, so its puts must all arrive. */
static void exit_after_a_burst(void)
{
    ptl_handle_eq_t eq;

    OK(PtlEQAlloc(ni, BURST, PTL_EQ_HANDLER_NONE, &eq));
    expose(0, region(incoming, BURST, PUTS, eq), PTL_RETAIN);
    ptl_handle_md_t md = bind_md(region(ours, BURST, ENDS_ONLY, eq), PTL_RETAIN);
    meet_everyone();
    if (rank < partner_rank) {
        for (int i = 0; i < BURST; i++)
            EQUAL(AWAIT(eq, PUT_END).hdr_data, i);
        HOLDS(0, 0, BURST);
    } else {
        for (int i = 0; i < BURST; i++)
            OK(PtlPutRegion(md, i, 1, PTL_NO_ACK_REQ, partner, PORTAL, 0, 0, 0, i));
        for (int i = 0; i < BURST; i++)
            AWAIT(eq, SEND_END);
    }
    printf("ok %s\n", current_case);
    exit(EXIT_SUCCESS);
}

const struct test_case lifetime_cases[] = {
    CASE(opening_again),
    CASE(closing_frees_everything),
    CASE(fini_closes_the_interface),
    CASE(the_last_to_leave_closes),
    CASE(well_known_pids),
    CASE(running_out),
    CASE(exit_after_a_burst),
    {0},
};
