/* The table of file descriptors, and the calls that are about it rather than about a file. */
#include "os/personality/files.h"
#include "os/personality/memory.h"
#include "os/personality/signals.h"

#include <asm/ioctls.h>
#include <asm/termbits.h>
#include <fcntl.h>
#include <linux/close_range.h>
#include <sys/syscall.h>

#define SETTABLE_FLAGS (O_APPEND | O_NONBLOCK | O_DIRECT)
#define FIXED_FLAGS    (O_ASYNC | O_NOATIME) /* Linux would let these change too */

/* Besides the descriptors, the working directory holds a file, and a call holds up to two. */
static struct file files[MAX_DESCRIPTORS + 1 + 2 * QK_MAX_THREADS];
static struct descriptor {
    struct file *file;
    bool closes_on_exec; /* only remembered, as there is no exec */
} descriptors[MAX_DESCRIPTORS];

struct file shipped_file(int handle, int flags)
{
    return (struct file){.flags = flags, .kind = &shipped_kind, .handle = handle};
}

void files_start(void)
{
    _Static_assert(IO_PMI == JOB_PMI_FD, "the streams' handles are their descriptors");
    install_file(shipped_file(IO_STDIN, O_RDONLY));
    install_file(shipped_file(IO_STDOUT, O_WRONLY));
    install_file(shipped_file(IO_STDERR, O_WRONLY));
    install_file((struct file){.flags = O_RDWR, .kind = &pmi_kind, .handle = IO_PMI});
}

struct file *file_of(int fd)
{
    return fd >= 0 && fd < MAX_DESCRIPTORS ? descriptors[fd].file : NULL;
}

static long lowest_free(int from)
{
    for (int fd = from; fd < MAX_DESCRIPTORS; fd++)
        if (!descriptors[fd].file)
            return fd;
    return -EMFILE;
}

int free_descriptors(void)
{
    long first = lowest_free(0);

    return first < 0 ? 0 : 1 + (lowest_free((int)first + 1) >= 0);
}

static long assign(long fd, struct file *file, bool closes_on_exec)
{
    if (fd >= 0) {
        file->references++;
        descriptors[fd] = (struct descriptor){file, closes_on_exec};
    }
    return fd;
}

long duplicate(struct file *file, int lowest, bool closes_on_exec)
{
    return assign(lowest_free(lowest), file, closes_on_exec);
}

struct file *store_file(struct file file)
{
    struct file *place = files;

    while (place->references)
        place++;
    *place = file;
    place->flags &= ~(O_CLOEXEC | O_CREAT | O_EXCL | O_NOCTTY | O_TRUNC);
    return place;
}

long install_file(struct file file)
{
    if (!free_descriptors()) { /* another thread took the last while yod opened this */
        file.kind->close(&file);
        return -EMFILE;
    }
    return duplicate(store_file(file), 0, file.flags & O_CLOEXEC);
}

struct file *hold_file(struct file *file)
{
    if (file)
        file->references++;
    return file;
}

long release_file(struct file *file)
{
    return !file || --file->references > 0 ? 0 : file->kind->close(file);
}

long sys_close(int fd)
{
    struct file *file = file_of(fd);

    if (!file)
        return -EBADF;
    descriptors[fd].file = NULL;
    return release_file(file);
}

long sys_close_range(unsigned first, unsigned last, unsigned flags)
{
    if (first > last || (flags & ~CLOSE_RANGE_CLOEXEC))
        return -EINVAL;
    for (unsigned fd = first; fd <= last && fd < MAX_DESCRIPTORS; fd++) {
        if (flags)
            descriptors[fd].closes_on_exec = true;
        else
            sys_close((int)fd);
    }
    return 0;
}

long sys_dup(int fd)
{
    return sys_fcntl(fd, F_DUPFD, 0);
}

/* With any other answer, bash would take its input for a remote shell's connection. */
long sys_getpeername(int fd)
{
    return file_of(fd) ? -ENOTSOCK : -EBADF;
}

long sys_dup3(int fd, int new_fd, int flags)
{
    if (!file_of(fd) || new_fd < 0 || new_fd >= MAX_DESCRIPTORS)
        return -EBADF;
    if (fd == new_fd || (flags & ~O_CLOEXEC))
        return -EINVAL;
    struct file *replaced = file_of(new_fd);

    assign(new_fd, file_of(fd), flags & O_CLOEXEC);
    if (replaced)
        release_file(replaced);
    return new_fd;
}

long sys_dup2(int fd, int new_fd)
{
    return fd == new_fd && file_of(fd) ? fd : sys_dup3(fd, new_fd, 0);
}

static long set_flags(struct file *file, int flags)
{
    int fixed = FIXED_FLAGS | (file->handle < IO_STREAMS ? O_DIRECT : 0); /* a pipe's packets */
    long result = 0;

    if ((flags ^ file->flags) & fixed)
        return -EINVAL;
    flags = (file->flags & ~SETTABLE_FLAGS) | (flags & SETTABLE_FLAGS);
    if (file->handle != IO_NO_HANDLE)
        result = ship(&(struct shipment){
            .operation = IO_SET_FLAGS, .handle = file->handle, .argument = {flags}});
    if (result == 0)
        file->flags = flags;
    return result;
}

/* No server waits for a lock, so waiting is asking again. Returns -EINTR for a signal. */
static long ask_for_lock(struct file *file, struct shipment request, bool waits)
{
    const int64_t pause_ns = 1000000;
    long result;

    if (file->handle == IO_NO_HANDLE)
        return -ENOLCK;
    request.handle = file->handle;
    file->references++;
    do {
        result = ship(&request);
        waits &= result == -EAGAIN || result == -EACCES;
    } while (waits && sleep_until(runtime_now() + pause_ns));
    release_file(file);
    return waits ? -EINTR : result < 0 ? result : 0;
}

static long lock_range(struct file *file, struct flock *range, bool tests, bool waits)
{
    if (!(tests ? can_write : can_read)(range, sizeof *range))
        return -EFAULT;
    struct shipment request = {
        .operation = IO_LOCK,
        .argument = {tests ? F_GETLK : F_SETLK, range->l_type, range->l_whence, range->l_start,
                     range->l_len},
        .output = tests ? range : NULL,
        .output_bytes = tests ? sizeof *range : 0,
    };
    long result = ask_for_lock(file, request, waits);

    return result == -EINTR ? restart(SYS_fcntl) : result;
}

long sys_flock(int fd, int wish)
{
    struct shipment request = {.operation = IO_FLOCK, .argument = {wish & ~LOCK_NB}};
    long result = file_of(fd) ? ask_for_lock(file_of(fd), request, !(wish & LOCK_NB)) : -EBADF;

    return result == -EINTR ? restart(SYS_flock) : result;
}

long sys_fcntl(int fd, int command, long argument)
{
    struct file *file = file_of(fd);

    if (!file)
        return -EBADF;
    switch (command) {
    case F_DUPFD:
    case F_DUPFD_CLOEXEC:
        if ((unsigned)argument >= MAX_DESCRIPTORS)
            return -EINVAL;
        return duplicate(file, (int)argument, command == F_DUPFD_CLOEXEC);
    case F_GETFD:
        return descriptors[fd].closes_on_exec ? FD_CLOEXEC : 0;
    case F_SETFD:
        descriptors[fd].closes_on_exec = argument & FD_CLOEXEC;
        return 0;
    case F_GETFL:
        return file->flags;
    case F_SETFL:
        return set_flags(file, (int)argument);
    case F_GETLK:
    case F_OFD_GETLK:
        return lock_range(file, (struct flock *)argument, true, false);
    case F_SETLK:
    case F_OFD_SETLK:
        return lock_range(file, (struct flock *)argument, false, false);
    case F_SETLKW:
    case F_OFD_SETLKW:
        return lock_range(file, (struct flock *)argument, false, true);
    case F_GETPIPE_SZ:
        return file->pipe ? PIPE_BYTES : -EBADF;
    default:
        return -EINVAL;
    }
}

/* Enough of a terminal for isatty, so that output to one is flushed line by line. */
long sys_ioctl(int fd, unsigned request, void *argument)
{
    static const struct termios cooked = {.c_iflag = ICRNL,
                                          .c_oflag = OPOST | ONLCR,
                                          .c_cflag = CS8 | CREAD,
                                          .c_lflag = ICANON | ECHO};
    struct file *file = file_of(fd);

    if (!file)
        return -EBADF;
    if (request == FIONBIO && !can_read(argument, sizeof(int)))
        return -EFAULT;
    if (request == FIONBIO)
        return set_flags(file, (file->flags & ~O_NONBLOCK) | (*(int *)argument ? O_NONBLOCK : 0));
    if (request == FIONREAD && file->pipe)
        return copy_out(argument, &(int){pipe_unread_bytes(file->pipe)}, sizeof(int));
    if (request == FIOCLEX || request == FIONCLEX)
        return sys_fcntl(fd, F_SETFD, request == FIOCLEX ? FD_CLOEXEC : 0);
    bool is_terminal = file->handle >= IO_STDIN && file->handle <= IO_STDERR &&
                       (JOB->terminals >> file->handle & 1);
    return request == TCGETS && is_terminal ? copy_out(argument, &cooked, sizeof cooked) : -ENOTTY;
}
