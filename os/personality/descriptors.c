/* The table of file descriptors, and the calls that are about it rather than about a file. */
#include "os/personality/files.h"
#include "os/personality/memory.h"
#include "os/personality/signals.h"

#include <asm/ioctls.h>
#include <asm/termbits.h>
#include <fcntl.h>
#include <sys/syscall.h>

#define SETTABLE_FLAGS (O_APPEND | O_NONBLOCK)
#define FIXED_FLAGS    (O_ASYNC | O_DIRECT | O_NOATIME) /* Linux would let these change too */

static struct file files[MAX_DESCRIPTORS];
static struct descriptor {
    struct file *file;
    bool closes_on_exec; /* only remembered, as there is no exec */
} descriptors[MAX_DESCRIPTORS];

void files_start(void)
{
    _Static_assert(IO_PMI == JOB_PMI_FD, "the streams' handles are their descriptors");
    install_file((struct file){.flags = O_RDONLY, .handle = IO_STDIN});
    install_file((struct file){.flags = O_WRONLY, .handle = IO_STDOUT});
    install_file((struct file){.flags = O_WRONLY, .handle = IO_STDERR});
    install_file((struct file){.flags = O_RDWR, .handle = IO_PMI});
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

bool has_free_descriptor(void)
{
    return lowest_free(0) >= 0;
}

static long assign(long fd, struct file *file, bool closes_on_exec)
{
    if (fd >= 0) {
        file->references++;
        descriptors[fd] = (struct descriptor){file, closes_on_exec};
    }
    return fd;
}

long install_file(struct file file)
{
    struct file *place = files;

    if (!has_free_descriptor()) { /* another thread took the last while yod opened this */
        if (file.handle != IO_NO_HANDLE)
            ship(&(struct shipment){.operation = IO_CLOSE, .handle = file.handle});
        return -EMFILE;
    }
    while (place->references)
        place++;
    *place = file;
    place->flags &= ~(O_CLOEXEC | O_CREAT | O_EXCL | O_NOCTTY | O_TRUNC);
    return assign(lowest_free(0), place, file.flags & O_CLOEXEC);
}

static long release(struct file *file)
{
    if (--file->references > 0 || file->handle == IO_NO_HANDLE)
        return 0;
    return ship(&(struct shipment){.operation = IO_CLOSE, .handle = file->handle});
}

long sys_close(int fd)
{
    struct file *file = file_of(fd);

    if (!file)
        return -EBADF;
    descriptors[fd].file = NULL;
    return release(file);
}

long sys_dup(int fd)
{
    return sys_fcntl(fd, F_DUPFD, 0);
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
        release(replaced);
    return new_fd;
}

long sys_dup2(int fd, int new_fd)
{
    return fd == new_fd && file_of(fd) ? fd : sys_dup3(fd, new_fd, 0);
}

static long set_flags(struct file *file, int flags)
{
    long result = 0;

    if ((flags ^ file->flags) & FIXED_FLAGS)
        return -EINVAL;
    flags = (file->flags & ~SETTABLE_FLAGS) | (flags & SETTABLE_FLAGS);
    if (file->handle != IO_NO_HANDLE)
        result = ship(&(struct shipment){
            .operation = IO_SET_FLAGS, .handle = file->handle, .argument = {flags}});
    if (result == 0)
        file->flags = flags;
    return result;
}

/* yod never blocks, so waiting for a lock is asking again. */
static long lock_range(const struct file *file, int command, struct flock *range)
{
    const int64_t pause_ns = 1000000;
    bool tests = command == F_GETLK;

    if (!(tests ? can_write : can_read)(range, sizeof *range))
        return -EFAULT;
    if (file->handle == IO_NO_HANDLE)
        return -ENOLCK;
    for (;;) {
        long result = ship(&(struct shipment){
            .operation = IO_LOCK,
            .handle = file->handle,
            .argument = {tests ? F_GETLK : F_SETLK, range->l_type, range->l_whence, range->l_start,
                         range->l_len},
            .output = tests ? range : NULL,
            .output_bytes = tests ? sizeof *range : 0,
        });

        if (command != F_SETLKW || (result != -EAGAIN && result != -EACCES))
            return result < 0 ? result : 0;
        if (!sleep_until(runtime_now() + pause_ns))
            return restart(SYS_fcntl);
    }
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
        return assign(lowest_free((int)argument), file, command == F_DUPFD_CLOEXEC);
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
    case F_SETLK:
    case F_SETLKW:
        return lock_range(file, command, (struct flock *)argument);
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
    const struct file *file = file_of(fd);

    if (!file)
        return -EBADF;
    if (request == FIOCLEX || request == FIONCLEX)
        return sys_fcntl(fd, F_SETFD, request == FIOCLEX ? FD_CLOEXEC : 0);
    bool is_terminal = file->handle >= IO_STDIN && file->handle <= IO_STDERR &&
                       (JOB->terminals >> file->handle & 1);
    return request == TCGETS && is_terminal ? copy_out(argument, &cooked, sizeof cooked) : -ENOTTY;
}
