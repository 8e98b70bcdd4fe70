/* Ranks write one file together, and end without closing it: linux_files interleave|count FILE. */
#include <assert.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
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

int main(int words, char **word)
{
    const char *rank = getenv("PMI_RANK"), *size = getenv("PMI_SIZE");

    assert(words == 3 && rank && size);
    if (strcmp(word[1], "count") == 0)
        count(word[2]);
    else
        interleave(word[2], atoi(rank), atoi(size));
    return 0;
}
