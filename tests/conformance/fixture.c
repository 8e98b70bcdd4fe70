/* What every case starts with, and the audit of what it leaves. */
#include "suite.h"

#define MEETING_PORTAL (PORTAL + 1)
#define EVENTS         256
#define MOST_OBJECTS   128
#define WATCHED_BYTES                                                                              \
    (8 * KIB) /* cases that use more of `incoming` look at the edges themselves                    \
               */
#define RUBBISH 0x7777777777UL

int rank, ranks, partner_rank;
const ptl_process_id_t anyone = {PTL_NID_ANY, PTL_PID_ANY};
ptl_process_id_t self, partner;
ptl_handle_ni_t ni;
ptl_ni_limits_t limits;
ptl_handle_eq_t sent, served;
ptl_handle_md_t source;
char *ours, *theirs;
char incoming[BUFFER_BYTES];
unsigned expected_drops;

static char *all_bytes;
static ptl_handle_eq_t greetings, answers;
static ptl_handle_md_t greeting;
static ptl_sr_value_t own_entries, own_descriptors, own_queues;
static struct objects {
    ptl_handle_any_t handles[MOST_OBJECTS];
    size_t count;
} entries, descriptors;

/* The ranks' bytes are one random sequence, each from a different start. */
void make_bytes(void)
{
    size_t count = (BUFFER_BYTES + ranks) / sizeof(uint64_t) + 1;
    uint64_t *words = calloc(count, sizeof *words);
    uint64_t state = 1;

    CHECK(words);
    for (size_t i = 0; words && i < count; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        words[i] = (state ^ state >> 32) | 0x0101010101010101U;
    }
    all_bytes = (char *)words;
    ours = bytes_of(rank);
    theirs = bytes_of(partner_rank);
}

char *bytes_of(int owner)
{
    return all_bytes + owner;
}

ptl_process_id_t id_of(int owner)
{
    cnos_nidpid_map_t *map;

    EQUAL(cnos_get_nidpid_map(&map), ranks);
    ptl_process_id_t id = {map[owner].nid, map[owner].pid};
    free(map);
    return id;
}

ptl_sr_value_t status(ptl_sr_index_t index)
{
    ptl_sr_value_t value;

    OK(PtlNIStatus(ni, index, &value));
    return value;
}

void open_interface(ptl_pid_t pid)
{
    ptl_handle_eq_t *queues[] = {&sent, &served, &greetings, &answers};
    ptl_handle_me_t me;
    int interfaces;

    OK(PtlInit(&interfaces));
    OK(PtlNIInit(PTL_IFACE_DEFAULT, pid, NULL, &limits, &ni));
    OK(PtlGetId(ni, &self));
    partner = id_of(partner_rank);
    for (size_t i = 0; i < COUNT_OF(queues); i++)
        OK(PtlEQAlloc(ni, EVENTS, PTL_EQ_HANDLER_NONE, queues[i]));
    OK(PtlMDBind(ni, region(ours, BUFFER_BYTES, 0, PTL_EQ_NONE), PTL_RETAIN, &source));
    OK(PtlMDBind(ni, region(NULL, 0, PTL_MD_EVENT_END_DISABLE, answers), PTL_RETAIN, &greeting));
    OK(PtlMEAttach(ni, MEETING_PORTAL, anyone, 0, 0, PTL_RETAIN, PTL_INS_AFTER, &me));
    OK(PtlMDAttach(me, region(NULL, 0, PUTS, greetings), PTL_RETAIN, NULL));
    own_entries = status(PTL_SR_MES_CUR);
    own_descriptors = status(PTL_SR_MDS_CUR);
    own_queues = status(PTL_SR_EQS_CUR);
    meet_everyone();
}

void close_interface(void)
{
    meet_everyone();
    OK(PtlNIFini(ni));
    entries.count = descriptors.count = expected_drops = 0;
}

/* The greeting follows every earlier request, and its acknowledgement every earlier response. */
void meet(void)
{
    OK(PtlPut(greeting, PTL_ACK_REQ, partner, MEETING_PORTAL, 0, 0, 0, 0));
    AWAIT(answers, SEND_START);
    AWAIT(answers, ACK);
    AWAIT(greetings, PUT_END);
}

void meet_everyone(void)
{
    EQUAL(cnos_barrier(), 0);
}

static ptl_handle_any_t remember(struct objects *objects, ptl_handle_any_t handle)
{
    CHECK(objects->count < MOST_OBJECTS);
    CHECK(handle != 0 && handle != PTL_INVALID_HANDLE && handle != PTL_HANDLE_NONE);
    return objects->handles[objects->count++] = handle;
}

int unlink_when_idle(ptl_handle_me_t me)
{
    int result;

    while ((result = PtlMEUnlink(me)) == PTL_ME_IN_USE)
        OK(PtlProgress(ni, 1));
    return result;
}

static void remove_all(struct objects *objects, int (*unlink)(ptl_handle_any_t), int if_gone)
{
    while (objects->count > 0) {
        int result = unlink(objects->handles[--objects->count]);

        if (result != if_gone)
            OK(result);
    }
}

void finish_case(void)
{
    static const char zeros[WATCHED_BYTES];

    meet();
    IS_EMPTY(sent);
    IS_EMPTY(served);
    CHECK(memcmp(incoming, zeros, sizeof zeros) == 0);
    EQUAL(status(PTL_SR_DROP_COUNT), expected_drops);
    remove_all(&entries, unlink_when_idle, PTL_ME_INVALID);
    remove_all(&descriptors, PtlMDUnlink, PTL_MD_INVALID);
    EQUAL(status(PTL_SR_MES_CUR), own_entries);
    EQUAL(status(PTL_SR_MDS_CUR), own_descriptors);
    EQUAL(status(PTL_SR_EQS_CUR), own_queues);
    meet();
}

ptl_md_t region(void *start, ptl_size_t length, unsigned options, ptl_handle_eq_t eq)
{
    return (ptl_md_t){start, length, PTL_MD_THRESH_INF, RUBBISH, options, NULL, eq};
}

ptl_md_t inbox(ptl_size_t length, unsigned options)
{
    return region(incoming, length, options, served);
}

ptl_md_t limited(ptl_md_t md, int threshold)
{
    md.threshold = threshold;
    return md;
}

ptl_handle_me_t add_entry(ptl_process_id_t id, ptl_match_bits_t bits, ptl_match_bits_t ignore,
                          ptl_unlink_t unlink)
{
    ptl_handle_me_t me;

    OK(PtlMEAttach(ni, PORTAL, id, bits, ignore, unlink, PTL_INS_AFTER, &me));
    return remember(&entries, me);
}

ptl_handle_md_t attach(ptl_handle_me_t me, ptl_md_t md, ptl_unlink_t unlink)
{
    ptl_handle_md_t handle;

    OK(PtlMDAttach(me, md, unlink, &handle));
    return handle;
}

ptl_handle_md_t bind_md(ptl_md_t md, ptl_unlink_t unlink)
{
    ptl_handle_md_t handle;

    OK(PtlMDBind(ni, md, unlink, &handle));
    return remember(&descriptors, handle);
}

struct exposure expose(ptl_match_bits_t bits, ptl_md_t md, ptl_unlink_t unlink)
{
    ptl_handle_me_t me = add_entry(anyone, bits, 0, unlink);

    return (struct exposure){me, attach(me, md, unlink)};
}

void put(ptl_match_bits_t bits, ptl_size_t length, ptl_size_t remote_offset)
{
    OK(PtlPutRegion(source, 0, length, PTL_NO_ACK_REQ, partner, PORTAL, 0, bits, remote_offset, 0));
}

ptl_event_t fetch(ptl_match_bits_t bits, ptl_size_t length, ptl_size_t remote_offset)
{
    ptl_handle_md_t sink = bind_md(region(incoming, length, ENDS_ONLY, sent), PTL_RETAIN);

    OK(PtlGet(sink, partner, PORTAL, 0, bits, remote_offset));
    if (IS_CRAY)
        AWAIT(sent, SEND_END);
    return AWAIT(sent, REPLY_END);
}
