/*
 * Arguments for random calls. Those of the calls in `shapes` are restrained, so that the rank does
 * not rightly end or block itself, and so that no path leads out of its folder on the service node.
 */
#ifndef TESTS_RANDOM_ARGUMENTS_H
#define TESTS_RANDOM_ARGUMENTS_H

#include "kernel_show.h"
#include "os/include/lot.h"
#include "os/include/qk.h"
#include "os/lib/runtime.h"
#include "portals/include/p3/system.h"

#include <fcntl.h>
#include <linux/futex.h>

#include <sched.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/syscall.h>

#define ARGUMENTS     6
#define ARENA_PAGES   2048
#define SCRATCH_WORDS 2048
#define PORTALS       7 /* the next could spoil the path in a request about /tmp */
#define WAKE_SIGNAL   SIGUSR1
#define KERNEL        ((long)0xffffffff80100000)
#define THREAD_FLAGS  (CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD)

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define ONE_OF(...)  (((const long[]){__VA_ARGS__})[below(self, COUNT(((long[]){__VA_ARGS__})))])

/* It has no thread-local storage, since a call may take that away. */
struct caller {
    uint64_t draws;
    long id;
    struct qk_portals_open open;
    struct ptl_command command;
};

/* These lie low, so that their holes are the last that the personality would use for itself. */
static struct {
    _Alignas(PAGE) char arena[ARENA_PAGES][PAGE];
    char raw_arena[ARENA_PAGES][PAGE]; /* the QK's calls go behind the personality's back */
    long scratch[SCRATCH_WORDS];       /* stays mapped, and is kept full of arguments */
    char guard[PAGE];
    char portals[64][PAGE];
} memory;

static struct qk_node node;

/* A letter for each argument; see argument(). A call whose shape is "-" is never made tamely. */
/* clang-format off */
static const char *const shapes[QK_CALLS_END + 1] = {
    [SYS_mmap] = "Annnnn", [SYS_munmap] = "An", [SYS_mprotect] = "Ann", [SYS_mremap] = "AnnnA",
    [SYS_madvise] = "Ann", [SYS_brk] = "n",
    [QK_MAP] = "Rnn", [QK_OVERLAY] = "Rnnn", [QK_PROTECT] = "Rnn",

    [SYS_open] = "F", [SYS_stat] = "F", [SYS_lstat] = "F", [SYS_access] = "F", [SYS_execve] = "F",
    [SYS_truncate] = "F", [SYS_chdir] = "F", [SYS_rename] = "FF", [SYS_mkdir] = "F",
    [SYS_rmdir] = "F", [SYS_creat] = "F", [SYS_link] = "FF", [SYS_unlink] = "F",
    [SYS_symlink] = "FF", [SYS_readlink] = "F", [SYS_chmod] = "F", [SYS_chown] = "F",
    [SYS_lchown] = "F", [SYS_utime] = "F", [SYS_utimes] = "F", [SYS_mknod] = "F00",
    [SYS_uselib] = "F", [SYS_statfs] = "F", [SYS_pivot_root] = "FF", [SYS_chroot] = "F",
    [SYS_acct] = "F", [SYS_mount] = "FF", [SYS_umount2] = "F", [SYS_swapon] = "F",
    [SYS_swapoff] = "F", [SYS_quotactl] = ".F", [SYS_setxattr] = "F", [SYS_lsetxattr] = "F",
    [SYS_getxattr] = "F", [SYS_lgetxattr] = "F", [SYS_listxattr] = "F", [SYS_llistxattr] = "F",
    [SYS_removexattr] = "F", [SYS_lremovexattr] = "F", [SYS_inotify_add_watch] = "dF",
    [SYS_openat] = "dF", [SYS_openat2] = "dF", [SYS_mkdirat] = "dF", [SYS_mknodat] = "dF00",
    [SYS_fchownat] = "dF", [SYS_futimesat] = "dF", [SYS_newfstatat] = "dF", [SYS_statx] = "dF",
    [SYS_unlinkat] = "dF", [SYS_renameat] = "dFdF", [SYS_renameat2] = "dFdF",
    [SYS_linkat] = "dFdF", [SYS_symlinkat] = "FdF", [SYS_readlinkat] = "dF", [SYS_fchmodat] = "dF",
    [SYS_faccessat] = "dF", [SYS_faccessat2] = "dF", [SYS_utimensat] = "dF",
    [SYS_fanotify_mark] = "d..dF", [SYS_name_to_handle_at] = "dF", [SYS_execveat] = "dF",
    [SYS_open_tree] = "dF", [SYS_move_mount] = "dFdF", [SYS_fspick] = "dF",
    [SYS_mount_setattr] = "dF",

    [SYS_read] = "dp", [SYS_write] = "dp", [SYS_pread64] = "dp", [SYS_pwrite64] = "dp",
    [SYS_readv] = "dp", [SYS_writev] = "dp", [SYS_fcntl] = "dc", [SYS_flock] = "dl",
    [SYS_preadv] = "dp", [SYS_pwritev] = "dp", [SYS_preadv2] = "dp...n", [SYS_pwritev2] = "dp...n",
    [SYS_fallocate] = "dn.q", [SYS_close_range] = "qq",

    [SYS_rt_sigaction] = "h..z", [SYS_rt_sigprocmask] = "nm.z", [SYS_rt_sigsuspend] = "mz",
    [SYS_rt_sigtimedwait] = "m..z", [SYS_rt_sigpending] = ".z", [SYS_ppoll] = "...mz",
    [SYS_pselect6] = ".....0", [SYS_epoll_pwait] = "d...mz", [SYS_epoll_pwait2] = "d...mz",
    [SYS_kill] = "is", [SYS_tkill] = "is", [SYS_tgkill] = "iis", [SYS_rt_sigqueueinfo] = "is",
    [SYS_rt_tgsigqueueinfo] = "iis", [SYS_timer_create] = ".0", [SYS_rt_sigreturn] = "-",

    [SYS_futex] = "wfn.wn", [SYS_clone] = "tp", [SYS_sched_setaffinity] = "i",
    [SYS_sched_getaffinity] = "i", [SYS_arch_prctl] = "a", [SYS_exit] = "-", [SYS_exit_group] = "-",

    [QK_PORTALS_SUBMIT] = "rC", [QK_PORTALS_OPEN] = "rO", [QK_PORTALS_CLOSE] = "r",
    [QK_WAIT] = "w", [QK_SET_SEGMENTS] = ".k", [QK_RESUME] = "k", [QK_SPAWN] = "nnk",
    [QK_ALARM] = "..b", [QK_SET_UPCALL] = "-", [QK_RETIRE] = "-", [QK_EXIT] = "-",
};
/* clang-format on */

static uint64_t below(struct caller *self, uint64_t limit)
{
    return draw(&self->draws) % limit;
}

static long number(struct caller *self)
{
    if (below(self, 2))
        return (long)below(self, 1 << below(self, 6));
    return ONE_OF(ANONYMOUS, ANONYMOUS | MAP_FIXED, O_RDWR | O_CREAT, 0700, PAGE, PAGE, 3 * PAGE,
                  2 * MEGABYTE, -1, -PAGE, 1L << 47, INT64_MAX, INT64_MIN, (long)0xffff800000000000,
                  KERNEL);
}

static long within(struct caller *self, const void *arena)
{
    return (long)arena + (long)(1 + below(self, ARENA_PAGES / 2)) * PAGE - ONE_OF(0, 0, 0, 0, 1, 8);
}

static long pointer(struct caller *self)
{
    long scratch = (long)&memory.scratch[below(self, SCRATCH_WORDS)];

    return ONE_OF(scratch, scratch, scratch, scratch + 1, within(self, memory.arena), 0, KERNEL);
}

static long anything(struct caller *self)
{
    return below(self, 3) ? number(self) : pointer(self);
}

/* A wild caller may spoil any of its own memory, so it has no names to spoil. */
static long path(struct caller *self)
{
#ifdef WILD
    return ONE_OF(0, KERNEL);
#else
    return ONE_OF((long)"a", (long)"b", (long)"c", (long)"a/b", (long)"b/", (long)".", (long)"", 0,
                  KERNEL, (long)memory.guard);
#endif
}

static ptl_handle_any_t handle(struct caller *self, enum ptl_handle_kind kind)
{
    if (below(self, 4) == 0)
        return ONE_OF(PTL_HANDLE_NONE, PTL_HANDLE_NONE, number(self));
    return (ptl_handle_any_t)kind << PTL_KIND_SHIFT | below(self, 4);
}

/* Near enough to a good one that it often gets past the first checks. */
static long command(struct caller *self)
{
    struct ptl_command *made = &self->command;
    ptl_pid_t pid = NIC_FIRST_PID + below(self, 7); /* the QK, the PCT and both ranks */

    *made = (struct ptl_command){.operation = below(self, PTL_OP_SYNC + 2)};
    if (ptl_is_request(made))
        made->request = (struct ptl_request){.target = {node.nid, pid},
                                             .bits = ONE_OF(0, 0, number(self)),
                                             .length = number(self),
                                             .remote_offset = ONE_OF(0, 0, number(self)),
                                             .md = handle(self, PTL_KIND_MD),
                                             .swap_md = handle(self, PTL_KIND_MD),
                                             .portal = below(self, PORTALS),
                                             .wants_ack = below(self, 2)};
    else if (made->operation == PTL_OP_POST || made->operation == PTL_OP_MD_UPDATE)
        made->post = (struct ptl_post){.md = {pointer(self), number(self), 0, 0, ONE_OF(-1, -1, 2),
                                              ONE_OF(0x3, 0x1f, number(self)),
                                              handle(self, PTL_KIND_EQ), handle(self, PTL_KIND_MD)},
                                       .source = {PTL_NID_ANY, PTL_PID_ANY},
                                       .me = handle(self, PTL_KIND_ME),
                                       .base = PTL_HANDLE_NONE,
                                       .condition.eq = PTL_EQ_NONE,
                                       .portal = below(self, PORTALS),
                                       .flags = below(self, 32)};
    else if (made->operation == PTL_OP_EQ_ALLOC || made->operation == PTL_OP_SEGMENT)
        made->queue = (struct ptl_queue_spec){pointer(self), number(self),
                                              ONE_OF(0, handle(self, PTL_KIND_EQ))};
    else
        made->handle = handle(self, PTL_KIND_ME + below(self, 3));
    return below(self, 16) ? (long)made : KERNEL;
}

static long opening(struct caller *self)
{
    self->open = (struct qk_portals_open){.shared = ONE_OF((long)memory.portals, pointer(self)),
                                          .capacity = ONE_OF(4, PTL_MAX_CAPACITY, number(self)),
                                          .id.pid = ONE_OF(PTL_PID_ANY, number(self))};
    return ONE_OF((long)&self->open, (long)&self->open, pointer(self));
}

static long argument(struct caller *self, char letter)
{
    static const uint64_t masks[] = {0, ~(1UL << (WAKE_SIGNAL - 1))};

    switch (letter) {
    case '0':
        return 0;
    case 'n':
        return number(self);
    case 'q': /* no limit on a file's size keeps fallocate from filling a disk */
        return (long)below(self, 64);
    case 'p':
        return within(self, memory.arena) * (long)below(self, 2) ?: (long)memory.scratch;
    case 'k':
        return KERNEL;
    case 'A':
        return within(self, memory.arena);
    case 'R':
        return within(self, memory.raw_arena);
    case 'F':
        return path(self);
    case 'd':
        return ONE_OF(AT_FDCWD, below(self, 8), below(self, 8), number(self));
    case 'c': /* the waits for a lock are left out, since one of its own may be in the way */
        return ONE_OF(below(self, F_SETLKW), F_OFD_GETLK, F_OFD_SETLK, F_DUPFD_CLOEXEC, -1);
    case 'l':
        return number(self) | LOCK_NB;
    case 'h': /* signals whose handlers it may spoil, as it never sends them */
        return ONE_OF(SIGHUP, SIGKILL, 64, 65, 0, -1);
    case 's':
        return ONE_OF(WAKE_SIGNAL, SIGALRM, SIGCHLD, SIGSTOP, 65, 0, -1);
    case 'b':
        return ONE_OF(0, 1L << (SIGALRM - 1), 1L << (WAKE_SIGNAL - 1));
    case 'm':
        return ONE_OF((long)&masks[0], (long)&masks[1], 0, KERNEL);
    case 'z':
        return ONE_OF(sizeof *masks, sizeof *masks, number(self));
    case 'i':
        return ONE_OF(0, self->id, self->id + 1, qk_call(SYS_getpid, 0, 0, 0, 0), number(self));
    case 'w':
        return ONE_OF((long)&memory.scratch[0], (long)&memory.scratch[1], pointer(self));
    case 'f':
        return (long)below(self, FUTEX_LOCK_PI2 + 2) | ONE_OF(0, FUTEX_PRIVATE_FLAG, 0x100);
    case 't':
        return ONE_OF(THREAD_FLAGS, 0) | ONE_OF(0, CLONE_SETTLS, number(self)) |
               ONE_OF(0, CLONE_PARENT_SETTID, CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID);
    case 'a':
        return 0x1000 + (long)below(self, 6);
    case 'r': /* never the personality's, by which it would lose yod */
        return ONE_OF(QK_ROLE_PROGRAM, QK_ROLE_PROGRAM, QK_ROLE_PROGRAM, QK_ROLES, -1);
    case 'C':
        return command(self);
    case 'O':
        return opening(self);
    default:
        return anything(self);
    }
}

#endif
