/*
 * The ends of a program other than shmem_finalize: exit, and shmem_global_exit.
 *
 * The first PE to claim a global exit gives the others notice. Those that wait in the library
 * answer and exit, so that their output is kept. If any does not, the launcher ends the job.
 */
#include "portals/shmem/library.h"

#include <pmi.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define NAP_NS        1000000
#define NAPS_OF_GRACE 1000

/* In a static program, after the destructors that have no priority and before those of Portals. */
#define FINISHING_PRIORITY 102

static pid_t owner;
static bool is_exiting_well;
static bool is_ending;
static int ending_status;

static void note_exit(int status, void *unused)
{
    is_exiting_well = status == 0 && getpid() == owner;
}

/*
 * This comes after the program's own exit handlers, which may still use the library. A PE that
 * fails must not wait for the others, which the launcher will end.
 */
static __attribute__((destructor(FINISHING_PRIORITY))) void finish_at_exit(void)
{
    if (is_exiting_well)
        sma_finish((struct call){"exit", SHMEM_CTX_DEFAULT}, true);
}

void sma_watch_exit(void)
{
    if (!owner)
        on_exit(note_exit, NULL);
    owner = getpid();
}

static bool begin_ending(int status)
{
    if (__atomic_exchange_n(&is_ending, true, __ATOMIC_ACQ_REL))
        return false;
    ending_status = status;
    return true;
}

bool sma_is_ending(void)
{
    return LOAD(is_ending);
}

void sma_end_at_once(void)
{
    sma_flush_streams();
    _exit(ending_status);
}

void sma_obey_notice(void)
{
    struct exit_notice notice = sma.control->global_exit.notice;
    struct call call = {"shmem_global_exit", sma.own_context};
    int one = 1;

    if (!begin_ending(notice.status))
        return;
    sma_atomic(call, PTL_ATOMIC_ADD, &sma.control->global_exit.answers, &one, sizeof one, NULL,
               notice.sender);
    exit(notice.status);
}

static bool is_first_claim(struct call call)
{
    int one = 1, earlier;

    sma_atomic(call, PTL_ATOMIC_ADD, &sma.control->global_exit.claims, &one, sizeof one, &earlier,
               0);
    return earlier == 0;
}

static bool have_all_answered(void)
{
    for (int naps = 0; LOAD(sma.control->global_exit.answers) < sma.pes - 1; naps++) {
        if (naps == NAPS_OF_GRACE)
            return false;
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
    }
    return true;
}

void shmem_global_exit(int status)
{
    struct call call = sma_own(CALL);
    struct exit_notice notice = {status, sma.pe, true};

    sma_check_running(call);
    sma_flush_streams();
    if (LOAD(is_ending))
        _exit(status); /* from an exit handler, or from a second thread */
    if (!is_first_claim(call) || !begin_ending(status))
        for (;;)
            sma_progress();
    for (int pe = 0; pe < sma.pes; pe++)
        if (pe != sma.pe)
            sma_put(call, &sma.control->global_exit.notice, &notice, sizeof notice, pe);
    if (!have_all_answered())
        PMI_Abort(status, NULL);
    exit(status);
}
