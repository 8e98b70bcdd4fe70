#include "os/yod/network.h"

#include <p3/system.h>
#include <stdlib.h>

#include "os/yod/support.h"

static void check(int result, const char *call)
{
    if (result != PTL_OK)
        give_up("%s failed: %s", call, PtlErrorStr((unsigned)result));
}

void network_open(struct network *network, const char *fabric, size_t event_count)
{
    int interfaces;
    setenv("CNW_FABRIC", fabric, 1);
    check(PtlInit(&interfaces), "PtlInit");
    ptl_ni_limits_t limits;
    int result = PtlNIInit(PTL_IFACE_SYSTEM, PTL_PID_ANY, NULL, &limits, &network->interface);
    if (result != PTL_OK)
        give_up("cannot join the fabric at %s: %s", fabric, PtlErrorStr((unsigned)result));
    check(PtlEQAlloc(network->interface, event_count, PTL_EQ_HANDLER_NONE, &network->events),
          "PtlEQAlloc");
    ptl_process_id_t self;
    check(PtlGetId(network->interface, &self), "PtlGetId");
    network->nid = self.nid;
}

void network_close(struct network *network)
{
    PtlNIFini(network->interface);
    PtlFini();
}

static ptl_md_t describe(const struct network *network, void *start, size_t length,
                         unsigned options, struct listener *listener)
{
    return (ptl_md_t){
        .start = start,
        .length = length,
        .threshold = PTL_MD_THRESH_INF,
        .options = options | PTL_MD_EVENT_START_DISABLE,
        .user_ptr = listener,
        .eq_handle = listener ? network->events : PTL_EQ_NONE,
    };
}

void network_expose(struct network *network, ptl_pt_index_t portal, ptl_match_bits_t bits,
                    void *start, size_t length, unsigned options, struct listener *listener)
{
    const ptl_process_id_t anyone = {PTL_NID_ANY, PTL_PID_ANY};
    ptl_handle_me_t entry;
    check(
        PtlMEAttach(network->interface, portal, anyone, bits, 0, PTL_RETAIN, PTL_INS_AFTER, &entry),
        "PtlMEAttach");
    ptl_handle_md_t handle;
    check(PtlMDAttach(entry, describe(network, start, length, options, listener), PTL_RETAIN,
                      &handle),
          "PtlMDAttach");
}

ptl_handle_md_t network_bind(struct network *network, void *start, size_t length,
                             struct listener *listener)
{
    ptl_handle_md_t handle;
    int result = PtlMDBind(network->interface, describe(network, start, length, 0, listener),
                           PTL_RETAIN, &handle);
    if (result == PTL_NO_SPACE)
        return PTL_INVALID_HANDLE;
    check(result, "PtlMDBind");
    return handle;
}

bool network_deliver(struct network *network, int most)
{
    for (int i = 0; i < most; i++) {
        ptl_event_t event;
        int result = PtlEQGet(network->events, &event);
        if (result != PTL_OK)
            return result == PTL_EQ_EMPTY;
        if (event.type != PTL_EVENT_UNLINK) {
            const struct listener *listener = event.md.user_ptr;
            listener->hear(listener->context, &event);
        }
    }
    return true;
}

void network_wait(struct network *network, struct waits *waits)
{
    int fd;
    int timeout;
    PtlHoldClock(waits->deadline <= now()); /* yod has more to do at this instant */
    check(PtlPollFd(network->interface, &fd, &timeout), "PtlPollFd");
    wait_for_descriptor(waits, fd, POLLIN);
    if (timeout >= 0)
        wait_until(waits, now() + timeout);
}
