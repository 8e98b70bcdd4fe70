/* The node's /tmp, in this process. All the ranks are one client, since the kernel parts them. */
#include "machine/linux/files/operations.h"
#include "machine/linux/support.h"
#include "os/scratch/route.h"

#include <sys/mman.h>
#include <time.h>

void scratch_serve(uint32_t nid, uint64_t bytes, uid_t uid, gid_t gid)
{
    if (!bytes)
        return;
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    must(memory == MAP_FAILED ? -1 : 0, "set memory aside for /tmp");
    scratch_start(memory, bytes, uid, gid);
    route_start(nid, NULL);
}

int64_t ask_scratch(const struct shipment *request)
{
    struct shipment copy = *request;
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return scratch_perform(0, now.tv_sec * NS_PER_SECOND + now.tv_nsec, &copy);
}
