/* A file with given bytes, for the tests of what reads users' files. */
#ifndef TESTS_UNIT_SAVED_FILE_H
#define TESTS_UNIT_SAVED_FILE_H

#include <sys/mman.h>
#include <unistd.h>

#define SAVED_FD   99
#define SAVED_PATH "/dev/fd/99"

/* Replaces what was saved before, and returns SAVED_PATH. */
static inline char *save_bytes(const char *bytes, size_t length)
{
    int fd = memfd_create("saved", 0);
    assert_int_equal(write(fd, bytes, length), length);
    assert_int_equal(dup2(fd, SAVED_FD), SAVED_FD);
    close(fd);
    return SAVED_PATH;
}

#define SAVE(literal) save_bytes(literal, sizeof(literal) - 1)

#endif
