#include "os/yod/verdict.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

bool verdict_fail(struct verdict *verdict, int status, char *reason)
{
    if (verdict->decided) {
        free(reason);
        return false;
    }
    *verdict = (struct verdict){.decided = true, .status = status, .reason = reason};
    return true;
}

static void blame_node(struct verdict *verdict, int status, uint32_t nid, char *reason)
{
    if (verdict_fail(verdict, status, reason)) {
        verdict->show_console = true;
        verdict->nid = nid;
    }
}

static void print_signal(struct buffer *text, int signal)
{
    const char *name = sigabbrev_np(signal);
    buffer_print(text, "signal %d", signal);
    if (name)
        buffer_print(text, " (SIG%s)", name);
}

/* A job of one rank that exits is like any other command: its status says it all. */
void verdict_rank_failed(struct verdict *verdict, const struct load_rank_end *end, bool alone)
{
    if (!end->signal) {
        verdict_fail(verdict, end->status,
                     alone ? NULL
                           : text_of("rank %u exited with status %u", end->rank, end->status));
        return;
    }
    struct buffer text = {0};
    buffer_print(&text, "rank %u was killed by ", end->rank);
    print_signal(&text, end->signal);
    if (end->faulted)
        buffer_print(&text, " at address 0x%" PRIx64 ", pc 0x%" PRIx64, end->address, end->pc);
    if (end->signal == SIGILL)
        buffer_print(&text, ": an instruction that the node's processor lacks, as -march=native "
                            "may choose, or a deliberate trap");
    if (end->dumped)
        buffer_print(&text, "; it left core.%u", end->rank);
    if (end->core_error)
        buffer_print(&text, "; it could not write core.%u: %s", end->rank,
                     strerror((int)end->core_error));
    verdict_fail(verdict, STATUS_SIGNALED + end->signal, text.bytes);
}

/* NULL for a refusal that only the node's console can explain. */
static char *explain_refusal(uint32_t nid, const struct load_message *refusal)
{
    uint64_t needed = refusal->refused.needed;
    uint64_t available = refusal->refused.available;
    switch (refusal->refused.reason) {
    case LOAD_BUSY:
        return text_of("node %u is busy with another job", nid);
    case LOAD_NO_MEMORY:
        return text_of("too little memory: the job needs %" PRIu64 " MiB on node %u, which has "
                       "%" PRIu64 " MiB free (see -memory)",
                       howmany(needed, MIB), nid, available / MIB);
    case LOAD_NO_CORES:
        return text_of("too many ranks: the job needs %" PRIu64 " cores on node %u, which has "
                       "%" PRIu64,
                       needed, nid, available);
    case LOAD_NO_NIC_CORE:
        return text_of("too many ranks: on Ethernet, AP takes one of node %u's %" PRIu64 " cores, "
                       "and the job needs them all",
                       nid, available);
    case LOAD_BAD_IMAGE:
        return text_of("node %u did not receive the job, or is of another version than yod", nid);
    case LOAD_UNSUPPORTED:
        return text_of("node %u has no accelerated Portals", nid);
    default:
        return NULL;
    }
}

void verdict_refused(struct verdict *verdict, uint32_t nid, const struct load_message *refusal)
{
    char *reason = explain_refusal(nid, refusal);
    if (reason)
        verdict_fail(verdict, STATUS_NOT_STARTED, reason);
    else if (refusal->refused.reason == LOAD_MISCONFIGURED)
        blame_node(verdict, STATUS_NOT_STARTED, nid,
                   text_of("the kernel of node %u is not set up as it was asked to be", nid));
    else
        blame_node(verdict, STATUS_NOT_STARTED, nid, text_of("node %u cannot load the job", nid));
}

void verdict_lost(struct verdict *verdict, int status, uint32_t nid, enum nic_loss loss)
{
    if (loss == NIC_LOST_FABRIC)
        verdict_fail(verdict, status, text_of("the machine's fabric has gone down"));
    else if (loss == NIC_LOST_PANIC)
        blame_node(verdict, status, nid, text_of("the kernel of node %u has panicked", nid));
    else if (loss == NIC_LOST_STALLED)
        verdict_fail(verdict, status,
                     text_of("the emulator of node %u has stalled, and was given up", nid));
    else
        verdict_fail(verdict, status, text_of("node %u has gone down", nid));
}

void verdict_silent(struct verdict *verdict, int status, uint32_t nid, const char *task)
{
    blame_node(verdict, status, nid, text_of("node %u did not %s in time", nid, task));
}

void verdict_interrupted(struct verdict *verdict, int signal)
{
    struct buffer text = {0};
    buffer_print(&text, "the job was ended by ");
    print_signal(&text, signal);
    verdict_fail(verdict, STATUS_SIGNALED + signal, text.bytes);
}

/* A reader that has seen enough, as in `yod program | head`, calls for no message. */
void verdict_output_failed(struct verdict *verdict, const struct output *output)
{
    if (output->error == EPIPE)
        verdict_fail(verdict, STATUS_SIGNALED + SIGPIPE, NULL);
    else
        verdict_fail(verdict, STATUS_FAILED,
                     text_of("cannot write to standard %s: %s",
                             output->failed_fd == STDOUT_FILENO ? "output" : "error",
                             strerror(output->error)));
}
