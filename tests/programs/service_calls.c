/*
 * Portals on the service node. With no argument, each of the processes of `cnw service` goes
 * through the cases with the next. `serve N` prints its id and answers N ranks, which run `call NID
 * PID`.
 */
#include <poll.h>
#include <portals3.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define OK(call)         CHECK((call) == PTL_OK)
#define RUN(function)    (function(), barrier(), printf("ok %s\n", #function))

#define PUT_PORTAL     40
#define GET_PORTAL     41
#define BYTES          1000001
#define PATIENCE_MS    60000
#define EVENTS         4096
#define LAST_WORDS     2000 /* far more than a mailbox or a window holds */
#define WELL_KNOWN_PID 77

static char outgoing[BYTES], incoming[BYTES], fetched[BYTES];
static ptl_process_id_t self, next, previous;
static ptl_handle_ni_t ni;
static ptl_handle_eq_t sent, served;
static ptl_handle_md_t source, sink;

static void check(bool passed, const char *text, int line)
{
    if (passed)
        return;
    (void)fprintf(stderr, "nid %u: line %d: %s is false\n", self.nid, line, text);
    exit(EXIT_FAILURE);
}

/* One of a variable's numbers, which colons divide. */
static uint32_t setting(const char *name, uint32_t index)
{
    char *text = getenv(name);

    CHECK(text != NULL);
    for (; index > 0; index--) {
        text = strchr(text, ':');
        CHECK(text++ != NULL);
    }
    return strtoul(text, NULL, 10);
}

static ptl_process_id_t id_of(uint32_t rank)
{
    rank %= setting("PMI_SIZE", 0);
    return (ptl_process_id_t){setting("PTL_NIDMAP", rank), setting("PTL_PIDMAP", rank)};
}

static void barrier(void)
{
    int fd = (int)setting("PMI_FD", 0);
    char answer[64] = {0};

    CHECK(dprintf(fd, "cmd=barrier_in\n") > 0 && read(fd, answer, sizeof answer - 1) > 0);
    CHECK(strcmp(answer, "cmd=barrier_out rc=0\n") == 0);
}

static char pattern(ptl_nid_t owner, size_t index)
{
    return (char)(owner + index % 251);
}

static bool is_from(const char *bytes, ptl_process_id_t owner)
{
    for (size_t i = 0; i < BYTES; i++)
        if (bytes[i] != pattern(owner.nid, i))
            return false;
    return true;
}

static ptl_md_t region(void *start, unsigned options, ptl_handle_eq_t eq)
{
    return (ptl_md_t){.start = start,
                      .length = BYTES,
                      .threshold = PTL_MD_THRESH_INF,
                      .options = options | PTL_MD_EVENT_START_DISABLE,
                      .eq_handle = eq};
}

static void expose(ptl_pt_index_t portal, void *start, unsigned operation, ptl_handle_eq_t eq)
{
    const ptl_process_id_t anyone = {PTL_NID_ANY, PTL_PID_ANY};
    ptl_handle_me_t me;

    OK(PtlMEAttach(ni, portal, anyone, 0, 0, PTL_UNLINK, PTL_INS_AFTER, &me));
    OK(PtlMDAttach(me, region(start, operation | PTL_MD_MANAGE_REMOTE, eq), PTL_UNLINK, NULL));
}

static void open_interface(ptl_pid_t pid)
{
    OK(PtlNIInit(PTL_IFACE_DEFAULT, pid, NULL, NULL, &ni));
    OK(PtlGetId(ni, &self));
    for (size_t i = 0; i < BYTES; i++)
        outgoing[i] = pattern(self.nid, i);
    OK(PtlEQAlloc(ni, EVENTS, PTL_EQ_HANDLER_NONE, &sent));
    OK(PtlEQAlloc(ni, EVENTS, PTL_EQ_HANDLER_NONE, &served));
    OK(PtlMDBind(ni, region(outgoing, 0, sent), PTL_RETAIN, &source));
    OK(PtlMDBind(ni, region(fetched, 0, sent), PTL_RETAIN, &sink));
    expose(PUT_PORTAL, incoming, PTL_MD_OP_PUT, served);
    expose(GET_PORTAL, outgoing, PTL_MD_OP_GET, PTL_EQ_NONE);
}

static ptl_event_t await(ptl_handle_eq_t eq, ptl_event_kind_t kind)
{
    ptl_event_t event;
    int which;

    OK(PtlEQPoll(&eq, 1, PATIENCE_MS, &event, &which));
    CHECK(event.type == kind && event.ni_fail_type == PTL_NI_OK);
    return event;
}

static void put(ptl_process_id_t target, ptl_size_t length)
{
    OK(PtlPutRegion(source, 0, length, PTL_ACK_REQ, target, PUT_PORTAL, 0, 0, 0, 0));
    await(sent, PTL_EVENT_SEND_END);
    await(sent, PTL_EVENT_ACK);
}

static void get(ptl_process_id_t target)
{
    memset(fetched, 0, BYTES);
    OK(PtlGet(sink, target, GET_PORTAL, 0, 0, 0));
    await(sent, PTL_EVENT_REPLY_END);
    CHECK(is_from(fetched, target));
}

static void ids_are_as_announced(void)
{
    ptl_process_id_t announced = id_of(setting("PTL_MY_RID", 0));

    CHECK(setting("PMI_RANK", 0) == setting("PTL_MY_RID", 0));
    CHECK(self.nid == announced.nid && self.pid == announced.pid);
}

/* Each takes its turn while all the others are in the barrier, outside Portals. */
static void messages_need_no_call(void)
{
    for (uint32_t turn = 0; turn < setting("PMI_SIZE", 0); turn++) {
        if (turn == setting("PMI_RANK", 0)) {
            put(next, BYTES);
            get(next);
        }
        barrier();
    }
    CHECK(is_from(incoming, previous));
    CHECK(await(served, PTL_EVENT_PUT_END).initiator.nid == previous.nid);
}

static void a_descriptor_tells_of_events(void)
{
    struct pollfd watched = {.events = POLLIN};
    int timeout_ms;

    OK(PtlPollFd(ni, &watched.fd, &timeout_ms));
    CHECK(timeout_ms != 0 && poll(&watched, 1, 0) == 0);
    barrier();
    if (setting("PMI_RANK", 0) == 0)
        put(next, 1);
    CHECK(poll(&watched, 1, PATIENCE_MS) == 1);
    await(served, PTL_EVENT_PUT_END);
    if (setting("PMI_RANK", 0) != 0)
        put(next, 1);
}

/* Were the signal open to another thread, it would end the process. */
static void signals_are_left_to_the_program(void)
{
    sigset_t one;

    sigemptyset(&one);
    sigaddset(&one, SIGUSR1);
    CHECK(sigprocmask(SIG_BLOCK, &one, NULL) == 0 && kill(getpid(), SIGUSR1) == 0);
    get(next);
    CHECK(sigwaitinfo(&one, NULL) == SIGUSR1);
}

static void a_child_has_a_nic_of_its_own(void)
{
    ptl_process_id_t parent = self;
    int status;

    CHECK(fflush(stdout) == 0);
    if (fork() == 0) {
        CHECK(PtlGetId(ni, &self) == PTL_NI_INVALID);
        open_interface(PTL_PID_ANY);
        CHECK(self.nid != parent.nid);
        get(parent);
        exit(EXIT_SUCCESS);
    }
    CHECK(wait(&status) > 0 && status == 0);
    get(next);
}

static void the_nid_outlasts_the_interface(void)
{
    OK(PtlNIFini(ni));
    open_interface(WELL_KNOWN_PID);
    barrier();
    get((ptl_process_id_t){next.nid, WELL_KNOWN_PID});
    barrier();
    OK(PtlNIFini(ni));
    open_interface(PTL_PID_ANY);
    ids_are_as_announced();
    barrier();
    get(next);
}

static void last_words_arrive(void)
{
    for (ptl_hdr_data_t i = 0; i < LAST_WORDS; i++) {
        if (setting("PMI_RANK", 0) == 0)
            OK(PtlPutRegion(source, 0, i, PTL_NO_ACK_REQ, next, PUT_PORTAL, 0, 0, 0, i));
        else if (setting("PMI_RANK", 0) == 1)
            CHECK(await(served, PTL_EVENT_PUT_END).hdr_data == i);
    }
    printf("ok last_words_arrive\n");
}

static void run_cases(void)
{
    next = id_of(setting("PMI_RANK", 0) + 1);
    previous = id_of(setting("PMI_RANK", 0) + setting("PMI_SIZE", 0) - 1);
    RUN(ids_are_as_announced);
    RUN(messages_need_no_call);
    RUN(a_descriptor_tells_of_events);
    RUN(signals_are_left_to_the_program);
    RUN(a_child_has_a_nic_of_its_own);
    RUN(the_nid_outlasts_the_interface);
    last_words_arrive();
}

static void serve(long callers)
{
    printf("%u %u\n", self.nid, self.pid);
    CHECK(fflush(stdout) == 0);
    while (callers-- > 0) {
        ptl_process_id_t caller = await(served, PTL_EVENT_PUT_END).initiator;

        get(caller);
        OK(PtlPut(source, PTL_NO_ACK_REQ, caller, PUT_PORTAL, 0, 0, 0, 0));
        await(sent, PTL_EVENT_SEND_END);
        printf("served node %u\n", caller.nid);
    }
}

static void call(ptl_process_id_t server)
{
    get(server);
    put(server, BYTES);
    await(served, PTL_EVENT_PUT_END);
    CHECK(is_from(incoming, server));
    printf("answered\n");
}

int main(int argc, char **argv)
{
    int interfaces;

    OK(PtlInit(&interfaces));
    open_interface(PTL_PID_ANY);
    if (argc == 3 && strcmp(argv[1], "serve") == 0)
        serve(strtol(argv[2], NULL, 10));
    else if (argc == 4 && strcmp(argv[1], "call") == 0)
        call((ptl_process_id_t){strtoul(argv[2], NULL, 10), strtoul(argv[3], NULL, 10)});
    else
        run_cases();
    return EXIT_SUCCESS;
}
