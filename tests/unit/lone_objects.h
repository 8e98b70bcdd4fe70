/* Short ways to make entries and descriptors on the lone interface. */
#ifndef TESTS_LONE_OBJECTS_H
#define TESTS_LONE_OBJECTS_H

#include "tests/unit/lone_ni.h"

#define ROOM            100
#define ANYONE          ((ptl_process_id_t){PTL_NID_ANY, PTL_PID_ANY})
#define PEER            ((ptl_process_id_t){PEER_NID, PEER_PID})
#define LONE_TEST(name) cmocka_unit_test_setup_teardown(name, lone_open, lone_close)
#define assert_ok(call) assert_int_equal(call, PTL_OK)

struct posted {
    ptl_handle_me_t me;
    ptl_handle_md_t md;
};

/* ROOM bytes, with no START events. */
static inline ptl_md_t room(unsigned options, int threshold)
{
    static char bytes[ROOM];

    return (ptl_md_t){
        .start = bytes,
        .length = ROOM,
        .threshold = threshold,
        .options = options | PTL_MD_EVENT_START_DISABLE,
        .eq_handle = lone.eq,
    };
}

/* Adds an entry for match bits 0 to the end of portal 0. */
static inline struct posted post(ptl_md_t md, ptl_unlink_t me_unlink, ptl_unlink_t md_unlink)
{
    struct posted posted;

    assert_ok(PtlMEAttach(lone.ni, 0, ANYONE, 0, 0, me_unlink, PTL_INS_AFTER, &posted.me));
    assert_ok(PtlMDAttach(posted.me, md, md_unlink, &posted.md));
    return posted;
}

static inline ptl_handle_md_t post_for_good(unsigned options)
{
    return post(room(options, PTL_MD_THRESH_INF), PTL_RETAIN, PTL_RETAIN).md;
}

static inline ptl_handle_md_t bound(ptl_md_t md, ptl_unlink_t unlink)
{
    ptl_handle_md_t handle;

    assert_ok(PtlMDBind(lone.ni, md, unlink, &handle));
    return handle;
}

static inline bool put_arrives(uint32_t length)
{
    return lone_arrive(lone_request(PTL_MESSAGE_PUT, 0, length), NULL);
}

/* A put that has matched, and whose bytes are still on their way. */
static inline struct ptl_transfer put_begins(uint32_t length)
{
    struct ptl_header header = lone_request(PTL_MESSAGE_PUT, 0, length);
    struct ptl_transfer transfer;

    assert_true(ptl_accept(&lone.core, &header, &transfer));
    return transfer;
}

#endif
