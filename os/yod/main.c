/*
 * yod runs a program on compute nodes. It checks the program and gathers its libraries, leases the
 * nodes, sends them the job image, and then serves the ranks from one event loop until they end.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "os/yod/job.h"
#include "os/yod/launch.h"
#include "os/yod/request.h"
#include "os/yod/signals.h"
#include "os/yod/stats.h"
#include "os/yod/tmp_names.h"

#define READER_PATIENCE SECOND /* with a stalled reader, once the user has asked for the end */
#define FILES_PATIENCE  SECOND /* with a stalled file system, once the job has failed */
#define SPARE_EVENTS    1024   /* for the obituaries of other jobs' nodes and launchers */
#define EVENT_BATCH     256    /* then signals and deadlines get their turn */
#define EXACT_JOB       1      /* a machine on the exact clock has no other */

/* Were a standard stream closed, the next file opened would take its place. */
static void reserve_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            exit(STATUS_NOT_STARTED);
}

/* yod holds all the ranks' files, and their failures are the ranks' to hear of. */
static void prepare_to_serve(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
    umask(0); /* each rank applies its own */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static void run_event_loop(struct launch *launch, struct service *service, struct signals *signals)
{
    /* One at a time, replies keep their order however the host bunches the events. */
    int batch = service->simulation.exact ? 1 : EVENT_BATCH;
    struct waits waits = {.deadline = NEVER};
    while (launch->phase != PHASE_OVER) {
        wait_for_descriptor(&waits, signals->fd, POLLIN);
        network_wait(service->network, &waits);
        waits_sleep(&waits);

        if (!network_deliver(service->network, batch))
            launch_fail(launch, text_of("messages from the nodes were lost"));
        for (int number; (number = signals_next(signals));)
            launch_signal(launch, number);
        service_progress(service, &waits);
        launch_progress(launch, &waits);
    }
    free(waits.descriptors);
}

/* Returns NULL, or something to say of the job's files that is not its verdict. */
static char *finish_files(struct launch *launch)
{
    struct service *service = launch->service;
    bool is_hurried = launch->verdict.decided || launch->interruption;
    milliseconds limit = is_hurried ? 0 : service->simulation.time_limit ?: NEVER;
    char *stuck = service_finish(service, MAX(limit, now() + FILES_PATIENCE));
    const char *loss = stuck ?: service->losses.lost;
    bool is_verdict = loss && verdict_fail(&launch->verdict, STATUS_FAILED, text_of("%s", loss));
    const char *remark = loss ?: service->losses.full;
    char *text = remark && !is_verdict ? text_of("%s", remark) : NULL;
    free(stuck);
    return text;
}

/* Gives the nodes back, lets the reader take the rest of the output, and says how the job ended. */
static int conclude(struct launch *launch, struct lease *lease)
{
    struct verdict *verdict = &launch->verdict;
    struct streams *streams = &launch->service->streams;
    struct buffer console = {0};
    if (verdict->show_console)
        console = lease_console_tail(lease, verdict->nid);
    char *model = text_of("%s", lease->model);
    lease_release(lease);
    char *remark = finish_files(launch);
    if (!streams_finish(streams, launch->interruption ? READER_PATIENCE : NEVER))
        verdict_interrupted(verdict, launch->interruption);
    if (streams->output.error)
        verdict_output_failed(verdict, &streams->output);
    if (launch->stats && launch->ranks_ended)
        stats_print(stderr, launch->stats, launch->placement->ranks);
    free(launch->stats);
    if (launch->options->times && launch->ranks_ended == launch->placement->ranks)
        times_report(&launch->times);
    if (remark)
        complain(remark);
    free(remark);
    tmp_names_finish();
    if (verdict->reason)
        complain(verdict->reason);
    if (console.length > 0)
        fprintf(stderr, "yod: the console of node %u ends with:\n%s", verdict->nid, console.bytes);
    simulation_report(&launch->service->simulation, model, launch->options->seed);
    free(model);
    buffer_free(&console);
    free(verdict->reason);
    return verdict->status;
}

static int run_job(const struct job *job, struct lease *lease, struct signals *signals)
{
    const struct options *options = job->options;
    const struct placement *placement = &job->placement;
    uint32_t id = options->exact_clock ? EXACT_JOB : (uint32_t)getpid(); /* no other yod has it */
    size_t event_count = (size_t)placement->ranks * (SERVICE_EVENTS_PER_RANK + 1) +
                         (size_t)placement->node_count * AGENTS_EVENTS_PER_NODE + SPARE_EVENTS;
    struct network network;
    struct service service;
    struct launch launch;

    prepare_to_serve();
    tmp_names_start();
    network_open(&network, lease->fabric, event_count);
    service_open(&service, &network, id, options, placement);
    signals_open(signals);
    service.simulation.signal_fd = signals->fd;
    launch_begin(&launch, options, &service, placement, job->images);
    if (options->stats)
        launch.stats = allocate(placement->ranks, sizeof *launch.stats);
    run_event_loop(&launch, &service, signals);
    signals_close(signals);
    network_close(&network);
    launch_close(&launch);
    int status = conclude(&launch, lease);
    service_close(&service);
    return status;
}

static int run(struct options *options)
{
    struct job job;
    struct signals signals;
    int status = STATUS_NOT_STARTED;
    signals_prepare(&signals);
    signal(SIGCHLD, SIG_DFL); /* if ignored, it would hide the loader's exit status */
    job_gather(&job, options);
    struct lease lease = lease_acquire(options);
    char *complaint = job_pack(&job, &lease);
    if (complaint) {
        complain(complaint);
        lease_release(&lease);
    } else {
        status = run_job(&job, &lease, &signals);
    }
    free(complaint);
    job_free(&job);
    return status;
}

static int list_files(struct options *options)
{
    struct job job;
    signal(SIGCHLD, SIG_DFL);
    job_gather(&job, options);
    for (uint32_t part = 0; part < options->part_count; part++)
        for (size_t i = 0; i < job.programs[part].file_count; i++)
            if (job.programs[part].files[i].status.st_ino)
                puts(job.programs[part].files[i].path);
    job_free(&job);
    return fflush(stdout) == 0 ? EXIT_SUCCESS : STATUS_FAILED;
}

static int tell(enum action action)
{
    if (action == ACTION_HELP)
        options_print_usage(stdout);
    else
        puts("yod (CNW) " CNW_VERSION);
    return fflush(stdout) == 0 ? EXIT_SUCCESS : STATUS_FAILED;
}

int main(int argc, char **argv)
{
    struct request request;
    if (argc <= 1) {
        options_print_usage(stderr);
        return STATUS_NOT_STARTED;
    }
    reserve_standard_streams();
    char *complaint = request_read(&request, argv);
    if (complaint)
        give_up("%s", complaint);
    enum action action = request.options.action;
    int status = action != ACTION_RUN          ? tell(action)
                 : request.options.lists_files ? list_files(&request.options)
                                               : run(&request.options);
    request_free(&request);
    return status;
}
