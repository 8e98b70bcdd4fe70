/* Which events each operation causes, and every field of them. */
#include "suite.h"

#define BITS          0xfedcba9876543210
#define HEADER        0x8000000100000002
#define LOCAL_OFFSET  3
#define REMOTE_OFFSET 11
#define THRESHOLD     9
#define NO_SUCH_NID   999

static const ptl_size_t lengths[] = {0, 1, 32, 33, 4097};

struct fields {
    ptl_process_id_t initiator;
    ptl_size_t length, offset;
    ptl_hdr_data_t hdr_data;
    ptl_handle_md_t handle;
    ptl_md_t md;
    int earlier_uses;
};

static void check_fields(ptl_event_t event, struct fields wanted)
{
    ptl_uid_t uid;
    ptl_jid_t jid;

    OK(PtlGetUid(ni, &uid));
    OK(PtlGetJid(ni, &jid));
    CHECK(is_same_process(event.initiator, wanted.initiator));
    EQUAL(event.uid, uid);
    EQUAL(event.jid, jid);
    EQUAL(event.pt_index, PORTAL);
    EQUAL(event.match_bits, BITS);
    EQUAL(event.rlength, wanted.length);
    EQUAL(event.mlength, wanted.length);
    EQUAL(event.offset, wanted.offset);
    EQUAL(event.hdr_data, wanted.hdr_data);
    EQUAL(event.md_handle, wanted.handle);
    CHECK(event.md.start == wanted.md.start && event.md.user_ptr == wanted.md.user_ptr);
    EQUAL(event.md.length, wanted.md.length);
    EQUAL(event.md.max_size, wanted.md.max_size);
    EQUAL(event.md.options, wanted.md.options);
    EQUAL(event.md.eq_handle, wanted.md.eq_handle);
    EQUAL(event.md.threshold, THRESHOLD - wanted.earlier_uses - (IS_CRAY ? 0 : 1));
    EQUAL(event.unlinked, 0);
}

/* What a SEND event must say, for a new descriptor of `start`. */
static struct fields as_initiator(char *start, ptl_size_t length, ptl_hdr_data_t hdr_data)
{
    ptl_md_t md = limited(region(start, LOCAL_OFFSET + length + 1, 0, sent), THRESHOLD);

    md.user_ptr = &rank;
    return (struct fields){
        self, length, IS_CRAY ? LOCAL_OFFSET : REMOTE_OFFSET, hdr_data, bind_md(md, PTL_UNLINK),
        md,   0};
}

/* The entry ignores every bit, and the event must still have them all. */
static struct fields as_target(char *start, ptl_size_t length, ptl_hdr_data_t hdr_data)
{
    unsigned options = PTL_MD_OP_PUT | PTL_MD_OP_GET | PTL_MD_MANAGE_REMOTE;
    ptl_md_t md = limited(region(start, REMOTE_OFFSET + length + 1, options, served), THRESHOLD);

    md.user_ptr = &ranks;
    ptl_handle_md_t handle = attach(add_entry(anyone, 0, ALL_BITS, PTL_UNLINK), md, PTL_UNLINK);
    return (struct fields){partner, length, REMOTE_OFFSET, hdr_data, handle, md, 0};
}

static struct fields response_to(struct fields request, ptl_size_t offset, int earlier_uses)
{
    request.initiator = partner;
    request.offset = offset;
    request.hdr_data = 0;
    request.earlier_uses = earlier_uses;
    return request;
}

static void put_events(void)
{
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        struct fields local = as_initiator(ours, lengths[i], HEADER);
        struct fields remote = as_target(incoming, lengths[i], HEADER);

        meet();
        OK(PtlPutRegion(local.handle, LOCAL_OFFSET, lengths[i], PTL_ACK_REQ, partner, PORTAL, 0,
                        BITS, REMOTE_OFFSET, HEADER));
        check_fields(AWAIT_PAIR(sent, SEND), local);
        check_fields(AWAIT(sent, ACK), response_to(local, REMOTE_OFFSET, 1));
        check_fields(AWAIT_PAIR(served, PUT), remote);
        HOLDS(REMOTE_OFFSET, LOCAL_OFFSET, lengths[i]);
        OK(PtlMDUnlink(remote.handle));
    }
}

static void get_events(void)
{
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        struct fields local = as_initiator(incoming, lengths[i], 0);
        struct fields remote = as_target(ours, lengths[i], 0);

        meet();
        OK(PtlGetRegion(local.handle, LOCAL_OFFSET, lengths[i], partner, PORTAL, 0, BITS,
                        REMOTE_OFFSET));
        if (IS_CRAY)
            check_fields(AWAIT_PAIR(sent, SEND), local);
        check_fields(AWAIT_PAIR(sent, REPLY), response_to(local, LOCAL_OFFSET, IS_CRAY));
        check_fields(AWAIT_PAIR(served, GET), remote);
        HOLDS(LOCAL_OFFSET, REMOTE_OFFSET, lengths[i]);
        OK(PtlMDUnlink(remote.handle));
    }
}

static void swap_events(void)
{
    char cell[REMOTE_OFFSET + 9];
    struct fields giver = as_initiator(ours, 8, HEADER);
    struct fields taker = as_initiator(incoming, 8, 0);

    memcpy(cell, ours + 100, sizeof cell);
    struct fields remote = as_target(cell, 8, 0);
    meet();
    OK(PtlGetPutRegion(taker.handle, LOCAL_OFFSET, giver.handle, LOCAL_OFFSET, 8, partner, PORTAL,
                       0, BITS, REMOTE_OFFSET, HEADER));
    check_fields(AWAIT_PAIR(sent, SEND), giver);
    check_fields(AWAIT_PAIR(sent, REPLY), response_to(taker, LOCAL_OFFSET, 0));
    check_fields(AWAIT_PAIR(served, GETPUT), remote);
    HOLDS(LOCAL_OFFSET, 100 + REMOTE_OFFSET, 8);
    CHECK(take_bytes(cell + REMOTE_OFFSET, theirs + LOCAL_OFFSET, 8));
}

static void disabled_events(void)
{
    const unsigned start = PTL_MD_EVENT_START_DISABLE, end = PTL_MD_EVENT_END_DISABLE;
    const unsigned choices[] = {start, end, start | end};

    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        ptl_md_t target = limited(inbox(8, PTL_MD_OP_PUT | choices[i]), 1);
        ptl_handle_md_t remote = expose(0, target, PTL_UNLINK).md;
        ptl_handle_md_t local = bind_md(limited(region(ours, 8, choices[i], sent), 2), PTL_UNLINK);

        meet();
        OK(PtlPut(local, PTL_ACK_REQ, partner, PORTAL, 0, 0, 0, 0));
        meet();
        if (choices[i] != (start | end)) {
            bool has_end = choices[i] == start;

            await(served, PTL_EVENT_PUT_START + has_end, __FILE__, __LINE__);
            await(sent, PTL_EVENT_SEND_START + has_end, __FILE__, __LINE__);
            AWAIT(sent, ACK);
            if (!IS_CRAY) {
                AWAIT(served, UNLINK);
                AWAIT(sent, UNLINK);
            }
        }
        IS_EMPTY(served);
        IS_EMPTY(sent);
        HOLDS(0, 0, 8);
        GIVES(PtlMDUnlink(remote), PTL_MD_INVALID);
        GIVES(PtlMDUnlink(local), PTL_MD_INVALID);
    }
}

/* Only the last of these puts is acknowledged, though its target has no queue. */
static void acknowledgements(void)
{
    ptl_handle_md_t md = bind_md(region(ours, 0, ENDS_ONLY, sent), PTL_RETAIN);

    expose(1, region(NULL, 0, PUTS | PTL_MD_ACK_DISABLE, PTL_EQ_NONE), PTL_RETAIN);
    expose(2, region(NULL, 0, PUTS, PTL_EQ_NONE), PTL_RETAIN);
    meet();
    OK(PtlPut(md, PTL_ACK_REQ, partner, PORTAL, 0, 1, 0, 0));
    OK(PtlPut(md, PTL_NO_ACK_REQ, partner, PORTAL, 0, 2, 0, 0));
    OK(PtlPut(md, PTL_NOACK_REQ, partner, PORTAL, 0, 2, 0, 0));
    OK(PtlPut(md, PTL_ACK_REQ, partner, PORTAL, 0, 3, 0, 0));
    OK(PtlPut(md, PTL_ACK_REQ, partner, PORTAL, 0, 2, 0, 0));
    expected_drops++;
    for (int i = 0; i < 5; i++)
        AWAIT(sent, SEND_END);
    EQUAL(AWAIT(sent, ACK).match_bits, 2);
}

/* The data is in place by the time of the ACK, so a get that follows it finds the data. */
static void an_ack_means_delivery(void)
{
    const ptl_size_t length = LONGEST_COPY + 1;
    unsigned options = PTL_MD_OP_PUT | PTL_MD_OP_GET | PTL_MD_MANAGE_REMOTE;
    ptl_handle_md_t md = bind_md(region(ours, length, ENDS_ONLY, sent), PTL_RETAIN);

    expose(0, region(incoming + 8, length, options, PTL_EQ_NONE), PTL_RETAIN);
    meet();
    OK(PtlPut(md, PTL_ACK_REQ, partner, PORTAL, 0, 0, 0, 0));
    AWAIT(sent, SEND_END);
    AWAIT(sent, ACK);
    fetch(0, 8, length - 8);
    CHECK(take_bytes(incoming, ours + length - 8, 8));
    meet();
    HOLDS(8, 0, length);
}

/* Many at once, since the node's own manager must not suffer for them. */
static void sends_to_no_node_fail(void)
{
    enum {
        SENDS = 24
    };
    ptl_handle_md_t md = bind_md(region(ours, 200 * KIB, ENDS_ONLY, sent), PTL_RETAIN);
    ptl_event_t event;

    for (int i = 0; i < SENDS; i++)
        OK(PtlPut(md, PTL_ACK_REQ, (ptl_process_id_t){NO_SUCH_NID + i, 2}, PORTAL, 0, 0, 0, 0));
    for (int i = 0; i < SENDS; i++) {
        OK(PtlEQWait(sent, &event));
        CHECK(event.type == PTL_EVENT_SEND_END && event.ni_fail_type == PTL_NI_FAIL);
    }
}

const struct test_case event_cases[] = {
    CASE(put_events),
    CASE(get_events),
    CASE(swap_events),
    CASE(disabled_events),
    CASE(acknowledgements),
    CASE(an_ack_means_delivery),
    CASE(sends_to_no_node_fail),
    {0},
};
