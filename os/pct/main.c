/*
 * The Process Control Thread: the node's policy, as a privileged process on core 0. It owns all
 * free memory, takes jobs from yod, and starts, signals and clears away their ranks. It runs only
 * when a message wakes it.
 */
#include "os/lib/format.h"
#include "os/pct/pct.h"

void print(const char *pattern, ...)
{
    char text[160];
    va_list arguments;

    va_start(arguments, pattern);
    size_t length = format_list(text, sizeof text, pattern, arguments);
    va_end(arguments);
    qk_call(QK_PRINT, (long)text, (long)length, 0, 0);
}

static void check(int result, const char *what)
{
    if (result == PTL_OK)
        return;
    print("cannot %s: %s", what, PtlErrorStr(result));
    runtime_exit(1, 0, 0);
}

static _Noreturn void sleep_for_good(void)
{
    static const uint32_t never_changes;

    for (;;)
        qk_call(QK_WAIT, (long)&never_changes, 0, -1, 0);
}

_Noreturn void pct_main(void)
{
    enum {
        NOTICES,
        MESSAGES,
        FILE_CALLS,
        QUEUES
    };
    ptl_handle_eq_t queues[QUEUES];
    ptl_handle_ni_t ni;
    bool has_network = runtime_start(&ni);

    memory_free_all();
    print("%lu MB free", memory_node_bytes() >> 20);
    if (!has_network) {
        print("no network, so no jobs");
        sleep_for_good();
    }
    check(ranks_listen(ni, &queues[NOTICES]), "listen to the QK");
    check(PtlEQAlloc(ni, AGENT_EVENTS, PTL_EQ_HANDLER_NONE, &queues[MESSAGES]), "make a queue");
    check(agent_start(ni, queues[MESSAGES], &ranks_kernel), "listen to yod");
    check(scratch_listen(ni, &queues[FILE_CALLS]), "listen to the ranks");
    print("node %u is ready", this_node.nid);
    qk_call(QK_READY, 0, 0, 0, 0);

    for (;;) {
        ptl_event_t event;
        int which;
        int result = PtlEQPoll(queues, QUEUES, PTL_TIME_FOREVER, &event, &which);

        /* A rank that floods its queue loses only its own job's requests. */
        check(result == PTL_EQ_DROPPED && which == FILE_CALLS ? PTL_OK : result, "wait for work");
        if (which == NOTICES)
            ranks_handle_notice(&event);
        else if (which == FILE_CALLS)
            scratch_handle(&event);
        else
            agent_handle(&event);
        ranks_tidy_up();
    }
}
