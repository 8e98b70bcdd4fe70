/*
 * Makes random calls with random arguments, from the seed that it is given. It leaves out those
 * that name files, which would reach the service node, and those by which a rank rightly ends or
 * blocks itself.
 */
#include "kernel_show.h"
#include "os/include/qk.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CALLS       20000
#define ARENA_PAGES 2048
#define REPORT_FD   900 /* not among the numbers below */

#define ANY_OF(choices) ((choices)[random() % (sizeof(choices) / sizeof *(choices))])

/* These take a length, which must not reach from the arena to the stack. */
static const long memory_calls[] = {SYS_mmap,  SYS_munmap, SYS_mprotect, SYS_mremap, SYS_madvise,
                                    SYS_mlock, QK_MAP,     QK_OVERLAY,   QK_PROTECT};

static const long other_calls[] = {SYS_read,
                                   SYS_write,
                                   SYS_pread64,
                                   SYS_readv,
                                   SYS_writev,
                                   SYS_lseek,
                                   SYS_getdents64,
                                   SYS_close,
                                   SYS_dup,
                                   SYS_dup3,
                                   SYS_fcntl,
                                   SYS_ioctl,
                                   SYS_fstat,
                                   SYS_getcwd,
                                   SYS_rt_sigaction,
                                   SYS_rt_sigprocmask,
                                   SYS_rt_sigpending,
                                   SYS_sigaltstack,
                                   SYS_clock_gettime,
                                   SYS_clock_getres,
                                   SYS_gettimeofday,
                                   SYS_time,
                                   SYS_times,
                                   SYS_uname,
                                   SYS_getcpu,
                                   SYS_sched_getaffinity,
                                   SYS_sched_setaffinity,
                                   SYS_prlimit64,
                                   SYS_getrandom,
                                   QK_PORTALS_SUBMIT,
                                   QK_PORTALS_OPEN,
                                   QK_DESCRIBE,
                                   QK_COUNTERS,
                                   QK_CREATE,
                                   QK_KILL,
                                   QK_PRINT,
                                   QK_CALLS_END};

static const long numbers[] = {0,
                               0,
                               1,
                               2,
                               3,
                               4,
                               7,
                               8,
                               ANONYMOUS,
                               ANONYMOUS | MAP_FIXED,
                               PAGE,
                               PAGE,
                               3 * PAGE,
                               2 * MEGABYTE,
                               -1,
                               -PAGE,
                               1L << 47,
                               INT64_MAX,
                               INT64_MIN,
                               (long)0xffff800000000000,
                               (long)0xffffffff80100000};

static long number(void)
{
    return ANY_OF(numbers);
}

static long pointer_into(const char *arena)
{
    return (long)arena + random() % (ARENA_PAGES / 2) * PAGE - (random() % 4 ? 0 : random() % 16);
}

/* The QK's own memory calls go behind the personality's back, so they have an arena to themselves.
 */
static long call_at_random(char *arena, char *raw_arena)
{
    long a[6];

    for (int i = 0; i < 6; i++)
        a[i] = number();
    if (random() % 2) {
        long call = ANY_OF(memory_calls);

        a[0] = pointer_into(call < QK_CALL_BASE ? arena : raw_arena);
        if (a[1] == 1L << 47)
            a[1] = -1;
        return syscall(call, a[0], a[1], a[2], a[3], a[4], a[5]);
    }
    for (int i = 0; i < 6; i++)
        if (random() % 3 == 0 || a[i] == 2 * MEGABYTE) /* which is where the program lies */
            a[i] = pointer_into(arena);
    return syscall(ANY_OF(other_calls), a[0], a[1], a[2], a[3], a[4], a[5]);
}

int main(int count, char **arguments)
{
    char *raw_arena = map_pages(ARENA_PAGES);
    char *arena = map_pages(ARENA_PAGES) + PAGE;
    char report[64];
    int failed = 0;

    srandom(strtol(arguments[count - 1], NULL, 10));
    dup2(STDOUT_FILENO, REPORT_FD);
    for (int fd = 0; fd < 4; fd++) {
        close(fd);
        open("/proc/self/exe", O_RDONLY);
    }
    for (int i = 0; i < CALLS; i++)
        failed += call_at_random(arena, raw_arena + PAGE) == -1;
    int length = snprintf(report, sizeof report, "%d %d\n", CALLS - failed, failed);
    _exit(write(REPORT_FD, report, length) != length);
}
