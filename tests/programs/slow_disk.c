/*
 * Preloaded into yod, this stands in for a network file system. The first write to a file named
 * "slow" hangs for as long as the FIFO "slow.gate" has a writer, and closing a file named "late"
 * finds that the disk is full.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((constructor)) static void keep_from_the_ranks(void)
{
    unsetenv("LD_PRELOAD");
}

static bool is_named(int fd, const char *name)
{
    char link[PATH_MAX], path[PATH_MAX] = "";

    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return readlink(link, path, sizeof path - 1) > 0 && strcmp(basename(path), name) == 0;
}

static void hang_if_slow(int fd)
{
    char byte;
    int gate = is_named(fd, "slow") ? open("slow.gate", O_RDONLY) : -1;

    if (gate < 0)
        return;
    unlink("slow.gate");
    while (read(gate, &byte, 1) > 0)
        continue;
    close(gate);
}

ssize_t write(int fd, const void *buf, size_t n)
{
    hang_if_slow(fd);
    return syscall(SYS_write, fd, buf, n);
}

ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset)
{
    hang_if_slow(fd);
    return syscall(SYS_pwrite64, fd, buf, n, offset);
}

int close(int fd)
{
    bool fails = is_named(fd, "late");
    int result = (int)syscall(SYS_close, fd);

    if (fails)
        errno = ENOSPC;
    return fails ? -1 : result;
}
