#include "machine/fabric/watch.h"

#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <time.h>

#define BATCH     64
#define NS_PER_MS 1000000

static int poller(void)
{
    static int fd = -1;

    if (fd < 0)
        fd = epoll_create1(EPOLL_CLOEXEC);
    if (fd < 0)
        err(EXIT_FAILURE, "cannot make an event loop");
    return fd;
}

void watch_for(struct watch *watch, uint32_t events)
{
    struct epoll_event event = {.events = events, .data.ptr = watch};

    if (epoll_ctl(poller(), EPOLL_CTL_MOD, watch->fd, &event) != 0 &&
        epoll_ctl(poller(), EPOLL_CTL_ADD, watch->fd, &event) != 0)
        err(EXIT_FAILURE, "cannot watch descriptor %d", watch->fd);
}

bool watch_wait(int64_t timeout_ns)
{
    struct epoll_event events[BATCH];
    int timeout_ms = timeout_ns < 0 ? -1 : (int)((timeout_ns + NS_PER_MS - 1) / NS_PER_MS);
    int count = epoll_wait(poller(), events, BATCH, timeout_ms);

    if (count < 0 && errno != EINTR)
        err(EXIT_FAILURE, "cannot wait for events");
    for (int i = 0; i < count; i++) {
        struct watch *watch = events[i].data.ptr;
        watch->ready(watch->owner);
    }
    return count != 0;
}

int64_t wall_clock(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 * NS_PER_MS + now.tv_nsec;
}
