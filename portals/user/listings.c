/* Sandia's listings of match lists and queues, for someone who is debugging. */
#include "portals/user/library.h"

#include <p3api/debug.h>
#include <stdio.h>

static int inspect(ptl_pt_index_t portal, ptl_handle_me_t me)
{
    return ptl_submit(&(struct ptl_command){
        .operation = PTL_OP_INSPECT, .wants_result = true, .post = {.me = me, .portal = portal}});
}

static void print_inspected(void)
{
    const struct ptl_entry *me = &ptl_library.shared->entry;
    const ptl_md_t *md = &ptl_library.shared->md;

    printf("entry 0x%x: portal %u, nid %d, pid %d, bits 0x%lx, ignore 0x%lx, %s\n", me->handle,
           me->portal, (int)me->source.nid, (int)me->source.pid, me->bits, me->ignore,
           me->unlink ? "unlink" : "retain");
    if (me->md)
        printf("  descriptor 0x%x: start %p, length %lu, threshold %d, options 0x%x, queue 0x%x\n",
               me->md, md->start, md->length, md->threshold, md->options, md->eq_handle);
}

int PtlMEDump(ptl_handle_me_t me)
{
    int result = ptl_enter_with(me, PTL_KIND_ME);

    if (result != PTL_OK)
        return result;
    result = inspect(0, me);
    if (result == PTL_OK)
        print_inspected();
    return ptl_leave(result);
}

/* The list ends early at an entry that a message unlinks meanwhile. */
int PtlTblDump(ptl_handle_ni_t ni, int portal)
{
    int result = ptl_enter_ni(ni);

    if (result != PTL_OK)
        return result;
    if (portal < 0 || portal >= PTL_PORTALS)
        return ptl_leave(PTL_PT_INDEX_INVALID);
    for (ptl_handle_me_t me = PTL_HANDLE_NONE; inspect(portal, me) == PTL_OK;
         me = ptl_library.shared->entry.next)
        print_inspected();
    return ptl_leave(PTL_OK);
}

int PtlNIEqDump(ptl_handle_ni_t ni)
{
    int result = ptl_enter_ni(ni);

    if (result != PTL_OK)
        return result;
    for (int slot = 0; slot < PTL_QUEUES; slot++) {
        const struct ptl_reader *reader = &ptl_library.readers[slot];

        if (reader->events)
            printf("queue 0x%x: room for %u events, %u read\n", reader->handle, reader->count,
                   reader->consumed);
    }
    return ptl_leave(PTL_OK);
}
