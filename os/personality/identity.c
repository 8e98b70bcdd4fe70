#include "os/personality/identity.h"
#include "os/include/lot.h"
#include "os/lib/format.h"
#include "os/personality/files.h"
#include "os/personality/memory.h"

#include <sys/random.h>

#define PCT_PID 1
/* Rank 0's; pids are unique in the job, so files named after them are too. */
#define FIRST_PID 100

void fill_with_random(void *buffer, size_t length)
{
    static uint64_t draws;

    for (size_t done = 0; done < length; done += sizeof draws) {
        uint64_t count = ((uint64_t)RANK_START->rank << 40) + ++draws;
        uint64_t word = scramble(JOB->seed + count * 0x9e3779b97f4a7c15);

        memcpy((char *)buffer + done, &word, lesser(sizeof word, length - done));
    }
}

long sys_getrandom(void *buffer, size_t length, unsigned flags)
{
    if (flags & ~(GRND_NONBLOCK | GRND_RANDOM | GRND_INSECURE))
        return -EINVAL;
    if (!can_write(buffer, length))
        return -EFAULT;
    fill_with_random(buffer, length);
    return (long)length;
}

long pid_of_rank(uint32_t rank)
{
    return FIRST_PID + rank;
}

long sys_getpid(void)
{
    return pid_of_rank(RANK_START->rank);
}

long sys_getppid(void)
{
    return PCT_PID;
}

long sys_getuid(void)
{
    return JOB->uid;
}

long sys_getgid(void)
{
    return JOB->gid;
}

static long give_three(unsigned id, unsigned *real, unsigned *effective, unsigned *saved)
{
    return copy_out(real, &id, sizeof id) ?: copy_out(effective, &id, sizeof id) ?: copy_out(saved, &id, sizeof id);
}

long sys_getresuid(uid_t *real, uid_t *effective, uid_t *saved)
{
    return give_three(JOB->uid, real, effective, saved);
}

long sys_getresgid(gid_t *real, gid_t *effective, gid_t *saved)
{
    return give_three(JOB->gid, real, effective, saved);
}

/* As on a Linux node, a rank has no supplementary groups, and leads a process group of its own. */
long sys_getgroups(int room)
{
    return room < 0 ? -EINVAL : 0;
}

long sys_getpgid(int pid)
{
    return pid == 0 || pid == sys_getpid() ? sys_getpid() : -ESRCH;
}

/* The name and release are those of the interface, which libraries check; the version says more. */
long sys_uname(struct utsname *names)
{
    struct utsname ours = {
        .sysname = "Linux",
        .release = "6.1.0-cnw",
        .version = "CNW " CNW_VERSION,
        .machine = "x86_64",
    };

    format(ours.nodename, sizeof ours.nodename, "nid%05u", this_node.nid);
    return copy_out(names, &ours, sizeof ours);
}

/* The memory is the rank's share, which is all that it can ever have. */
long sys_sysinfo(struct sysinfo *information)
{
    struct sysinfo ours = {
        .uptime = (long)(runtime_now() / NS_PER_SECOND),
        .totalram = RANK_START->memory_bytes,
        .freeram = pages_free_bytes(),
        .procs = 1,
        .mem_unit = 1,
    };

    return copy_out(information, &ours, sizeof ours);
}

static rlim_t limit_of(unsigned resource)
{
    switch (resource) {
    case RLIMIT_STACK:
        return JOB->stack_bytes;
    case RLIMIT_AS:
    case RLIMIT_DATA:
        return RANK_START->memory_bytes;
    case RLIMIT_NOFILE:
        return MAX_DESCRIPTORS;
    case RLIMIT_NPROC:
        return QK_MAX_THREADS;
    case RLIMIT_CORE:
        return JOB->flags & JOB_CORE_FILES ? RLIM_INFINITY : 0;
    default:
        return RLIM_INFINITY;
    }
}

/* The limits are fixed at load. */
long sys_prlimit64(int pid, unsigned resource, const struct rlimit *wanted, struct rlimit *old)
{
    struct rlimit limit = {limit_of(resource), limit_of(resource)};

    if (pid != 0 && pid != sys_getpid())
        return -ESRCH;
    if (resource >= RLIM_NLIMITS)
        return -EINVAL;
    if (wanted && !can_read(wanted, sizeof *wanted))
        return -EFAULT;
    if (wanted && memcmp(wanted, &limit, sizeof limit) != 0)
        return -EPERM;
    return old ? copy_out(old, &limit, sizeof limit) : 0;
}

long sys_getrlimit(unsigned resource, struct rlimit *limit)
{
    return limit ? sys_prlimit64(0, resource, NULL, limit) : -EFAULT;
}
