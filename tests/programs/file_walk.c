/* Takes a seeded random walk of calls on a few names in a new folder, and prints each result. */
#include "kernel_show.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define STEPS      1500
#define MOST_BYTES 9000

#define ANY_OF(choices) ((choices)[random() % (sizeof(choices) / sizeof *(choices))])

static const char *const paths[] = {"a",   "b",   "c",   "a",     "b",     "c",
                                    "a/a", "a/b", "b/a", "a/a/a", "./b/b", "c/a"};
static const int flags[] = {O_RDONLY,           O_RDWR | O_CREAT,    O_RDWR | O_CREAT | O_EXCL,
                            O_WRONLY | O_TRUNC, O_RDWR | O_NOFOLLOW, O_RDWR | O_APPEND | O_CREAT};
static int fd = -1;

static long reopen(const char *path)
{
    int opened = open(path, ANY_OF(flags), 0600);

    if (opened < 0)
        return -1;
    close(fd);
    fd = opened;
    return 0;
}

static long describe(const char *path)
{
    struct stat status;

    if (lstat(path, &status) < 0)
        return -1;
    return S_ISDIR(status.st_mode) ? 1 : status.st_size * 100 + (long)status.st_nlink;
}

static long read_sum(long length, long offset)
{
    static unsigned char bytes[MOST_BYTES];
    long got = pread(fd, bytes, length, offset), sum = got;

    for (long i = 0; i < got; i++)
        sum += i * bytes[i];
    return sum;
}

static long step(long kind, const char *path, const char *other, long length, long offset)
{
    static char bytes[MOST_BYTES];

    switch (kind) {
    case 0:
        return mkdir(path, 0700);
    case 1:
        return rmdir(path);
    case 2:
        return unlink(path);
    case 3:
        return rename(path, other);
    case 4:
        return describe(path) < 0 ? -1 : link(path, other); /* either of two errors may be given */
    case 5:
        return symlink(other, path);
    case 6:
        return reopen(path);
    case 7:
        return pwrite(fd, memset(bytes, (int)offset, length), length, offset);
    case 8:
        return ftruncate(fd, offset);
    case 9:
        return read_sum(length, offset);
    default:
        return describe(path);
    }
}

int main(int count, char **arguments)
{
    if (count != 3 || mkdir(arguments[1], 0700) < 0 || chdir(arguments[1]) < 0)
        return 1;
    srandom(strtol(arguments[2], NULL, 10));
    for (int i = 0; i < STEPS; i++) {
        const char *path = ANY_OF(paths), *other = ANY_OF(paths);
        long kind = random() % 11, length = 1 + random() % MOST_BYTES;
        long offset = random() % (i % 16 ? 2 * MOST_BYTES : 8 * MEGABYTE);
        long result = step(kind, path, other, length, offset);

        printf("%ld %s %s: %ld %s\n", kind, path, other, result,
               result < 0 ? strerrorname_np(errno) : "");
    }
    return 0;
}
