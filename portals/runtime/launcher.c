/*
 * Requests to the launcher, over the PMI-1 stream that MPI may be using too. Neither leaves an
 * answer unread, and this never says `init`, after which the launcher would expect MPI_Finalize.
 */
#include "portals/runtime/runtime.h"
#include "portals/user/library.h"

#include <errno.h>
#include <poll.h>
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

/* A service process is its own NIC, so it must serve its peers until `fd` can be read. */
static void run_own_nic(int fd)
{
    struct pollfd watched[] = {{.fd = fd, .events = POLLIN}, {.events = POLLIN}};

    while (!watched[0].revents && ptl_enter(PTL_FAIL) == PTL_OK) {
        const struct ptl_bridge *bridge = ptl_library.settings.bridge;
        int timeout_ms;

        if (!bridge->progress) {
            ptl_leave(PTL_OK);
            return;
        }
        bridge->progress();
        watched[1].fd = bridge->watch(ptl_activity(), &timeout_ms);
        ptl_leave(PTL_OK);
        poll(watched, sizeof watched / sizeof *watched, timeout_ms);
    }
}

static bool receive_line(int fd, char line[ANSWER_BYTES])
{
    size_t length = 0;

    while (length == 0 || line[length - 1] != '\n') {
        run_own_nic(fd);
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
