/* Each rank puts long messages to the next for ever. It prints a line once some have gone. */
#include <catamount/cnos_mpi_os.h>
#include <portals/portals3.h>
#include <stdio.h>
#include <stdlib.h>

#define PORTAL 20
#define BYTES  (600 * 1024) /* too long for the kernel to copy, even within a node */
#define WINDOW 4

static void check(int result)
{
    if (result != PTL_OK)
        abort();
}

int main(void)
{
    static char bytes[BYTES];
    const ptl_process_id_t anyone = {PTL_NID_ANY, PTL_PID_ANY};
    ptl_md_t md = {.start = bytes,
                   .length = sizeof bytes,
                   .threshold = PTL_MD_THRESH_INF,
                   .options = PTL_MD_OP_PUT | PTL_MD_MANAGE_REMOTE | PTL_MD_EVENT_START_DISABLE,
                   .eq_handle = PTL_EQ_NONE};
    cnos_nidpid_map_t *map;
    ptl_handle_ni_t ni;
    ptl_handle_me_t me;
    ptl_handle_md_t source;
    ptl_event_t event;
    int interfaces, ranks = cnos_get_nidpid_map(&map), next = (cnos_get_rank() + 1) % ranks;

    check(PtlInit(&interfaces));
    check(PtlNIInit(PTL_IFACE_DEFAULT, PTL_PID_ANY, NULL, NULL, &ni));
    check(PtlMEAttach(ni, PORTAL, anyone, 0, 0, PTL_RETAIN, PTL_INS_AFTER, &me));
    check(PtlMDAttach(me, md, PTL_RETAIN, &source));
    check(PtlEQAlloc(ni, 4 * WINDOW, PTL_EQ_HANDLER_NONE, &md.eq_handle));
    check(PtlMDBind(ni, md, PTL_RETAIN, &source));
    for (long sent = 0;; sent++) {
        ptl_process_id_t target = {map[next].nid, map[next].pid};

        check(PtlPut(source, PTL_NOACK_REQ, target, PORTAL, 0, 0, 0, 0));
        if (sent >= WINDOW)
            check(PtlEQWait(md.eq_handle, &event));
        if (sent == WINDOW)
            check(puts("flooding") < 0 || fflush(stdout) != 0);
    }
}
