/*
 * Portals as a program uses it, between pairs of ranks. The ids come through PMI, since MPI would
 * share the process's one interface and take our drops for its own.
 *
 * With the argument "interrupts", each rank instead prints /proc/interrupts' counts for the NIC,
 * before and after a run of puts.
 */
#include "os/include/job.h"

#include <portals3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define OK(call)         CHECK((call) == PTL_OK)
#define RUN(function)    (function(), meet(), printf("ok %s\n", #function))

#define DATA_PORTAL    40
#define MEETING_PORTAL 41
#define LONGEST        200001
#define PATIENCE_MS    60000
#define EVENTS         64
#define NO_SUCH_NID    999
#define EXCHANGES      8

static const ptl_process_id_t anyone = {PTL_NID_ANY, PTL_PID_ANY};
static const ptl_size_t lengths[] = {0, 1, 32, 33, 4097, LONGEST};
static char outgoing[LONGEST], incoming[LONGEST + 1];
static int rank;
static ptl_process_id_t partner;
static ptl_handle_ni_t ni;
static ptl_handle_eq_t sent, served, meetings;
static ptl_handle_md_t source, greeting;

static void check(bool passed, const char *text, int line)
{
    if (passed)
        return;
    (void)fprintf(stderr, "rank %d: line %d: %s is false\n", rank, line, text);
    exit(EXIT_FAILURE);
}

static ptl_md_t region(void *start, ptl_size_t length, unsigned options, ptl_handle_eq_t eq)
{
    return (ptl_md_t){.start = start,
                      .length = length,
                      .threshold = PTL_MD_THRESH_INF,
                      .options = options,
                      .eq_handle = eq};
}

static ptl_handle_me_t expose(ptl_pt_index_t portal, ptl_md_t md)
{
    ptl_handle_me_t me;

    OK(PtlMEAttach(ni, portal, anyone, 0, 0, PTL_UNLINK, PTL_INS_AFTER, &me));
    OK(PtlMDAttach(me, md, PTL_UNLINK, NULL));
    return me;
}

static ptl_event_t await(ptl_handle_eq_t eq, ptl_event_kind_t kind)
{
    ptl_event_t event;
    int which;

    OK(PtlEQPoll(&eq, 1, PATIENCE_MS, &event, &which));
    CHECK(event.type == kind);
    return event;
}

/* An operation's START and END, of which it returns the second. */
static ptl_event_t await_pair(ptl_handle_eq_t eq, ptl_event_kind_t start)
{
    ptl_seq_t link = await(eq, start).link;
    ptl_event_t end = await(eq, start + 1);

    CHECK(end.link == link && end.ni_fail_type == PTL_NI_OK);
    return end;
}

/* A barrier of two. */
static void meet(void)
{
    OK(PtlPut(greeting, PTL_NO_ACK_REQ, partner, MEETING_PORTAL, 0, 0, 0, 0));
    await(meetings, PTL_EVENT_PUT_END);
}

static char pattern(int owner, ptl_size_t index)
{
    return (char)(1 + (owner * 7 + index) % 251);
}

static void check_incoming(ptl_size_t length)
{
    for (ptl_size_t i = 0; i < length; i++)
        CHECK(incoming[i] == pattern(rank ^ 1, i));
    CHECK(incoming[length] == 0);
    memset(incoming, 0, length);
}

/* Both put `length` bytes, with an ack, into a descriptor that is good for one put of `room`. */
static void exchange(ptl_size_t length, ptl_size_t room)
{
    ptl_md_t md = region(incoming, room, PTL_MD_OP_PUT | PTL_MD_TRUNCATE, served);

    md.threshold = 1;
    ptl_handle_me_t me = expose(DATA_PORTAL, md);
    meet();
    OK(PtlPutRegion(source, 0, length, PTL_ACK_REQ, partner, DATA_PORTAL, 0, 0, 0, ~length));
    ptl_event_t end = await_pair(served, PTL_EVENT_PUT_START);
    CHECK(end.initiator.nid == partner.nid && end.initiator.pid == partner.pid);
    CHECK(end.rlength == length && end.mlength == room && end.hdr_data == ~length);
    check_incoming(room);
    await(served, PTL_EVENT_UNLINK);
    CHECK(PtlMEUnlink(me) == PTL_ME_INVALID);
    await_pair(sent, PTL_EVENT_SEND_START);
    CHECK(await(sent, PTL_EVENT_ACK).mlength == room);
}

static void puts_and_acks(void)
{
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++)
        exchange(lengths[i], lengths[i]);
}

static void truncation(void)
{
    exchange(8, 0);
    exchange(LONGEST, 5000);
}

static void gets_and_replies(void)
{
    unsigned options = PTL_MD_OP_GET | PTL_MD_MANAGE_REMOTE;
    ptl_handle_me_t me = expose(DATA_PORTAL, region(outgoing, LONGEST, options, served));
    ptl_handle_md_t sink;

    OK(PtlMDBind(ni, region(incoming, LONGEST, 0, sent), PTL_RETAIN, &sink));
    meet();
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        OK(PtlGetRegion(sink, 0, lengths[i], partner, DATA_PORTAL, 0, 0, 0));
        CHECK(await_pair(sent, PTL_EVENT_REPLY_START).mlength == lengths[i]);
        check_incoming(lengths[i]);
        CHECK(await_pair(served, PTL_EVENT_GET_START).mlength == lengths[i]);
        meet();
    }
    OK(PtlMEUnlink(me));
    OK(PtlMDUnlink(sink));
}

static void drops_are_counted(void)
{
    ptl_sr_value_t before, after;

    OK(PtlNIStatus(ni, PTL_SR_DROP_COUNT, &before));
    meet();
    OK(PtlPut(source, PTL_ACK_REQ, partner, DATA_PORTAL, 0, 0, 0, 0));
    OK(PtlPut(greeting, PTL_NO_ACK_REQ, partner, 256 + MEETING_PORTAL, 0, 0, 0, 0));
    OK(PtlGet(source, partner, DATA_PORTAL, 0, 0, 0));
    await_pair(sent, PTL_EVENT_SEND_START);
    meet();
    OK(PtlNIStatus(ni, PTL_SR_DROP_COUNT, &after));
    CHECK(after - before == 3);
}

static int try_to_bind(ptl_md_t md)
{
    ptl_handle_md_t handle;

    return PtlMDBind(ni, md, PTL_RETAIN, &handle);
}

static void bad_arguments(void)
{
    static const char constant[] = "read only";
    ptl_handle_me_t me;
    ptl_event_t event;

    CHECK(try_to_bind(region(NULL, 8, 0, sent)) == PTL_MD_ILLEGAL);
    CHECK(try_to_bind(region((void *)0xffff800000000000, 8, 0, sent)) == PTL_MD_ILLEGAL);
    CHECK(try_to_bind(region(outgoing, UINT64_MAX, 0, sent)) == PTL_MD_ILLEGAL);
    CHECK(try_to_bind(region((void *)constant, 8, PTL_MD_OP_PUT, sent)) == PTL_MD_ILLEGAL);
    CHECK(try_to_bind(region(outgoing, 8, 1U << 30, sent)) == PTL_MD_ILLEGAL);
    CHECK(try_to_bind(region(outgoing, 8, 0, source)) == PTL_EQ_INVALID);
    CHECK(PtlMEAttach(ni, 64, anyone, 0, 0, PTL_RETAIN, PTL_INS_AFTER, &me) ==
          PTL_PT_INDEX_INVALID);
    CHECK(PtlMEAttach(0, 0, anyone, 0, 0, PTL_RETAIN, PTL_INS_AFTER, &me) == PTL_NI_INVALID);
    CHECK(PtlPut(sent, PTL_ACK_REQ, partner, 0, 0, 0, 0, 0) == PTL_MD_INVALID);
    CHECK(PtlPut(source, PTL_ACK_REQ, anyone, 0, 0, 0, 0, 0) == PTL_PROCESS_INVALID);
    CHECK(PtlGetRegion(source, 1, LONGEST, partner, 0, 0, 0, 0) == PTL_MD_ILLEGAL);
    CHECK(PtlEQGet(sent, NULL) == PTL_SEGV);
    CHECK(PtlEQGet(sent, &event) == PTL_EQ_EMPTY);
}

/* Many at once, since the node's own manager must not suffer for them. */
static void puts_to_no_node_fail(void)
{
    enum {
        PUTS = 24
    };
    ptl_md_t md = region(outgoing, LONGEST, PTL_MD_EVENT_START_DISABLE, sent);
    ptl_handle_md_t handle;

    OK(PtlMDBind(ni, md, PTL_RETAIN, &handle));
    for (int i = 0; i < PUTS; i++)
        OK(PtlPut(handle, PTL_ACK_REQ, (ptl_process_id_t){NO_SUCH_NID + i, 2}, 0, 0, 0, 0, 0));
    for (int i = 0; i < PUTS; i++)
        CHECK(await(sent, PTL_EVENT_SEND_END).ni_fail_type == PTL_NI_FAIL);
    OK(PtlMDUnlink(handle));
}

static void read_nic_interrupts(char *line, int size)
{
    FILE *table = fopen("/proc/interrupts", "r");

    CHECK(table != NULL);
    do
        CHECK(fgets(line, size, table) != NULL);
    while (!strcasestr(line, "portals"));
    (void)fclose(table);
}

/* Nothing is printed until both have counted, as output takes interrupts of its own. */
static void count_interrupts(void)
{
    char before[512], after[512];

    read_nic_interrupts(before, sizeof before);
    for (int i = 0; i < EXCHANGES; i++)
        exchange(lengths[2 + i % 2], lengths[2 + i % 2]);
    read_nic_interrupts(after, sizeof after);
    meet();
    printf("%d %s%d %s", rank, before, rank, after);
}

/* One exchange with yod's PMI service. Returns the answer. */
static const char *ask_pmi(const char *request)
{
    static char answer[256];
    size_t length = 0;

    CHECK(dprintf(JOB_PMI_FD, "%s\n", request) > 0);
    while (length == 0 || answer[length - 1] != '\n') {
        ssize_t got = read(JOB_PMI_FD, answer + length, sizeof answer - 1 - length);

        CHECK(got > 0);
        length += got;
    }
    answer[length - 1] = '\0';
    return answer;
}

static void find_partner(void)
{
    char space[128], request[256], *pid;
    ptl_process_id_t self;

    OK(PtlGetId(ni, &self));
    ask_pmi("cmd=init pmi_version=1 pmi_subversion=1");
    CHECK(sscanf(ask_pmi("cmd=get_my_kvsname"), "cmd=my_kvsname rc=0 %127s", space) == 1);
    (void)snprintf(request, sizeof request, "cmd=put %s key=id%d value=%u:%u", space, rank,
                   self.nid, self.pid);
    ask_pmi(request);
    ask_pmi("cmd=barrier_in");
    (void)snprintf(request, sizeof request, "cmd=get %s key=id%d", space, rank ^ 1);
    const char *value = strstr(ask_pmi(request), "value=");
    CHECK(value != NULL);
    partner.nid = strtoul(value + strlen("value="), &pid, 10);
    partner.pid = strtoul(pid + 1, NULL, 10);
    ask_pmi("cmd=finalize");
}

static void set_up(void)
{
    const char *number = getenv("PMI_RANK");
    unsigned options = PTL_MD_OP_PUT | PTL_MD_EVENT_START_DISABLE;
    int interfaces;

    CHECK(number != NULL);
    rank = (int)strtol(number, NULL, 10);
    for (ptl_size_t i = 0; i < LONGEST; i++)
        outgoing[i] = pattern(rank, i);
    OK(PtlInit(&interfaces));
    OK(PtlNIInit(PTL_IFACE_DEFAULT, PTL_PID_ANY, NULL, NULL, &ni));
    OK(PtlEQAlloc(ni, EVENTS, PTL_EQ_HANDLER_NONE, &sent));
    OK(PtlEQAlloc(ni, EVENTS, PTL_EQ_HANDLER_NONE, &served));
    OK(PtlEQAlloc(ni, EVENTS, PTL_EQ_HANDLER_NONE, &meetings));
    OK(PtlMDBind(ni, region(outgoing, LONGEST, 0, sent), PTL_RETAIN, &source));
    OK(PtlMDBind(ni, region(NULL, 0, 0, PTL_EQ_NONE), PTL_RETAIN, &greeting));
    expose(MEETING_PORTAL, region(NULL, 0, options, meetings));
    find_partner();
    meet();
}

int main(int argc, char **argv)
{
    set_up();
    if (argc > 1 && strcmp(argv[1], "interrupts") == 0) {
        count_interrupts();
    } else {
        RUN(bad_arguments);
        RUN(puts_to_no_node_fail);
        RUN(puts_and_acks);
        RUN(truncation);
        RUN(gets_and_replies);
        RUN(drops_are_counted);
    }
    PtlFini();
    return EXIT_SUCCESS;
}
