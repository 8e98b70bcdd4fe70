#include "machine/linux/support.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define SETTING_BYTES 65536

long must(long result, const char *action, ...)
{
    va_list arguments;

    if (result >= 0)
        return result;
    va_start(arguments, action);
    verr(EXIT_FAILURE, action, arguments);
}

void must_portals(int result, const char *action)
{
    if (result != PTL_OK)
        errx(EXIT_FAILURE, "%s: %s", action, PtlErrorStr(result));
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);

    if (!memory)
        errx(EXIT_FAILURE, "out of memory");
    return memory;
}

const char *read_setting(const char *path)
{
    static char text[SETTING_BYTES];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    size_t length = 0;

    if (fd < 0)
        return "";
    for (ssize_t got; (got = read(fd, text + length, sizeof text - 1 - length)) > 0;)
        length += got;
    close(fd);
    if (length > 0 && text[length - 1] == '\n')
        length--;
    text[length] = '\0';
    return text;
}

void write_setting(const char *path, const char *value)
{
    int fd = (int)must(open(path, O_WRONLY | O_CLOEXEC), "open %s", path);

    must(write(fd, value, strlen(value)), "write %s", path);
    close(fd);
}

struct decimal decimal(uint64_t number)
{
    struct decimal result;

    snprintf(result.text, sizeof result.text, "%" PRIu64, number);
    return result;
}

void load_module(const char *path, const char *settings)
{
    int fd = (int)must(open(path, O_RDONLY), "open %s", path);

    must(syscall(SYS_finit_module, fd, settings, 0), "load %s", path);
    close(fd);
}

void bind_to_cores(unsigned first, unsigned count)
{
    cpu_set_t cores;

    CPU_ZERO(&cores);
    for (unsigned core = first; core < first + count; core++)
        CPU_SET(core, &cores);
    must(sched_setaffinity(0, sizeof cores, &cores), "bind to core %u", first);
}

uint64_t monotonic_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

ptl_handle_ni_t open_portals(void)
{
    ptl_handle_ni_t ni;
    int interfaces;

    must_portals(PtlInit(&interfaces), "start Portals");
    must_portals(PtlNIInit(PTL_IFACE_DEFAULT, PTL_PID_ANY, NULL, NULL, &ni), "open the NIC");
    return ni;
}

bool take_event(ptl_handle_eq_t eq, ptl_event_t *event)
{
    int result = PtlEQGet(eq, event);

    if (result != PTL_EQ_EMPTY)
        must_portals(result, "take an event");
    return result == PTL_OK;
}

void await_events(ptl_handle_ni_t ni, struct pollfd *watches, size_t count)
{
    int timeout_ms;

    watches[0].events = POLLIN;
    must_portals(PtlPollFd(ni, &watches[0].fd, &timeout_ms), "watch the NIC");
    must(TEMP_FAILURE_RETRY(poll(watches, count, timeout_ms)), "poll");
}
