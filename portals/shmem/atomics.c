/*
 * Atomic operations. Whatever matches for the target, its kernel or its NIC, does one short request
 * at a time. So a PE's operations on its own memory go that way too, and a short put or get is
 * already atomic.
 */
#include "portals/shmem/library.h"

static void check_alignment(struct call call, const void *word, size_t width)
{
    if ((uintptr_t)word & (width - 1))
        sma_fail(call.name, "%p is not aligned to its %zu bytes", word, width);
}

/* A comparison's operands are the new value and then the expected one. */
void sma_atomic(struct call call, ptl_atomic_t atomic, void *dest, const void *operands,
                size_t width, void *old, int pe)
{
    struct place place = sma_locate(call, dest, width, pe, TO_WRITE);

    check_alignment(call, dest, width);
    struct operation *operation = sma_begin(PTL_EVENT_REPLY_END);

    memcpy(operation->block, operands, atomic == PTL_ATOMIC_COMPARE_SWAP ? 2 * width : width);
    operation->delivery = (struct delivery){.dest = old, .count = old != NULL, .size = width};
    int result = PtlAtomic(atomic, sma.blocks_md, operation->block_offset, sma.silent_blocks_md,
                           operation->block_offset, width, sma.ids[pe], SMA_PORTAL, 0,
                           operation->bits | place.region, place.offset);
    ticket_t ticket = sma_launch(call, operation, pe, result);

    if (old)
        sma_await(ticket);
}

void sma_atomic_fetch(struct call call, const void *source, size_t width, void *value, int pe)
{
    check_alignment(call, source, width);
    sma_get(call, value, source, width, pe);
}

void sma_atomic_set(struct call call, void *dest, const void *value, size_t width, int pe)
{
    check_alignment(call, dest, width);
    sma_put(call, dest, value, width, pe);
}
