/*
 * A job's shepherd: builds its file system, starts its ranks, relays their streams and reports how
 * they end. It cleans nothing up. The daemon kills it, and the job's namespaces go with it.
 */
#include "machine/linux/shepherd/rank.h"
#include "machine/linux/shepherd/root.h"
#include "machine/linux/support.h"

#include <err.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define HUGE_PAGE_BYTES (2 << 20)

enum watch {
    WATCH_NIC,
    WATCH_DAEMON,
    WATCH_SIGNALS,
    WATCH_RELAYS, /* and on, rank by rank */
};

static struct shepherd_job job;
static const struct job_image *image;
static struct rank *ranks;
static uint32_t rank_count;
static pid_t file_server;
static ptl_handle_ni_t ni;
static ptl_handle_eq_t eq;

static void tell_daemon(struct shepherd_message message)
{
    must(write(SHEPHERD_DAEMON_FD, &message, sizeof message), "write to the daemon");
}

static struct shepherd_message hear_daemon(void)
{
    struct shepherd_message message;

    if (read(SHEPHERD_DAEMON_FD, &message, sizeof message) != sizeof message)
        errx(EXIT_FAILURE, "the daemon has gone");
    return message;
}

static void map_image(void)
{
    struct stat file;

    must(fstat(SHEPHERD_IMAGE_FD, &file), "measure the image");
    image = mmap(NULL, file.st_size, PROT_READ, MAP_SHARED, SHEPHERD_IMAGE_FD, 0);
    must(image == MAP_FAILED ? -1 : 0, "map the image");
}

static void prepare(void)
{
    const struct job_node *nodes = job_at(image, image->nodes.offset);
    const uint32_t *numbers = job_at(image, image->ranks.offset);

    numbers += nodes[job.node].first_slot;
    rank_count = nodes[job.node].ranks;
    ranks = allocate(rank_count, sizeof *ranks);
    ni = open_portals();
    must_portals(PtlEQAlloc(ni, rank_count * RANK_RELAYS * IO_LANE_EVENTS, NULL, &eq),
                 "make an event queue");
    for (uint32_t i = 0; i < rank_count; i++) {
        ranks[i].end.rank = numbers[i];
        ranks[i].end.stats = (struct load_rank_stats){
            .nid = nodes[job.node].nid,
            .first_core = job_first_core(image, &nodes[job.node], job.cores, i),
            .core_count = image->depth,
            .page_bytes = job.has_huge_pages && !(image->flags & JOB_SMALL_PAGES) ? HUGE_PAGE_BYTES
                                                                                  : getpagesize(),
        };
        for (uint32_t lane = 0; lane < RANK_RELAYS; lane++) {
            struct relay *relay = &ranks[i].relays[lane];

            relay->fd = -1;
            must_portals(
                io_open(&relay->lane, ni, eq, job.yod, (uint64_t)numbers[i] * IO_LANES + lane),
                "open a lane to yod");
        }
    }
    if (image->flags & JOB_STATS)
        meters_start();
    file_server = enter_root(image, &job, numbers[0]);
}

static void obey(struct shepherd_message order)
{
    for (uint32_t i = 0; i < rank_count; i++) {
        if (order.kind == SHEPHERD_START)
            rank_start(&ranks[i], image, i);
        else if (ranks[i].state == RANK_RUNNING)
            kill(ranks[i].pid, order.signal);
    }
}

/* Returns a descriptor from which signals are read. A broken pipe is only an error. */
static int watch_signals(void)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGIO);
    sigaddset(&signals, SIGALRM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return (int)must(signalfd(-1, &signals, 0), "watch for signals");
}

static void reap(void)
{
    struct rusage usage;
    int status;

    for (pid_t pid; (pid = wait4(-1, &status, WNOHANG, &usage)) > 0;) {
        if (pid == file_server)
            errx(EXIT_FAILURE, "the file server has ended");
        for (uint32_t i = 0; i < rank_count; i++)
            if (ranks[i].state == RANK_RUNNING && ranks[i].pid == pid)
                rank_reaped(&ranks[i], status, &usage);
    }
}

static void take_signal(int signals)
{
    struct signalfd_siginfo taken;

    must(read(signals, &taken, sizeof taken), "take a signal");
    if (taken.ssi_signo != SIGIO && taken.ssi_signo != SIGALRM) {
        reap();
        return;
    }
    for (uint32_t i = 0; i < rank_count; i++)
        relay_rouse(&ranks[i].relays[RELAY_STDIN],
                    taken.ssi_signo == SIGIO ? RELAY_EAGER : RELAY_CURIOUS);
}

static void report_ends(void)
{
    for (struct rank *rank = ranks; rank < ranks + rank_count; rank++) {
        if (rank->state == RANK_DRAINING && rank_is_drained(rank)) {
            rank->state = RANK_REPORTED;
            tell_daemon((struct shepherd_message){SHEPHERD_RANK_ENDED, .ended = rank->end});
        }
    }
}

static struct relay *relay_numbered(size_t number)
{
    return &ranks[number / RANK_RELAYS].relays[number % RANK_RELAYS];
}

static _Noreturn void serve(int signals)
{
    size_t relays = rank_count * RANK_RELAYS;
    struct pollfd *watches = allocate(WATCH_RELAYS + relays, sizeof *watches);

    watches[WATCH_DAEMON] = (struct pollfd){.fd = SHEPHERD_DAEMON_FD, .events = POLLIN};
    watches[WATCH_SIGNALS] = (struct pollfd){.fd = signals, .events = POLLIN};
    for (;;) {
        ptl_event_t event;

        for (size_t i = 0; i < relays; i++)
            watches[WATCH_RELAYS + i] = relay_watch(relay_numbered(i));
        await_events(ni, watches, WATCH_RELAYS + relays);
        while (take_event(eq, &event))
            relay_handle(&event);
        for (size_t i = 0; i < relays; i++)
            if (watches[WATCH_RELAYS + i].revents)
                relay_advance(relay_numbered(i));
        if (watches[WATCH_DAEMON].revents)
            obey(hear_daemon());
        if (watches[WATCH_SIGNALS].revents)
            take_signal(signals);
        report_ends();
    }
}

int main(void)
{
    int signals = watch_signals();

    umask(0);
    job = hear_daemon().job;
    map_image();
    prepare();
    tell_daemon((struct shepherd_message){.kind = SHEPHERD_READY});
    serve(signals);
}
