/*
 * The bridge of an ordinary program on the service node. Messages must move while the program makes
 * no call, so a thread runs its NIC. Like a node's, that NIC outlasts PtlNIFini: the process keeps
 * its nid, and its peers their sequence numbers.
 *
 * The library and the NIC meet only in the mailbox and the shared area, so the thread never takes
 * the library's lock. Whoever runs the firmware holds `mutex`, which comes second to that lock.
 */
#include "portals/user/service_nic.h"

#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PROGRAM_MAILBOX  (NIC_SYSTEM_MAILBOX + 1)
#define FAREWELL_SECONDS 10 /* for a peer that lives, but takes nothing */

static struct runner {
    pthread_mutex_t mutex;
    pthread_cond_t has_run;
    struct service_nic *nic; /* NULL until the first PtlNIInit */
    uint32_t *activity;      /* NULL while the interface is closed */
    uint32_t announced;      /* its value when waiters were last woken */
    uint64_t alarm;          /* when the thread will next wake of itself */
    int thread_fd;           /* wakes it sooner */
    int watch_fd;            /* for PtlPollFd */
    bool is_watched;
} runner;

static void signal_watcher(void)
{
    runner.is_watched = false;
    eventfd_write(runner.watch_fd, 1);
}

/* Tells whoever waits of what the firmware has done, and gives the mutex back. */
static void announce_and_unlock(void)
{
    if (runner.activity && *runner.activity != runner.announced) {
        runner.announced = *runner.activity;
        syscall(SYS_futex, runner.activity, FUTEX_WAKE_PRIVATE, INT32_MAX);
        if (runner.is_watched)
            signal_watcher();
    }
    if (runner.nic->deadline < runner.alarm) {
        runner.alarm = runner.nic->deadline;
        eventfd_write(runner.thread_fd, 1);
    }
    pthread_cond_broadcast(&runner.has_run);
    pthread_mutex_unlock(&runner.mutex);
}

static void *run_nic(void *nic)
{
    for (;;) {
        struct timespec time;
        eventfd_t ignored;

        pthread_mutex_lock(&runner.mutex);
        service_nic_progress(nic);
        service_nic_report_idle(nic);
        runner.alarm = runner.nic->deadline;
        int64_t limit = service_nic_until_due(nic, PTL_NO_LIMIT);
        struct pollfd sources[] = {{.fd = runner.thread_fd, .events = POLLIN},
                                   {.fd = runner.nic->socket, .events = POLLIN}};

        announce_and_unlock();
        ppoll(sources, sizeof sources / sizeof *sources, as_timespec(limit, &time), NULL);
        if (sources[0].revents)
            eventfd_read(runner.thread_fd, &ignored);
    }
    return NULL;
}

/* The program's signals are for its own threads. */
static bool start_thread(void)
{
    sigset_t all;
    pthread_attr_t attributes;
    pthread_t thread;

    sigfillset(&all);
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    bool has_started = pthread_attr_setsigmask_np(&attributes, &all) == 0 &&
                       pthread_create(&thread, &attributes, run_nic, runner.nic) == 0;

    pthread_attr_destroy(&attributes);
    return has_started;
}

static void drop_nic(void)
{
    close(runner.thread_fd);
    close(runner.watch_fd);
    if (runner.nic->socket >= 0)
        close(runner.nic->socket);
    runner.nic->socket = -1;
}

/*
 * A forked child has no thread, and must neither speak for its parent nor keep its nid alive. It
 * finds the interface closed, and may open one of its own.
 */
static void leave_nic_to_parent(void)
{
    if (!runner.nic)
        return;
    drop_nic();
    runner.nic = NULL;
    if (ptl_library.settings.bridge == &ptl_threaded_bridge)
        ptl_library = (struct ptl_library){.initialised = ptl_library.initialised};
}

static int start_nic(void)
{
    static bool knows_of_forks;

    if (!knows_of_forks && pthread_atfork(NULL, NULL, leave_nic_to_parent) != 0)
        return PTL_NO_SPACE;
    knows_of_forks = true;
    runner = (struct runner){
        .mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP,
        .has_run = PTHREAD_COND_INITIALIZER,
    };
    int result = service_nic_start(&runner.nic, true);

    if (result != PTL_OK)
        return result;
    service_nic_progress(runner.nic); /* what came too early finds no process, as on a node */
    runner.thread_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    runner.watch_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (runner.thread_fd >= 0 && runner.watch_fd >= 0 && start_thread())
        return PTL_OK;
    drop_nic();
    service_nic_free(runner.nic);
    runner.nic = NULL;
    return PTL_NO_SPACE;
}

static int threaded_open(ptl_interface_t interface, ptl_pid_t pid)
{
    int result = runner.nic ? PTL_OK : start_nic();

    (void)interface;
    if (result != PTL_OK)
        return result;
    pthread_mutex_lock(&runner.mutex);
    result = service_nic_open(runner.nic, PROGRAM_MAILBOX, pid);
    if (result == PTL_OK) {
        runner.activity = &ptl_library.shared->activity;
        runner.announced = *runner.activity;
    }
    announce_and_unlock();
    return result;
}

/* With the mutex: gives what has been sent the time to arrive. */
static void await_quiet(void)
{
    const struct service_nic *nic = runner.nic;
    struct timespec deadline;

    as_timespec((int64_t)ptl_host_now() + FAREWELL_SECONDS * NS_PER_S, &deadline);
    while (!firmware_is_quiet(nic->firmware) &&
           pthread_cond_clockwait(&runner.has_run, &runner.mutex, CLOCK_MONOTONIC, &deadline) == 0)
        continue;
}

static void threaded_close(void)
{
    pthread_mutex_lock(&runner.mutex);
    await_quiet();
    service_nic_close(runner.nic);
    runner.activity = NULL;
    announce_and_unlock();
}

/* The mutex is refused if a signal's handler has called exit from inside the firmware. */
static __attribute__((destructor(PTL_LAST_DESTRUCTOR))) void await_quiet_at_exit(void)
{
    if (!runner.nic || pthread_mutex_lock(&runner.mutex) != 0)
        return;
    if (runner.activity)
        await_quiet();
    pthread_mutex_unlock(&runner.mutex);
}

/* The caller runs the firmware itself, which is sooner done than waking the thread. */
static int threaded_submit(const struct ptl_command *command)
{
    int result = ptl_post_to_mailbox(command);

    pthread_mutex_lock(&runner.mutex);
    service_nic_run(runner.nic);
    announce_and_unlock();
    return result;
}

static void threaded_sleep(uint32_t activity, int64_t timeout_ns)
{
    struct timespec time;

    syscall(SYS_futex, &ptl_library.shared->activity, FUTEX_WAIT_PRIVATE, activity,
            as_timespec(timeout_ns, &time));
}

static int threaded_watch(uint32_t activity, int *timeout_ms)
{
    eventfd_t ignored;

    pthread_mutex_lock(&runner.mutex);
    eventfd_read(runner.watch_fd, &ignored);
    runner.is_watched = true;
    if (*runner.activity != activity)
        signal_watcher();
    pthread_mutex_unlock(&runner.mutex);
    *timeout_ms = -1;
    return runner.watch_fd;
}

const struct ptl_bridge ptl_threaded_bridge = {
    .open = threaded_open,
    .close = threaded_close,
    .submit = threaded_submit,
    .sleep = threaded_sleep,
    .watch = threaded_watch,
};
