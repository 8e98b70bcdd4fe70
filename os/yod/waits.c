#include "os/yod/waits.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>

#include "os/yod/support.h"

uint64_t nanoseconds_by(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)time.tv_nsec;
}

milliseconds now(void)
{
    return (milliseconds)(nanoseconds_by(CLOCK_MONOTONIC) / NANOSECONDS_PER_MILLISECOND);
}

static int poll_timeout(milliseconds patience)
{
    return (int)MIN(MAX(patience, 0), INT_MAX);
}

void wait_for_descriptor(struct waits *waits, int fd, short events)
{
    const struct pollfd *last = waits->count ? &waits->descriptors[waits->count - 1] : NULL;
    if (last && last->fd == fd && last->events == events) /* many requests wait for the same */
        return;
    waits->descriptors = resize(waits->descriptors, waits->count + 1, sizeof(struct pollfd));
    waits->descriptors[waits->count++] = (struct pollfd){.fd = fd, .events = events};
}

void wait_until(struct waits *waits, milliseconds deadline)
{
    waits->deadline = MIN(waits->deadline, deadline);
}

void waits_sleep(struct waits *waits)
{
    poll(waits->descriptors, waits->count, poll_timeout(waits->deadline - now()));
    free(waits->descriptors);
    *waits = (struct waits){.deadline = NEVER};
}

bool descriptor_ready(int fd, short events, milliseconds patience)
{
    struct pollfd descriptor = {.fd = fd, .events = events};
    return poll(&descriptor, 1, patience == NEVER ? -1 : poll_timeout(patience)) > 0;
}
