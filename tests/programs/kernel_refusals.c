/* What CNW cannot do, it says that it cannot. */
#include "kernel_show.h"
#include "os/include/qk.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#define FAILS(call, error) FACT((long)(call) == -1 && errno == (error))
#define NO_SHELL           127
#define KERNEL_ADDRESS     0xffffffff80100000

static _Alignas(PAGE) char initialised[PAGE] = {1};

static void absent_calls(void)
{
    static const long numbers[] = {SYS_fork,
                                   SYS_vfork,
                                   SYS_clone,
                                   SYS_clone3,
                                   SYS_execve,
                                   SYS_socket,
                                   SYS_epoll_create1,
                                   SYS_shmget,
                                   SYS_sendfile,
                                   SYS_msync,
                                   SYS_set_robust_list,
                                   SYS_rseq,
                                   SYS_mbind,
                                   1000,
                                   QK_CALL_BASE - 1,
                                   QK_CALLS_END,
                                   0x10000 + SYS_getpid,
                                   -1};

    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        FAILS(syscall(numbers[i], 0, 0, 0, 0, 0, 0), ENOSYS);
}

static void new_processes(void)
{
    char *const arguments[] = {"/bin/true", NULL};
    pid_t child;

    FAILS(syscall(SYS_getpeername, STDIN_FILENO, 0, 0), ENOTSOCK);
    FAILS(syscall(SYS_getsockname, -1, 0, 0), EBADF);
    FAILS(fork(), ENOSYS);
    FAILS(execv(arguments[0], arguments), ENOSYS);
    FAILS(daemon(1, 1), ENOSYS);
    FACT(posix_spawn(&child, arguments[0], NULL, NULL, arguments, NULL) == ENOSYS);
    FACT(popen(arguments[0], "r") == NULL);
    FACT(WEXITSTATUS(system(arguments[0])) == NO_SHELL && system(NULL) == 0);
}

static void partial_calls(void)
{
    const cpu_set_t no_cores = {0};
    int fd = open("/dev/null", O_RDWR);

    FAILS(raise(SIGSTOP), ENOSYS);
    FAILS(syscall(SYS_futex, &fd, FUTEX_LOCK_PI, 0, NULL), ENOSYS);
    FAILS(mmap(NULL, PAGE, READ_WRITE, ANONYMOUS | MAP_GROWSDOWN, -1, 0), EINVAL);
    FAILS(mmap(NULL, 2 * MEGABYTE, READ_WRITE, ANONYMOUS | MAP_HUGETLB, -1, 0), EINVAL);
    FAILS(mmap(NULL, PAGE, READ_WRITE, MAP_SHARED, fd, 0), ENODEV);
    FAILS(madvise(initialised, PAGE, MADV_DONTNEED), EINVAL);
    FAILS(fcntl(fd, F_SETFL, O_ASYNC), EINVAL);
    FAILS(sched_setaffinity(0, sizeof no_cores, &no_cores), EINVAL);
    FAILS(setrlimit(RLIMIT_STACK, &(struct rlimit){0}), EPERM);
}

static void calls_of_the_qk(void)
{
    struct qk_registers into_kernel = {.rip = KERNEL_ADDRESS};

    for (long number = QK_PRIVILEGED_CALLS; number < QK_CALLS_END; number++)
        FAILS(syscall(number, 0, 0), ENOSYS);
    FAILS(syscall(QK_RESUME, &into_kernel, 0), EINVAL);
    FAILS(syscall(QK_DESCRIBE, KERNEL_ADDRESS), EFAULT);
    FAILS(syscall(QK_DESCRIBE, QK_SHARED_VIEW), EFAULT);
    FAILS(syscall(QK_PROTECT, QK_SHARED_VIEW, PAGE, READ_WRITE), EINVAL);
    FAILS(syscall(QK_SET_SEGMENTS, KERNEL_ADDRESS, 0), EPERM);
}

/* Memory is never promised beyond what there is, and what is given back can be had again. */
static void too_much_memory(void)
{
    struct sysinfo before, after;

    sysinfo(&before);
    FAILS(mmap(NULL, before.freeram + PAGE, READ_WRITE, ANONYMOUS, -1, 0), ENOMEM);
    FAILS(sbrk(before.freeram + 4 * MEGABYTE), ENOMEM);
    char *most = mmap(NULL, before.freeram / 4 * 3, PROT_NONE, ANONYMOUS, -1, 0);
    FAILS(mmap(NULL, before.freeram / 2, READ_WRITE, ANONYMOUS, -1, 0), ENOMEM);
    FACT(munmap(most, before.freeram / 4 * 3) == 0);
    FACT(sysinfo(&after) == 0 && after.freeram == before.freeram);
}

int main(void)
{
    absent_calls();
    new_processes();
    partial_calls();
    calls_of_the_qk();
    too_much_memory();
    return 0;
}
