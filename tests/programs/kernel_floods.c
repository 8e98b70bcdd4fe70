/* Floods every portal of its node's system processes with puts and gets that nobody expects. */
#include "kernel_show.h"
#include "portals/include/p3/system.h"

#include <portals3.h>
#include <stdlib.h>

#define PORTALS 8
#define BURST   300 /* more than any of their queues holds */

static void check(int result)
{
    if (result != PTL_OK)
        abort();
}

int main(void)
{
    static const ptl_pid_t pids[] = {NIC_KERNEL_PID, NIC_SYSTEM_PID, NIC_RANK_PID(0) + 1};
    static char junk[256], taken[256];
    ptl_md_t md = {.length = sizeof junk, .threshold = PTL_MD_THRESH_INF, .eq_handle = PTL_EQ_NONE};
    ptl_handle_md_t source, sink;
    ptl_process_id_t target;
    ptl_handle_ni_t ni;
    int interfaces;

    check(PtlInit(&interfaces));
    check(PtlNIInit(PTL_IFACE_DEFAULT, PTL_PID_ANY, NULL, NULL, &ni));
    check(PtlGetId(ni, &target));
    md.start = memset(junk, 0xff, sizeof junk);
    check(PtlMDBind(ni, md, PTL_RETAIN, &source));
    md.start = taken;
    check(PtlMDBind(ni, md, PTL_RETAIN, &sink));
    for (size_t i = 0; i < sizeof pids / sizeof *pids; i++) {
        target.pid = pids[i];
        for (int portal = 0; portal < PORTALS; portal++) {
            check(PtlGet(sink, target, portal, 0, 0, 0));
            for (int sent = 0; sent < BURST; sent++)
                check(PtlPutRegion(source, 0, sent % sizeof junk, PTL_NO_ACK_REQ, target, portal, 0,
                                   0, 0, 0));
        }
    }
    FACT(tmpfile() != NULL);
    FACT(all_are(taken, sizeof taken, 0));
    return 0;
}
