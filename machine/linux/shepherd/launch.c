#include "machine/linux/shepherd/launch.h"

#include "machine/linux/support.h"
#include "portals/linux/control.h"

#include <err.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/securebits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define CANNOT_RUN_STATUS 127
#define RANK_VARIABLES    2 /* which the node adds to the job's environment */
#define OPEN_FILES        65536
#define CORE_BYTES        (16 << 20) /* ample for a core that holds no memory */

_Static_assert(IO_PMI == JOB_PMI_FD, "each stream's handle is its descriptor");

/* A vector of the image's strings, with room for the rank's variables. */
static char **vector_of(const struct job_image *image, struct job_array strings)
{
    char **vector = allocate(strings.count + RANK_VARIABLES + 1, sizeof *vector);
    char *string = (char *)job_at(image, strings.offset);

    for (uint64_t i = 0; i < strings.count; i++, string += strlen(string) + 1)
        vector[i] = string;
    return vector;
}

static void set_limit(int resource, rlim_t soft, rlim_t hard)
{
    must(setrlimit(resource, &(struct rlimit){soft, hard}), "set a limit");
}

/* So that the rank has the Portals pid that yod has told its peers of. */
static void take_place(unsigned place)
{
    int driver = (int)must(open(PTL_DEVICE_PATH, O_RDWR | O_CLOEXEC), "open " PTL_DEVICE_PATH);

    must(ioctl(driver, PTL_DEVICE_PLACE, (unsigned long)place), "take place %u", place);
    close(driver);
}

/* Undoes what only the shepherd should have. */
static void become_ordinary(void)
{
    sigset_t none;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    must(setpriority(PRIO_PROCESS, 0, 0), "set the priority");
    write_setting("/proc/self/oom_score_adj", "0");
}

/* Even a job of root's gets no capabilities, so it cannot drive the NIC or change the node. */
static void become_user(const struct job_image *image)
{
    set_limit(RLIMIT_STACK, image->stack_bytes, RLIM_INFINITY);
    if (image->heap_bytes)
        set_limit(RLIMIT_DATA, image->program_bytes + image->heap_bytes, RLIM_INFINITY);
    if (image->flags & JOB_SMALL_PAGES)
        must(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0), "refuse huge pages");
    set_limit(RLIMIT_MEMLOCK, RLIM_INFINITY, RLIM_INFINITY);
    set_limit(RLIMIT_NOFILE, OPEN_FILES, OPEN_FILES);
    set_limit(RLIMIT_CORE, CORE_BYTES, CORE_BYTES);
    write_setting("/proc/self/coredump_filter", "0");
    umask(image->umask);
    must(prctl(PR_SET_SECUREBITS, SECBIT_NOROOT | SECBIT_NOROOT_LOCKED), "give up privileges");
    must(setgroups(0, NULL), "leave root's groups");
    must(setgid(image->gid), "take group %u", image->gid);
    must(setuid(image->uid), "become user %u", image->uid);
}

pid_t launch(const struct job_image *image, const struct rank *rank, unsigned place,
             const int streams[IO_STREAMS])
{
    const struct job_file *files = job_at(image, image->files.offset);
    const char *program = job_at(image, files[0].path);
    uint32_t number = rank->end.rank;
    pid_t pid = (pid_t)must(fork(), "start rank %u", number);
    char **environment;

    setpgid(pid, pid); /* in both, so that neither waits for the other */
    if (pid > 0)
        return pid;
    for (int fd = 0; fd < IO_STREAMS; fd++)
        must(dup2(streams[fd], fd), "connect a stream");
    must(close_range(IO_STREAMS, ~0U, CLOSE_RANGE_CLOEXEC), "close descriptors");
    bind_to_cores(rank->end.stats.first_core, 1); /* or an isolated core's scheduler would choose */
    if (image->depth > 1)
        bind_to_cores(rank->end.stats.first_core, image->depth);
    take_place(place);
    become_ordinary();
    become_user(image);
    environment = vector_of(image, image->environment);
    char **own = environment + image->environment.count;
    must(asprintf(&own[0], "PTL_MY_RID=%u", number), "name the rank");
    must(asprintf(&own[1], "PMI_RANK=%u", number), "name the rank");
    execve(program, vector_of(image, image->arguments), environment);
    err(CANNOT_RUN_STATUS, "run %s", program);
}
