/*
 * `iobuf_trials SEED STEPS` makes random calls on three files, through descriptors and streams, and
 * prints each result. With iobuf and without, the output and the files must be the same.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define SLOTS      4
#define MOST_BYTES 3000
#define SPAN       6000
#define ANY(array) ((array)[below(sizeof(array) / sizeof *(array))])
#define SHOW(call) show(#call, (errno = 0, (long)(call)))

static const char *const names[] = {"a", "b", "c"};
static char bytes[MOST_BYTES];
static int descriptors[SLOTS] = {-1, -1, -1, -1};
static FILE *stream;

static long below(size_t limit)
{
    return random() % (long)limit;
}

static size_t any_length(void)
{
    return below(8) ? below(40) : below(MOST_BYTES / 2);
}

static off_t any_offset(void)
{
    return below(4) ? below(300) - 2 : below(SPAN);
}

static uint32_t digest(const char *start, size_t length)
{
    uint32_t sum = 0;

    for (size_t i = 0; i < length; i++)
        sum = sum * 31 + (unsigned char)start[i];
    return sum;
}

static void show(const char *call, long result)
{
    int error = result < 0 ? errno : 0;

    printf("%s = %ld, %d, %x\n", call, result, error, digest(bytes, sizeof bytes));
}

/* Mostly a file that nothing else has open, since iobuf stands back from one that is open twice. */
static const char *name_for(long slot)
{
    return below(8) ? names[slot % 2] : ANY(names);
}

static long mapped_digest(int fd)
{
    struct stat status;

    if (fstat(fd, &status) < 0)
        return -1;
    char *map = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (map == MAP_FAILED)
        return -1;
    long sum = digest(map, status.st_size);
    munmap(map, status.st_size);
    return sum;
}

static void transfer(int fd)
{
    static const int whences[] = {SEEK_SET, SEEK_SET, SEEK_CUR, SEEK_CUR, SEEK_END};
    size_t length = any_length();
    off_t offset = any_offset();
    const struct iovec pieces[] = {{bytes + MOST_BYTES / 2, any_length()}, {bytes, length}};
    int whence = ANY(whences);

    switch (below(12)) {
    case 0 ... 2:
        return SHOW(write(fd, bytes, length));
    case 3 ... 5:
        return SHOW(read(fd, bytes, length));
    case 6:
        return SHOW(pwrite(fd, bytes, length, offset));
    case 7:
        return SHOW(pread(fd, bytes, length, offset));
    case 8:
        return SHOW(writev(fd, pieces, 2));
    case 9:
        return SHOW(readv(fd, pieces, 2));
    default:
        return SHOW(lseek(fd, whence == SEEK_SET ? offset : offset % 100 - 70, whence));
    }
}

static void examine(int fd)
{
    struct stat status;
    off_t length = any_offset();

    switch (below(13)) {
    case 0 ... 2:
        return SHOW(fstat(fd, &status) ?: status.st_size);
    case 3 ... 5:
        return SHOW(stat(ANY(names), &status) ?: status.st_size);
    case 6:
        return SHOW(ftruncate(fd, length));
    case 7:
        return SHOW(truncate(ANY(names), length));
    case 8:
        return SHOW(fdatasync(fd));
    case 9:
        return SHOW(fcntl(fd, F_SETLK, &(struct flock){.l_type = F_UNLCK, .l_whence = SEEK_CUR}));
    case 10:
        return SHOW(flock(fd, LOCK_UN));
    case 11:
        return SHOW(mapped_digest(fd));
    default:
        return SHOW(fcntl(fd, F_SETFL, below(2) ? O_APPEND : 0));
    }
}

/* The last slots hold duplicates of the first two. */
static void replace(long slot)
{
    static const int flags[] = {
        O_RDWR,
        O_RDWR,
        O_RDWR,
        O_RDWR | O_TRUNC,
        O_RDONLY,
        O_WRONLY,
        O_WRONLY | O_APPEND,
        O_RDWR | O_APPEND,
    };
    int *fd = &descriptors[slot];

    if (slot >= 2 && *fd >= 0 && below(2))
        return SHOW(dup2(descriptors[slot - 2], *fd));
    SHOW(close(*fd));
    if (slot >= 2)
        return SHOW(*fd = dup(descriptors[slot - 2]));
    close(descriptors[slot + 2]);
    descriptors[slot + 2] = -1;
    const char *name = name_for(slot);
    SHOW(*fd = open(name, ANY(flags) | O_CREAT, 0600));
}

static void use_stream(void)
{
    static const char *const modes[] = {"r+", "r+", "w+", "a+", "a", "r"};
    size_t length = any_length();
    const char *name = below(8) ? names[2] : ANY(names);

    if (!stream)
        return SHOW((stream = fopen(name, ANY(modes))) != NULL);
    switch (below(20)) {
    case 0:
        SHOW(fclose(stream));
        stream = NULL;
        return;
    case 1:
        return SHOW((stream = freopen(name, ANY(modes), stream)) != NULL);
    case 2 ... 4:
        return SHOW(fseek(stream, any_offset(), SEEK_SET));
    case 5:
        return SHOW(fseek(stream, 0, SEEK_END) ?: ftell(stream));
    case 6:
        return SHOW(fflush(stream) ?: pread(fileno(stream), bytes, length, 0));
    case 7 ... 12:
        return SHOW(fseek(stream, 0, SEEK_CUR) ?: (long)fread(bytes, 1, length, stream));
    default:
        return SHOW(fseek(stream, 0, SEEK_CUR) ?: (long)fwrite(bytes, 1, length, stream));
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return EXIT_FAILURE;
    srandom(strtoul(argv[1], NULL, 0));
    for (long step = strtol(argv[2], NULL, 0); step > 0; step--) {
        long slot = below(SLOTS), kind = below(100);

        for (size_t i = 0; i < sizeof bytes; i += 1 + i / 16)
            bytes[i] = (char)random();
        if (kind < 3 || descriptors[slot] < 0)
            replace(slot);
        else if (kind < 8)
            examine(descriptors[slot]);
        else if (kind < 25)
            use_stream();
        else
            transfer(descriptors[slot]);
    }
    return 0; /* with files open */
}
