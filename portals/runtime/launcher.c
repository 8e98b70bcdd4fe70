/*
 * Requests to the launcher, over the PMI-1 stream that MPI may be using too. Neither leaves an
 * answer unread, and this never says `init`, after which the launcher would expect MPI_Finalize.
 */
#include "portals/runtime/runtime.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ANSWER_BYTES 256

/* A program may have closed the descriptor, and its number may now be that of a file. */
static int find_stream(void)
{
    int fd = ptl_read_number(LAUNCHER_VARIABLE);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) != 0)
        return -1;
    return S_ISSOCK(status.st_mode) || S_ISFIFO(status.st_mode) ? fd : -1;
}

static bool send_line(int fd, const char *line)
{
    while (*line) {
        ssize_t sent = write(fd, line, strlen(line));

        if (sent < 0 && errno != EINTR)
            return false;
        line += sent > 0 ? sent : 0;
    }
    return true;
}

static bool receive_line(int fd, char line[ANSWER_BYTES])
{
    size_t length = 0;

    while (length == 0 || line[length - 1] != '\n') {
        ssize_t received = read(fd, line + length, ANSWER_BYTES - 1 - length);

        if (received == 0 || (received < 0 && errno != EINTR))
            return false;
        length += received > 0 ? received : 0;
    }
    line[length] = '\0';
    return true;
}

int ptl_ask_launcher(const char *request, const char *expected)
{
    char answer[ANSWER_BYTES];
    int fd = find_stream();

    if (fd < 0 || !send_line(fd, request) || !receive_line(fd, answer))
        return ENOTCONN;
    return strncmp(answer, expected, strlen(expected)) == 0 && !strstr(answer, "rc=-") ? 0
                                                                                       : ENOTSUP;
}
