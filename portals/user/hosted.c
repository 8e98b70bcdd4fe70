/* The library's surroundings in an ordinary program, and its choice of bridge there. */
#include "portals/user/device.h"
#include "portals/user/library.h"
#include "portals/user/qk_calls.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static const struct ptl_bridge *choose_bridge(void)
{
    if (qk_call(QK_PORTALS_OPEN, QK_ROLES, 0, 0, 0) != -ENOSYS)
        return &ptl_qk_bridge;
    if (access(PTL_DEVICE_PATH, F_OK) == 0)
        return &ptl_device_bridge;
    return getenv(PTL_FABRIC_VARIABLE) ? &ptl_service_bridge : NULL;
}

static enum ptl_rest choose_rest(void)
{
    static const char *const names[] = {
        [PTL_REST_HALT] = "1", [PTL_REST_HINT] = "exact", [PTL_REST_HINT_SHARED] = "exact-shared"};
    const char *name = getenv("CNW_REST");

    for (enum ptl_rest rest = PTL_REST_HALT; name && rest <= PTL_REST_HINT_SHARED; rest++)
        if (strcmp(name, names[rest]) == 0)
            return rest;
    return PTL_REST_NEVER;
}

struct ptl_settings ptl_host_settings(void)
{
    return (struct ptl_settings){
        .bridge = choose_bridge(),
        .capacity = PTL_MAX_CAPACITY,
        .rest = choose_rest(),
    };
}

/*
 * A short put has ended as soon as it is posted, so a program may rightly exit with some still in
 * its mailbox. A service process's NIC is its own, and its bridge sees to that.
 */
static __attribute__((destructor(PTL_LAST_DESTRUCTOR))) void flush_at_exit(void)
{
    if (!ptl_try_lock())
        return;
    const struct ptl_bridge *bridge = ptl_library.settings.bridge;

    if (ptl_library.open && (bridge == &ptl_qk_bridge || bridge == &ptl_device_bridge))
        ptl_sync();
    ptl_leave(PTL_OK);
}

void *ptl_host_allocate(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    return memory == MAP_FAILED ? NULL : memory;
}

void ptl_host_free(void *memory, size_t bytes)
{
    munmap(memory, bytes);
}

uint64_t ptl_host_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

void ptl_host_yield(void)
{
    sched_yield();
}
