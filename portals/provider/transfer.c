/* Gets and acknowledged puts. They need no credits, because they log nothing new at the target. */
#include "provider.h"

static STAILQ_HEAD(, transfer) waiting = STAILQ_HEAD_INITIALIZER(waiting);
static unsigned under_way;

static void finish(struct operation *operation)
{
    struct transfer *transfer = container_of(operation, struct transfer, operation);
    under_way--;
    transfer->done(transfer);
}

static int issue(const struct transfer *transfer, ptl_handle_md_t handle)
{
    if (transfer->direction == TRANSFER_GET)
        return PtlGet(handle, transfer->peer->id, transfer->portal, 0, transfer->bits,
                      transfer->offset);
    return PtlPut(handle, PTL_ACK_REQ, transfer->peer->id, transfer->portal, 0, transfer->bits,
                  transfer->offset, 0);
}

static bool try_transfer(struct transfer *transfer)
{
    int uses = transfer->direction == TRANSFER_GET ? 1 : 2; /* the reply; or the send and the ack */
    ptl_md_t md = descriptor(transfer->local.iov_base, transfer->local.iov_len, uses, 0,
                             network.outgoing, &transfer->operation);
    ptl_handle_md_t handle;
    int result = PtlMDBind(network.ni, md, PTL_UNLINK, &handle);
    if (result == PTL_OK) {
        result = issue(transfer, handle);
        if (result == PTL_NO_SPACE)
            require(PtlMDUnlink(handle), "withdraw a transfer");
    }
    if (result != PTL_OK && result != PTL_NO_SPACE)
        fatal("cannot transfer the %zu bytes at %p: %s", transfer->local.iov_len,
              transfer->local.iov_base, PtlErrorStr(result));
    return result == PTL_OK;
}

void transfer_progress(void)
{
    while (!STAILQ_EMPTY(&waiting) && under_way < TRANSFER_LIMIT &&
           try_transfer(STAILQ_FIRST(&waiting))) {
        STAILQ_REMOVE_HEAD(&waiting, link);
        under_way++;
    }
}

/* The caller keeps the transfer until its `done` is called, which is when the data is in place. */
void transfer_start(struct transfer *transfer)
{
    transfer->operation.finish = finish;
    STAILQ_INSERT_TAIL(&waiting, transfer, link);
    transfer_progress();
}

bool transfer_waits(void)
{
    return !STAILQ_EMPTY(&waiting);
}

bool transfer_busy(void)
{
    return under_way > 0 || transfer_waits();
}
