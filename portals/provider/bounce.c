/*
 * Short sends. Each is copied into a buffer whose descriptor stays bound, so that it costs one
 * Portals call, pins no page, and is complete at once.
 */
#include <string.h>

#include "provider.h"

#define BLOCK_BYTES 1024

static _Alignas(BLOCK_BYTES) char buffer[BOUNCE_BLOCKS * BLOCK_BYTES];
static bool taken[BOUNCE_BLOCKS];
static unsigned sends_under_way;
static ptl_handle_md_t handle;

void bounce_open(void)
{
    memset(taken, false, sizeof taken);
    sends_under_way = 0;
    ptl_md_t md = descriptor(buffer, sizeof buffer, PTL_MD_THRESH_INF, 0, network.outgoing, NULL);
    require(PtlMDBind(network.ni, md, PTL_RETAIN, &handle), "bind the send buffer");
}

/* Even an empty message takes a block, which stands for its event. */
static size_t blocks_for(size_t length)
{
    return length ? howmany(length, BLOCK_BYTES) : 1;
}

/* The first run of free blocks that is long enough, or NULL. */
static bool *find_run(size_t blocks)
{
    static const bool all_free[SHORT_LIMIT / BLOCK_BYTES];
    if (sends_under_way == 0)
        return taken;
    return memmem(taken, sizeof taken, all_free, blocks);
}

/* False if there is no room yet. */
bool bounce_put(const struct peer *peer, const struct send *send, union header header)
{
    size_t blocks = blocks_for(send->length);
    bool *run = find_run(blocks);
    if (!run)
        return false;
    size_t offset = (size_t)(run - taken) * BLOCK_BYTES;
    if (send->length)
        memcpy(buffer + offset, send->buffer, send->length);

    /* The target ignores the remote offset. It comes back in the event, to name the blocks. */
    int result = PtlPutRegion(handle, offset, send->length, PTL_NO_ACK_REQ, peer->id,
                              PORTAL_MESSAGE, 0, send->bits, offset, header.bits);
    if (result == PTL_NO_SPACE)
        return false;
    require(result, "send a message");
    memset(run, true, blocks);
    sends_under_way++;
    complete(send->completion);
    return true;
}

void bounce_event(const ptl_event_t *event)
{
    memset(&taken[event->offset / BLOCK_BYTES], false, blocks_for(event->rlength));
    sends_under_way--;
}

bool bounce_busy(void)
{
    return sends_under_way > 0;
}
