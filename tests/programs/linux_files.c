/* Ranks share a file, and end without closing it: linux_files interleave|count|watch|grow FILE. */
#include <assert.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define RECORDS    50
#define INCREMENTS 10

/* Byte n of the file is the letter of rank n modulo the job's size, so all share every page. */
static void interleave(const char *path, int rank, int size)
{
    int fd = open(path, O_WRONLY | O_CREAT, 0644);
    char letter = (char)('a' + rank);

    for (int i = 0; i < RECORDS; i++) {
        ssize_t written = pwrite(fd, &letter, 1, i * size + rank);

        assert(written == 1);
    }
}

static void lock(int fd, short type)
{
    struct flock first_byte = {.l_type = type, .l_len = 1};
    int result = fcntl(fd, F_SETLKW, &first_byte);

    assert(result == 0);
}

/* Adds to the file's first byte under a lock, and leaves the last unlocking to its exit. */
static void count(const char *path)
{
    int fd = open(path, O_RDWR | O_CREAT, 0644);

    for (int i = 0; i < INCREMENTS; i++) {
        char counter = 0;
        ssize_t moved;

        lock(fd, F_UNLCK);
        lock(fd, F_WRLCK);
        moved = pread(fd, &counter, 1, 0);
        assert(moved >= 0);
        counter++;
        moved = pwrite(fd, &counter, 1, 0);
        assert(moved == 1);
    }
}

static void put(int fd, const char *text, off_t offset)
{
    ssize_t written = pwrite(fd, text, strlen(text), offset);

    assert(written == (ssize_t)strlen(text));
}

static const char *text_of(int fd)
{
    static char text[16];
    ssize_t length = pread(fd, text, sizeof text - 1, 0);

    assert(length >= 0);
    text[length] = '\0';
    return text;
}

/* Rank 0 keeps the file open to read while it changes it itself, and then while rank 1 does. */
static void watch(const char *path, int rank)
{
    int writer = open(path, (rank ? O_RDWR : O_WRONLY) | O_CREAT, 0644);
    int reader = rank ? writer : open(path, O_RDONLY);

    if (rank == 0) {
        put(writer, "one", 0);
        puts(text_of(reader));
        put(writer, " two", 3);
        puts(text_of(reader));
        lock(writer, F_WRLCK);
        put(writer, "ONE", 0);
        puts(text_of(reader));
        lock(writer, F_UNLCK);
    }
    for (const char *awaited = rank ? "ONE two" : "ONE TWO";; usleep(1000)) {
        lock(reader, rank ? F_WRLCK : F_RDLCK);
        if (strcmp(text_of(reader), awaited) == 0)
            break;
        lock(reader, F_UNLCK);
    }
    if (rank == 1)
        put(writer, "TWO", 4);
}

/* Unlike a read, a mapping goes by the size that the last look-up of the name gave. */
static void grow(const char *path)
{
    ssize_t written = write(creat(path, 0644), "grown", sizeof "grown");
    const char *text = mmap(NULL, written, PROT_READ, MAP_PRIVATE, open(path, O_RDONLY), 0);
    int result = access(path, R_OK);

    assert(text != MAP_FAILED && result == 0);
    puts(text);
}

int main(int words, char **word)
{
    const char *rank = getenv("PMI_RANK"), *size = getenv("PMI_SIZE");

    assert(words == 3 && rank && size);
    if (strcmp(word[1], "count") == 0)
        count(word[2]);
    else if (strcmp(word[1], "watch") == 0)
        watch(word[2], atoi(rank));
    else if (strcmp(word[1], "grow") == 0)
        grow(word[2]);
    else
        interleave(word[2], atoi(rank), atoi(size));
    return 0;
}
