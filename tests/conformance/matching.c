/* Which entry takes a request, and which requests are dropped. */
#include "suite.h"

static ptl_handle_md_t take_puts(ptl_handle_me_t me, int threshold)
{
    return attach(me, limited(inbox(0, PUTS), threshold), PTL_RETAIN);
}

static ptl_handle_md_t taker_of(ptl_match_bits_t bits)
{
    put(bits, 0, 0);
    return AWAIT(served, PUT_END).md_handle;
}

static void list_order(void)
{
    ptl_handle_me_t me[6];
    ptl_handle_md_t md[COUNT_OF(me)];

    OK(PtlMEAttach(ni, PORTAL, anyone, 0, 0, PTL_RETAIN, PTL_INS_AFTER, &me[2]));
    OK(PtlMEAttach(ni, PORTAL, anyone, 0, 0, PTL_RETAIN, PTL_INS_BEFORE, &me[0]));
    OK(PtlMEAttach(ni, PORTAL, anyone, 0, 0, PTL_RETAIN, PTL_INS_AFTER, &me[4]));
    OK(PtlMEInsert(me[2], anyone, 0, 0, PTL_RETAIN, PTL_INS_BEFORE, &me[1]));
    OK(PtlMEInsert(me[2], anyone, 0, 0, PTL_RETAIN, PTL_INS_AFTER, &me[3]));
    for (size_t i = 0; i < 5; i++)
        md[i] = take_puts(me[i], 1);
    OK(PtlMEMDAttach(ni, PORTAL, anyone, 0, 0, PTL_RETAIN, PTL_INS_AFTER,
                     limited(inbox(0, PUTS), 1), PTL_RETAIN, &me[5], &md[5]));
    meet();
    for (size_t i = 0; i < COUNT_OF(me); i++) {
        EQUAL(taker_of(0), md[i]);
        OK(PtlMEUnlink(me[i]));
    }
}

static void match_and_ignore_bits(void)
{
    const ptl_match_bits_t top = 1UL << 63;
    ptl_handle_md_t exact = take_puts(add_entry(anyone, top | 1, 0, PTL_RETAIN), -1);
    ptl_handle_md_t masked = take_puts(add_entry(anyone, top | 0x1ff, 0xff, PTL_RETAIN), -1);
    ptl_handle_md_t rest = take_puts(add_entry(anyone, 0x1234, ALL_BITS, PTL_RETAIN), -1);

    meet();
    EQUAL(taker_of(top | 1), exact);
    EQUAL(taker_of(1), rest);
    EQUAL(taker_of(top), rest);
    EQUAL(taker_of(top | 0x100), masked);
    EQUAL(taker_of(top | 0x1a5), masked);
    EQUAL(taker_of(top | 0x3a5), rest);
}

static void sources(void)
{
    const ptl_nid_t nid = partner.nid;
    const ptl_pid_t pid = partner.pid;
    const ptl_process_id_t others[] = {
        {nid + 1, pid}, {nid, pid + 1}, {nid + 1, PTL_PID_ANY}, {PTL_NID_ANY, pid + 1}};
    const ptl_process_id_t fitting[] = {partner, {nid, PTL_PID_ANY}, {PTL_NID_ANY, pid}, anyone};
    ptl_handle_md_t md[COUNT_OF(fitting)];

    for (size_t i = 0; i < COUNT_OF(others); i++)
        take_puts(add_entry(others[i], 0, 0, PTL_RETAIN), 1);
    for (size_t i = 0; i < COUNT_OF(fitting); i++)
        md[i] = take_puts(add_entry(fitting[i], 0, 0, PTL_RETAIN), 1);
    meet();
    for (size_t i = 0; i < COUNT_OF(fitting); i++)
        EQUAL(taker_of(0), md[i]);
}

static void unsuitable_entries_are_passed_by(void)
{
    ptl_md_t after;

    add_entry(anyone, 0, 0, PTL_UNLINK);
    ptl_handle_md_t passed[] = {
        expose(0, limited(inbox(8, ANYTHING), 0), PTL_UNLINK).md,
        expose(0, limited(inbox(8, 0), 1), PTL_UNLINK).md,
        expose(0, limited(inbox(7, ANYTHING), 1), PTL_UNLINK).md,
    };
    ptl_handle_md_t gets = expose(0, region(ours, 16, GETS, served), PTL_RETAIN).md;
    ptl_handle_md_t puts = expose(0, region(incoming + 8, 16, PUTS, served), PTL_RETAIN).md;

    expose(1, inbox(8, PUTS), PTL_RETAIN);
    ptl_handle_md_t later_gets = expose(1, region(ours, 8, GETS, served), PTL_RETAIN).md;
    meet();
    put(0, 8, 0);
    EQUAL(AWAIT(served, PUT_END).md_handle, puts);
    HOLDS(8, 0, 8);
    for (ptl_match_bits_t bits = 0; bits < 2; bits++) {
        fetch(bits, 8, 0);
        EQUAL(AWAIT(served, GET_END).md_handle, bits ? later_gets : gets);
        HOLDS(0, 0, 8);
    }
    for (size_t i = 0; i < COUNT_OF(passed); i++) {
        OK(PtlMDUpdate(passed[i], &after, NULL, PTL_EQ_NONE));
        EQUAL(after.threshold, i > 0);
    }
}

/* The initiator still gets its SEND events, and nothing else. */
static void drops(void)
{
    const ptl_pt_index_t portals[] = {PORTAL - 1, limits.max_pt_index + 1, 256 + PORTAL};
    ptl_handle_md_t md = bind_md(region(ours, 4097, 0, sent), PTL_RETAIN);
    ptl_handle_md_t cell = bind_md(region(incoming, 8, 0, sent), PTL_RETAIN);

    expose(0, inbox(8 * KIB, ANYTHING), PTL_RETAIN);
    meet();
    for (size_t i = 0; i < COUNT_OF(portals); i++) {
        OK(PtlPut(md, PTL_ACK_REQ, partner, portals[i], 0, 0, 0, 0));
        AWAIT_PAIR(sent, SEND);
    }
    OK(PtlPut(cell, PTL_ACK_REQ, partner, PORTAL, 0, 1, 0, 0));
    AWAIT_PAIR(sent, SEND);
    OK(PtlGetPut(cell, cell, partner, PORTAL, 0, 1, 0, 0));
    AWAIT_PAIR(sent, SEND);
    OK(PtlGet(cell, partner, PORTAL, 0, 1, 0));
    if (IS_CRAY)
        AWAIT_PAIR(sent, SEND);
    expected_drops += COUNT_OF(portals) + 3;
}

static void access_control(void)
{
    ptl_uid_t uid;
    ptl_jid_t jid;

    OK(PtlGetUid(ni, &uid));
    OK(PtlGetJid(ni, &jid));
    const struct {
        ptl_process_id_t id;
        ptl_uid_t uid;
        ptl_jid_t jid;
        ptl_pt_index_t portal;
        bool admits;
    } rules[] = {
        {partner, uid, jid, PORTAL, true},
        {{partner.nid + 1, partner.pid}, uid, jid, PORTAL, false},
        {{partner.nid, partner.pid + 1}, uid, jid, PORTAL, false},
        {partner, uid + 1, jid, PORTAL, false},
        {partner, uid, jid + 1, PORTAL, false},
        {partner, uid, jid, PORTAL - 1, false},
        {anyone, PTL_UID_ANY, PTL_JID_ANY, PTL_PT_INDEX_ANY, true},
    };
    const ptl_ac_index_t beyond[] = {limits.max_ac_index + 1, 256};

    expose(0, inbox(0, PUTS), PTL_RETAIN);
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        OK(PtlACEntry(ni, 1 + i, rules[i].id, rules[i].uid, rules[i].jid, rules[i].portal));
    meet();
    for (size_t i = 0; i < COUNT_OF(beyond); i++, expected_drops++)
        OK(PtlPutRegion(source, 0, 0, PTL_NO_ACK_REQ, partner, PORTAL, beyond[i], 0, 0, 99));
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        OK(PtlPutRegion(source, 0, 0, PTL_NO_ACK_REQ, partner, PORTAL, 1 + i, 0, 0, i));
        if (rules[i].admits)
            EQUAL(AWAIT(served, PUT_END).hdr_data, i);
        else
            expected_drops++;
    }
}

/* The suite's own portal is the one that is never offered. */
static void any_free_portal(void)
{
    ptl_handle_me_t me[limits.max_pt_index + 1];
    ptl_pt_index_t portal;
    int count = 0;

    for (; count < limits.max_pt_index; count++) {
        OK(PtlMEAttachAny(ni, &portal, anyone, 0, 0, PTL_UNLINK, &me[count]));
        EQUAL(portal, count + (count > PORTAL));
    }
    GIVES(PtlMEAttachAny(ni, &portal, anyone, 0, 0, PTL_UNLINK, &me[count]), PTL_PT_FULL);
    OK(PtlMEUnlink(me[PORTAL]));
    OK(PtlMEAttachAny(ni, &portal, anyone, 0, 0, PTL_UNLINK, &me[PORTAL]));
    EQUAL(portal, PORTAL);
    ptl_handle_md_t md = take_puts(me[PORTAL], 1);
    meet();
    EQUAL(taker_of(0), md);
    while (count > 0)
        OK(PtlMEUnlink(me[--count]));
}

const struct test_case matching_cases[] = {
    CASE(list_order),      CASE(match_and_ignore_bits),
    CASE(sources),         CASE(unsuitable_entries_are_passed_by),
    CASE(drops),           CASE(access_control),
    CASE(any_free_portal), {0},
};
