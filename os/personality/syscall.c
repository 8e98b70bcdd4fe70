/* The table of Linux's system calls. Any that is not here fails with ENOSYS. */
#include "os/personality/identity.h"
#include "os/personality/memory.h"
#include "os/personality/paths.h"
#include "os/personality/shm.h"
#include "os/personality/signals.h"
#include "os/personality/timing.h"

#include <sys/syscall.h>

/* Arguments come in registers, so each function may declare just those that it uses. */
typedef long system_call(long, long, long, long, long, long);

#define SAME_AS(name, other) [SYS_##name] = (system_call *)(void (*)(void))sys_##other
#define CALL(name)           SAME_AS(name, name)
#define NO_ATTRIBUTES(name)                                                                        \
    SAME_AS(name, no_attributes), SAME_AS(l##name, no_attributes), SAME_AS(f##name, no_attributes)

long sys_clone_saving(void); /* in entry.S, which also dispatches through this table */

/* clang-format off */
system_call *const system_calls[] = {
    /* Memory. */
    CALL(brk), CALL(mmap), CALL(munmap), CALL(mprotect), CALL(mremap), CALL(madvise), CALL(mlock),
    SAME_AS(munlock, mlock), CALL(process_vm_readv), CALL(process_vm_writev),

    /* Open files. */
    CALL(read), CALL(write), CALL(pread64), CALL(pwrite64), CALL(readv), CALL(writev), CALL(lseek),
    CALL(getdents64), CALL(fsync), SAME_AS(fdatasync, fsync), CALL(close), CALL(dup), CALL(dup2),
    CALL(dup3), CALL(fcntl), CALL(ioctl), CALL(fstat), CALL(fstatfs), CALL(fchmod), CALL(fchdir),
    CALL(ftruncate), CALL(preadv), CALL(pwritev), CALL(preadv2), CALL(pwritev2), CALL(close_range),
    CALL(flock), CALL(fallocate), CALL(fadvise64), CALL(fchown), CALL(syncfs),
    CALL(getpeername), SAME_AS(getsockname, getpeername),
    SAME_AS(sync_file_range, fsync),

    /* Pipes and waiting. */
    CALL(pipe), CALL(pipe2), CALL(eventfd), CALL(eventfd2), CALL(poll), CALL(ppoll), CALL(select),
    CALL(pselect6),

    /* Named files. */
    CALL(open), CALL(openat), CALL(creat), CALL(stat), CALL(lstat), CALL(newfstatat), CALL(statfs),
    CALL(access), CALL(faccessat), CALL(faccessat2), CALL(readlink), CALL(readlinkat), CALL(mkdir),
    CALL(mkdirat), CALL(rmdir), CALL(unlink), CALL(unlinkat), CALL(rename), CALL(renameat),
    CALL(renameat2), CALL(link), CALL(linkat), CALL(symlink), CALL(symlinkat), CALL(chmod),
    CALL(fchmodat), CALL(utimensat), CALL(truncate), CALL(chdir), CALL(getcwd), CALL(umask),
    CALL(statx), CALL(chown), CALL(lchown), CALL(fchownat), CALL(mknod), CALL(mknodat), CALL(sync),

    /* Extended attributes, which no file has. */
    NO_ATTRIBUTES(getxattr), NO_ATTRIBUTES(setxattr), NO_ATTRIBUTES(listxattr),
    NO_ATTRIBUTES(removexattr),

    /* Signals. */
    CALL(rt_sigaction), CALL(rt_sigprocmask), CALL(rt_sigpending), CALL(rt_sigsuspend),
    CALL(rt_sigreturn), CALL(sigaltstack), CALL(pause), CALL(kill), CALL(tkill), CALL(tgkill),
    CALL(rt_sigtimedwait), CALL(rt_sigqueueinfo),

    /* Time. */
    CALL(clock_gettime), CALL(clock_getres), CALL(gettimeofday), CALL(time), CALL(times),
    CALL(getrusage), CALL(nanosleep), CALL(clock_nanosleep), CALL(alarm), CALL(getitimer),
    CALL(setitimer),

    /* Threads. */
    SAME_AS(clone, clone_saving), CALL(futex), CALL(gettid), CALL(set_tid_address), CALL(exit),
    CALL(arch_prctl), CALL(prctl), CALL(getcpu), CALL(sched_getaffinity), CALL(sched_setaffinity),
    CALL(sched_yield),

    /* The process. */
    CALL(getpid), CALL(getppid), CALL(getuid), SAME_AS(geteuid, getuid), CALL(getgid),
    SAME_AS(getegid, getgid), CALL(uname), CALL(sysinfo), CALL(prlimit64), CALL(getrlimit),
    CALL(getrandom), CALL(exit_group), CALL(getresuid), CALL(getresgid), CALL(getgroups),
    CALL(getpgid), SAME_AS(getpgrp, getpid),
};
/* clang-format on */

const uint32_t system_call_count = sizeof system_calls / sizeof *system_calls;
