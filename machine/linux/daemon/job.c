#include "machine/linux/daemon/job.h"

#include "machine/linux/shepherd/shepherd.h"
#include "machine/linux/support.h"
#include "portals/linux/control.h"

#include <p3/system.h>

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define HELPER_BYTES      (24UL << 20) /* the shepherd, the file server and their interfaces */
#define RANK_KERNEL_BYTES (4UL << 20)  /* a rank's interface, relays and page tables */
#define SPAWN_STACK_BYTES 65536

static struct configuration node;
static int driver;

static struct {
    const struct agent_job *loaded;
    void *image;
    uint64_t image_bytes;
    uint64_t available; /* memory, before the image took any */
    int image_fd;
    int socket;
    bool is_ready, is_started;
    uint64_t ended; /* a bit for each of this node's ranks */
} job = {.socket = -1};

static uint64_t available_memory(void)
{
    const char *line = strstr(read_setting("/proc/meminfo"), "MemAvailable:");

    return line ? strtoull(line + strlen("MemAvailable:"), NULL, 10) << 10 : 0;
}

static struct agent_refusal failure(const char *action)
{
    warn("%s", action);
    return (struct agent_refusal){.reason = LOAD_FAILED};
}

/* The image is in memory twice: as it came, for the nodes below, and as files. */
static uint64_t memory_to_load(uint64_t image_bytes)
{
    return 2 * image_bytes + HELPER_BYTES;
}

/* Ranks share what comes from files, so what the image holds is not counted again for each. */
static uint64_t memory_to_run(const struct job_image *image, uint32_t ranks)
{
    uint64_t own = image->program_bytes > image->size ? image->program_bytes - image->size : 0;

    return memory_to_load(image->size) + ranks * (own + RANK_KERNEL_BYTES);
}

static struct agent_refusal reserve(uint64_t bytes, void **memory)
{
    job.available = available_memory();
    if (memory_to_load(bytes) > job.available)
        return (struct agent_refusal){LOAD_NO_MEMORY, memory_to_load(bytes), job.available};
    job.image_fd = (int)must(memfd_create("job", MFD_CLOEXEC), "make a file for the image");
    must(ftruncate(job.image_fd, (off_t)bytes), "size the image's file");
    job.image = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, job.image_fd, 0);
    if (job.image == MAP_FAILED) {
        close(job.image_fd);
        return failure("map the image");
    }
    job.image_bytes = bytes;
    *memory = job.image;
    return (struct agent_refusal){0};
}

static void tell_shepherd(struct shepherd_message message)
{
    send(job.socket, &message, sizeof message, MSG_NOSIGNAL); /* its death is heard by reading */
}

/* The daemon's own descriptors were opened first, so the two given here lie above their places. */
static int become_shepherd(void *socket)
{
    if (dup2(*(int *)socket, SHEPHERD_DAEMON_FD) >= 0 && dup2(job.image_fd, SHEPHERD_IMAGE_FD) >= 0)
        execve(SHEPHERD_PROGRAM, (char *[]){SHEPHERD_PROGRAM, NULL}, (char *[]){NULL});
    return EXIT_FAILURE;
}

static bool start_shepherd(void)
{
    static _Alignas(16) char stack[SPAWN_STACK_BYTES];
    int flags = CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_VM | CLONE_VFORK | SIGCHLD;
    int ends[2];
    pid_t shepherd;

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return false;
    job.socket = ends[0];
    shepherd = clone(become_shepherd, stack + sizeof stack, flags, &ends[1]);
    close(ends[1]);
    return shepherd > 0;
}

static struct agent_refusal check(const struct job_image *image, uint32_t ranks)
{
    if (image->flags & JOB_ACCELERATED)
        return (struct agent_refusal){.reason = LOAD_UNSUPPORTED};
    if (!is_in_force(&node))
        return (struct agent_refusal){.reason = LOAD_MISCONFIGURED};
    if ((uint64_t)ranks * image->depth > node.cores)
        return (struct agent_refusal){LOAD_NO_CORES, (uint64_t)ranks * image->depth, node.cores};
    if (memory_to_run(image, ranks) > job.available)
        return (struct agent_refusal){LOAD_NO_MEMORY, memory_to_run(image, ranks), job.available};
    return (struct agent_refusal){0};
}

static struct agent_refusal prepare(const struct agent_job *loaded)
{
    const struct job_node *nodes = job_at(loaded->image, loaded->image->nodes.offset);
    struct shepherd_job order = {loaded->yod, loaded->node - nodes, node.cores, node.is_tuned};
    struct agent_refusal refusal = check(loaded->image, loaded->node->ranks);

    if (refusal.reason)
        return refusal;
    job.loaded = loaded;
    job.is_ready = job.is_started = false;
    job.ended = 0;
    must(ioctl(driver, PTL_DEVICE_ADMIT, (unsigned long)loaded->id), "admit the job");
    if (!start_shepherd())
        return failure("start the job's shepherd");
    tell_shepherd((struct shepherd_message){SHEPHERD_PREPARE, .job = order});
    return (struct agent_refusal){.reason = AGENT_LATER};
}

static uint32_t rank_in_slot(uint32_t slot)
{
    const uint32_t *ranks = job_at(job.loaded->image, job.loaded->image->ranks.offset);

    return ranks[job.loaded->node->first_slot + slot];
}

static void report_end(const struct load_rank_end *ended)
{
    for (uint32_t slot = 0; slot < job.loaded->node->ranks; slot++) {
        if (rank_in_slot(slot) == ended->rank && !(job.ended & 1ULL << slot)) {
            job.ended |= 1ULL << slot;
            agent_rank_ended(ended);
        }
    }
}

static void report_all_killed(void)
{
    for (uint32_t slot = 0; slot < job.loaded->node->ranks; slot++)
        report_end(&(struct load_rank_end){.rank = rank_in_slot(slot), .signal = SIGKILL});
}

static void start(uint64_t epoch_ns)
{
    struct timespec now = {(time_t)(epoch_ns / NS_PER_SECOND), (long)(epoch_ns % NS_PER_SECOND)};

    job.is_started = true;
    if (clock_settime(CLOCK_REALTIME, &now) < 0)
        warn("set the time of day");
    tell_shepherd((struct shepherd_message){.kind = SHEPHERD_START});
    if (job.socket < 0)
        report_all_killed();
}

static void forward_signal(uint32_t number)
{
    tell_shepherd((struct shepherd_message){SHEPHERD_SIGNAL, .signal = (int)number});
}

/* All at once, because a process that awaits the file server can die only with it. */
static void kill_all_but_init(void)
{
    kill(-1, SIGKILL);
    while (wait(NULL) > 0 || errno == EINTR)
        continue;
    if (job.socket >= 0)
        close(job.socket);
    job.socket = -1;
}

static void end(void)
{
    must(ioctl(driver, PTL_DEVICE_ADMIT, (unsigned long)NIC_SYSTEM_JID), "dismiss the job");
    kill_all_but_init();
    munmap(job.image, job.image_bytes);
    close(job.image_fd);
}

const struct agent_kernel *job_service(const struct configuration *configuration, int device)
{
    static const struct agent_kernel kernel = {reserve,        prepare, start,
                                               forward_signal, end,     monotonic_ns};

    node = *configuration;
    driver = device;
    return &kernel;
}

int job_socket(void)
{
    return job.socket;
}

/* It has said why on the console, and its ranks have died with it. */
static void lose_shepherd(void)
{
    kill_all_but_init();
    if (!job.is_ready)
        agent_prepared((struct agent_refusal){.reason = LOAD_FAILED});
    else if (job.is_started)
        report_all_killed();
}

void job_hear_shepherd(void)
{
    struct shepherd_message message;

    if (read(job.socket, &message, sizeof message) != sizeof message) {
        lose_shepherd();
    } else if (message.kind == SHEPHERD_READY) {
        job.is_ready = true;
        agent_prepared((struct agent_refusal){0});
    } else {
        report_end(&message.ended);
    }
}
