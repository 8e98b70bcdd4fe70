/* Calls that must be refused by the call itself, even where a NIC does the work later. */
#include "suite.h"

#define KERNEL_ADDRESS ((void *)0xffff800000000000)
#define PAGE_BYTES     (4 * KIB)

static void null_pointers(void)
{
    ptl_handle_me_t me = add_entry(anyone, 0, 0, PTL_RETAIN), other;
    ptl_pt_index_t portal;
    ptl_event_t event;
    int which;

    GIVES(PtlInit(NULL), PTL_SEGV);
    GIVES(PtlNIInit(PTL_IFACE_DEFAULT, PTL_PID_ANY, NULL, NULL, NULL), PTL_SEGV);
    GIVES(PtlNIStatus(ni, PTL_SR_DROP_COUNT, NULL), PTL_SEGV);
    GIVES(PtlNIDist(ni, partner, NULL), PTL_SEGV);
    GIVES(PtlNIHandle(me, NULL), PTL_SEGV);
    GIVES(PtlGetId(ni, NULL), PTL_SEGV);
    GIVES(PtlGetUid(ni, NULL), PTL_SEGV);
    GIVES(PtlGetJid(ni, NULL), PTL_SEGV);
    GIVES(PtlMEAttach(ni, PORTAL, anyone, 0, 0, PTL_RETAIN, PTL_INS_AFTER, NULL), PTL_SEGV);
    GIVES(PtlMEAttachAny(ni, NULL, anyone, 0, 0, PTL_RETAIN, &other), PTL_SEGV);
    GIVES(PtlMEAttachAny(ni, &portal, anyone, 0, 0, PTL_RETAIN, NULL), PTL_SEGV);
    GIVES(PtlMEInsert(me, anyone, 0, 0, PTL_RETAIN, PTL_INS_AFTER, NULL), PTL_SEGV);
    GIVES(PtlMDBind(ni, inbox(8, 0), PTL_RETAIN, NULL), PTL_SEGV);
    GIVES(PtlEQAlloc(ni, 8, PTL_EQ_HANDLER_NONE, NULL), PTL_SEGV);
    GIVES(PtlEQGet(sent, NULL), PTL_SEGV);
    GIVES(PtlEQWait(sent, NULL), PTL_SEGV);
    GIVES(PtlEQPeek(sent, NULL), PTL_SEGV);
    GIVES(PtlEQPoll(NULL, 1, 0, &event, &which), PTL_SEGV);
    GIVES(PtlEQPoll(&sent, 1, 0, NULL, &which), PTL_SEGV);
    GIVES(PtlEQPoll(&sent, 1, 0, &event, NULL), PTL_SEGV);
    OK(PtlMDAttach(me, inbox(8, 0), PTL_RETAIN, NULL));
}

static void refuse_interface(ptl_handle_ni_t bad)
{
    ptl_handle_any_t made;
    ptl_process_id_t id;
    ptl_sr_value_t value;
    unsigned long distance;
    uint32_t number;

    GIVES(PtlNIFini(bad), PTL_NI_INVALID);
    GIVES(PtlNIStatus(bad, PTL_SR_DROP_COUNT, &value), PTL_NI_INVALID);
    GIVES(PtlNIDist(bad, partner, &distance), PTL_NI_INVALID);
    GIVES(PtlGetId(bad, &id), PTL_NI_INVALID);
    GIVES(PtlGetUid(bad, &number), PTL_NI_INVALID);
    GIVES(PtlGetJid(bad, &number), PTL_NI_INVALID);
    GIVES(PtlMEAttach(bad, PORTAL, anyone, 0, 0, PTL_RETAIN, PTL_INS_AFTER, &made), PTL_NI_INVALID);
    GIVES(PtlMEAttachAny(bad, &number, anyone, 0, 0, PTL_RETAIN, &made), PTL_NI_INVALID);
    GIVES(PtlMDBind(bad, inbox(8, 0), PTL_RETAIN, &made), PTL_NI_INVALID);
    GIVES(PtlEQAlloc(bad, 8, PTL_EQ_HANDLER_NONE, &made), PTL_NI_INVALID);
    GIVES(PtlACEntry(bad, 1, anyone, PTL_UID_ANY, PTL_JID_ANY, PORTAL), PTL_NI_INVALID);
}

static void refuse_entry(ptl_handle_me_t bad)
{
    ptl_handle_any_t made;

    GIVES(PtlMEInsert(bad, anyone, 0, 0, PTL_RETAIN, PTL_INS_AFTER, &made), PTL_ME_INVALID);
    GIVES(PtlMDAttach(bad, inbox(8, 0), PTL_RETAIN, &made), PTL_ME_INVALID);
    GIVES(PtlMEMDPost(ni, bad, anyone, 0, 0, PTL_UNLINK, PTL_INS_AFTER, inbox(8, 0), PTL_UNLINK,
                      &made, &made, PTL_EQ_NONE),
          PTL_ME_INVALID);
    GIVES(PtlMEUnlink(bad), PTL_ME_INVALID);
}

static void refuse_descriptor(ptl_handle_md_t bad)
{
    ptl_handle_md_t good = bind_md(inbox(8, 0), PTL_RETAIN);
    ptl_md_t old;

    GIVES(PtlMDUpdate(bad, &old, NULL, PTL_EQ_NONE), PTL_MD_INVALID);
    GIVES(PtlPut(bad, PTL_ACK_REQ, partner, PORTAL, 0, 0, 0, 0), PTL_MD_INVALID);
    GIVES(PtlPutRegion(bad, 0, 0, PTL_ACK_REQ, partner, PORTAL, 0, 0, 0, 0), PTL_MD_INVALID);
    GIVES(PtlGet(bad, partner, PORTAL, 0, 0, 0), PTL_MD_INVALID);
    GIVES(PtlGetRegion(bad, 0, 0, partner, PORTAL, 0, 0, 0), PTL_MD_INVALID);
    GIVES(PtlGetPut(bad, good, partner, PORTAL, 0, 0, 0, 0), PTL_MD_INVALID);
    GIVES(PtlGetPut(good, bad, partner, PORTAL, 0, 0, 0, 0), PTL_MD_INVALID);
    GIVES(PtlMDUnlink(bad), PTL_MD_INVALID);
}

static void refuse_queue(ptl_handle_eq_t bad)
{
    ptl_md_t md = region(incoming, 8, 0, bad), good = inbox(8, 0);
    ptl_handle_md_t made, bound = bind_md(good, PTL_RETAIN);
    ptl_event_t event;
    int which;

    GIVES(PtlEQGet(bad, &event), PTL_EQ_INVALID);
    GIVES(PtlEQWait(bad, &event), PTL_EQ_INVALID);
    GIVES(PtlEQPeek(bad, &event), PTL_EQ_INVALID);
    GIVES(PtlEQPoll((ptl_handle_eq_t[]){sent, bad}, 2, 0, &event, &which), PTL_EQ_INVALID);
    GIVES(PtlMDBind(ni, md, PTL_RETAIN, &made), PTL_EQ_INVALID);
    GIVES(PtlMDAttach(add_entry(anyone, 0, 0, PTL_RETAIN), md, PTL_RETAIN, &made), PTL_EQ_INVALID);
    GIVES(PtlMDUpdate(bound, NULL, &md, PTL_EQ_NONE), PTL_EQ_INVALID);
    GIVES(PtlMDUpdate(bound, NULL, &good, bad), PTL_EQ_INVALID);
    GIVES(PtlEQFree(bad), PTL_EQ_INVALID);
}

static void handles_of_the_wrong_kind(void)
{
    const ptl_handle_any_t never_made[] = {0, PTL_INVALID_HANDLE, PTL_HANDLE_NONE};

    for (size_t i = 0; i < COUNT_OF(never_made); i++) {
        refuse_interface(never_made[i]);
        refuse_entry(never_made[i]);
        refuse_descriptor(never_made[i]);
        refuse_queue(never_made[i]);
    }
    refuse_interface(sent);
    refuse_entry(source);
    refuse_descriptor(sent);
    refuse_queue(source);
}

/* New objects may take the places of the old, but must not answer to their handles. */
static void stale_handles(void)
{
    struct exposure old = expose(0, inbox(8, PUTS), PTL_UNLINK);
    ptl_handle_eq_t old_queue, queue;

    OK(PtlEQAlloc(ni, 8, PTL_EQ_HANDLER_NONE, &old_queue));
    OK(PtlEQFree(old_queue));
    OK(PtlMEUnlink(old.me));
    OK(PtlEQAlloc(ni, 8, PTL_EQ_HANDLER_NONE, &queue));
    for (int i = 0; i < 20; i++)
        expose(0, inbox(8, PUTS), PTL_UNLINK);
    refuse_entry(old.me);
    refuse_descriptor(old.md);
    refuse_queue(old_queue);
    OK(PtlEQFree(queue));
}

static void indexes_and_ids(void)
{
    const ptl_process_id_t wild[] = {anyone, {PTL_NID_ANY, self.pid}, {self.nid, PTL_PID_ANY}};
    ptl_handle_md_t md = bind_md(inbox(8, 0), PTL_RETAIN);
    ptl_pt_index_t beyond = limits.max_pt_index + 1;
    ptl_sr_value_t value;
    ptl_handle_me_t me;
    unsigned long distance;

    GIVES(PtlMEAttach(ni, beyond, anyone, 0, 0, PTL_RETAIN, PTL_INS_AFTER, &me),
          PTL_PT_INDEX_INVALID);
    OK(PtlMEAttach(ni, beyond - 1, anyone, 0, 0, PTL_RETAIN, PTL_INS_AFTER, &me));
    OK(PtlMEUnlink(me));
    GIVES(PtlACEntry(ni, 1, anyone, PTL_UID_ANY, PTL_JID_ANY, beyond), PTL_PT_INDEX_INVALID);
    GIVES(PtlACEntry(ni, limits.max_ac_index + 1, anyone, PTL_UID_ANY, PTL_JID_ANY, PORTAL),
          PTL_AC_INDEX_INVALID);
    GIVES(PtlNIStatus(ni, PTL_SR_LAST, &value), PTL_SR_INDEX_INVALID);
    for (size_t i = 0; i < COUNT_OF(wild); i++) {
        GIVES(PtlPut(md, PTL_ACK_REQ, wild[i], PORTAL, 0, 0, 0, 0), PTL_PROCESS_INVALID);
        GIVES(PtlGet(md, wild[i], PORTAL, 0, 0, 0), PTL_PROCESS_INVALID);
        GIVES(PtlGetPut(md, md, wild[i], PORTAL, 0, 0, 0, 0), PTL_PROCESS_INVALID);
        GIVES(PtlNIDist(ni, wild[i], &distance), PTL_PROCESS_INVALID);
    }
#ifndef CRAY /* whose every pid is a possible one */
    const ptl_process_id_t impossible = {self.nid, 1 << 20};
    ptl_handle_me_t base = add_entry(anyone, 0, 0, PTL_RETAIN);

    GIVES(PtlMEAttach(ni, PORTAL, impossible, 0, 0, PTL_RETAIN, PTL_INS_AFTER, &me),
          PTL_PROCESS_INVALID);
    GIVES(PtlMEAttachAny(ni, &beyond, impossible, 0, 0, PTL_RETAIN, &me), PTL_PROCESS_INVALID);
    GIVES(PtlMEInsert(base, impossible, 0, 0, PTL_RETAIN, PTL_INS_AFTER, &me), PTL_PROCESS_INVALID);
    GIVES(PtlACEntry(ni, 1, impossible, PTL_UID_ANY, PTL_JID_ANY, PORTAL), PTL_PROCESS_INVALID);
#endif
}

/* A refusal must leave the entry free, and the updated descriptor as it was. */
static void refuse_contents(ptl_md_t md)
{
    ptl_handle_me_t me = add_entry(anyone, 0, 0, PTL_UNLINK);
    ptl_handle_md_t handle;
    ptl_md_t kept;

    GIVES(PtlMDBind(ni, md, PTL_RETAIN, &handle), PTL_MD_ILLEGAL);
    GIVES(PtlMDAttach(me, md, PTL_RETAIN, &handle), PTL_MD_ILLEGAL);
    handle = attach(me, inbox(3, PUTS), PTL_RETAIN);
    GIVES(PtlMDUpdate(handle, NULL, &md, PTL_EQ_NONE), PTL_MD_ILLEGAL);
    OK(PtlMDUpdate(handle, &kept, NULL, PTL_EQ_NONE));
    CHECK(kept.start == incoming && kept.length == 3);
}

static void illegal_descriptors(void)
{
    ptl_md_iovec_t segments[] = {{incoming, 8}, {NULL, 8}};
    ptl_md_iovec_t *many = calloc(limits.max_md_iovecs + 1, sizeof *many);

    refuse_contents(region(NULL, 8, 0, sent));
    refuse_contents(region(KERNEL_ADDRESS, 8, 0, sent));
    refuse_contents(region(incoming, UINT64_MAX, 0, sent));
    refuse_contents(region(incoming, 8, 1U << 30, sent));
    refuse_contents(limited(inbox(8, 0), -2));
    refuse_contents(region(NULL, 1, PTL_MD_IOVEC, sent));
    refuse_contents(region(segments, 2, PTL_MD_IOVEC, sent));
    refuse_contents(region(many, limits.max_md_iovecs + 1, PTL_MD_IOVEC, sent));
    free(many);
}

static void regions_that_do_not_fit(void)
{
    const ptl_size_t misfits[][2] = {{0, 17}, {1, 16}, {17, 0}, {UINT64_MAX, 2}, {2, UINT64_MAX}};
    ptl_handle_md_t md = bind_md(limited(inbox(16, 0), 1), PTL_UNLINK);
    ptl_md_t after;

    for (size_t i = 0; i < COUNT_OF(misfits); i++) {
        ptl_size_t offset = misfits[i][0], length = misfits[i][1];

        GIVES(PtlPutRegion(md, offset, length, PTL_ACK_REQ, partner, PORTAL, 0, 0, 0, 0),
              PTL_MD_ILLEGAL);
        GIVES(PtlGetRegion(md, offset, length, partner, PORTAL, 0, 0, 0), PTL_MD_ILLEGAL);
        GIVES(PtlGetPutRegion(md, offset, source, 0, length, partner, PORTAL, 0, 0, 0, 0),
              PTL_MD_ILLEGAL);
    }
    OK(PtlMDUpdate(md, &after, NULL, PTL_EQ_NONE));
    EQUAL(after.threshold, 1);
}

/* Constants can be sent and fetched, but nothing may be aimed at them. */
static void read_only_memory(void)
{
    static const char constant[64] = "read only";
    ptl_md_iovec_t segments[] = {{incoming, 8}, {(void *)constant, 8}};
    ptl_handle_md_t md = bind_md(region((void *)constant, 64, 0, PTL_EQ_NONE), PTL_RETAIN);

    refuse_contents(region((void *)constant, 8, PTL_MD_OP_PUT, served));
    refuse_contents(region(segments, 2, PTL_MD_OP_PUT | PTL_MD_IOVEC, served));
    GIVES(PtlGet(md, partner, PORTAL, 0, 0, 0), PTL_MD_ILLEGAL);
    GIVES(PtlGetPut(md, bind_md(inbox(8, 0), PTL_RETAIN), partner, PORTAL, 0, 0, 0, 0),
          PTL_MD_ILLEGAL);
    expose(1, region((void *)constant, 64, GETS, PTL_EQ_NONE), PTL_RETAIN);
    expose(2, region(incoming + 64, 64, PUTS, served), PTL_RETAIN);
    meet();
    OK(PtlPut(md, PTL_NO_ACK_REQ, partner, PORTAL, 0, 2, 0, 0));
    fetch(1, 64, 0);
    AWAIT(served, PUT_END);
    CHECK(take_bytes(incoming, constant, 64) && take_bytes(incoming + 64, constant, 64));
}

static void memory_that_is_not_there(void)
{
    refuse_contents(region((void *)PAGE_BYTES, 8, 0, sent));
    refuse_contents(region(incoming, 1UL << 40, 0, sent));
}

static void inactive_descriptors_start_nothing(void)
{
    ptl_handle_md_t good = bind_md(inbox(8, 0), PTL_RETAIN);
    ptl_handle_md_t inactive[] = {
        bind_md(limited(region(ours, 8, 0, PTL_EQ_NONE), 0), PTL_RETAIN),
        bind_md(limited(region(ours, 8, 0, PTL_EQ_NONE), 1), PTL_RETAIN), /* used up below */
        expose(0, limited(inbox(8, PUTS), 1), PTL_RETAIN).md,             /* by the partner */
    };

    meet();
    OK(PtlPut(inactive[1], PTL_NO_ACK_REQ, partner, PORTAL, 0, 0, 0, 0));
    GIVES(PtlPut(inactive[1], PTL_NO_ACK_REQ, partner, PORTAL, 0, 0, 0, 0), PTL_MD_INVALID);
    AWAIT(served, PUT_END);
    HOLDS(0, 0, 8);
    for (size_t i = 0; i < COUNT_OF(inactive); i++) {
        GIVES(PtlPut(inactive[i], PTL_NO_ACK_REQ, partner, PORTAL, 0, 0, 0, 0), PTL_MD_INVALID);
        GIVES(PtlGet(inactive[i], partner, PORTAL, 0, 0, 0), PTL_MD_INVALID);
        GIVES(PtlGetPut(inactive[i], good, partner, PORTAL, 0, 0, 0, 0), PTL_MD_INVALID);
        GIVES(PtlGetPut(good, inactive[i], partner, PORTAL, 0, 0, 0, 0), PTL_MD_INVALID);
    }
}

/* The base goes at about the time of the call, which either fails or leaves a working entry. */
static void a_base_entry_vanishes(void)
{
    for (int round = 0; round < 10; round++) {
        struct exposure base =
            expose(0, limited(region(NULL, 0, PUTS, PTL_EQ_NONE), 1), PTL_UNLINK);
        ptl_handle_me_t me;

        meet();
        put(0, 0, 0);
        int result = PtlMEInsert(base.me, anyone, 1, 0, PTL_UNLINK, PTL_INS_AFTER, &me);
        meet();
        if (result != PTL_ME_INVALID) {
            OK(result);
            OK(PtlMDUnlink(attach(me, inbox(8, PUTS), PTL_RETAIN)));
        }
        refuse_entry(base.me);
    }
}

const struct test_case argument_cases[] = {
    CASE(null_pointers),
    CASE(handles_of_the_wrong_kind),
    CASE(stale_handles),
    CASE(indexes_and_ids),
    CASE(illegal_descriptors),
    CASE(regions_that_do_not_fit),
    CASE(read_only_memory),
    CASE(memory_that_is_not_there),
    CASE(inactive_descriptors_start_nothing),
    CASE(a_base_entry_vanishes),
    {0},
};
