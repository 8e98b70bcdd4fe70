/*
 * Puts and gets. The caller's bytes go through an operation's block, or move directly: by their
 * region's descriptor if they are symmetric themselves, and otherwise by one made for the purpose.
 */
#include "portals/shmem/library.h"

#define LONGEST_PIECE (1UL << 30)

/* A strided get fetches the gaps too, unless its elements lie further apart than this. */
#define LONGEST_FETCHED_STEP 256

struct local_bytes {
    ptl_handle_md_t md;
    ptl_size_t offset;
};

static struct local_bytes describe(struct call call, const void *buffer, size_t bytes)
{
    const struct region *region = sma_find_region(buffer, bytes);

    if (region)
        return (struct local_bytes){region->md, (const char *)buffer - region->start};
    struct local_bytes local = {0};
    ptl_md_t md = sma_descriptor(buffer, bytes, sma.events);

    md.threshold = 1;
    int result = PtlMDBind(sma.ni, md, PTL_UNLINK, &local.md);

    if (result == PTL_MD_ILLEGAL)
        sma_fail(call.name, "the %zu local bytes at %p are not all in memory", bytes, buffer);
    sma_require(call.name, result, "describe the local buffer");
    return local;
}

static struct local_bytes block_of(const struct operation *operation)
{
    return (struct local_bytes){sma.blocks_md, operation->block_offset};
}

static ticket_t send(struct call call, struct operation *operation, struct local_bytes from,
                     struct place to, size_t bytes)
{
    sma_note_put(call, to.pe);
    return sma_launch(call, operation, to.pe,
                      PtlPutRegion(from.md, from.offset, bytes, PTL_NO_ACK_REQ, sma.ids[to.pe],
                                   SMA_PORTAL, 0, operation->bits | to.region, to.offset, 0));
}

static ticket_t fetch(struct call call, struct operation *operation, struct local_bytes to,
                      struct place from, size_t bytes)
{
    int result = PtlGetRegion(to.md, to.offset, bytes, sma.ids[from.pe], SMA_PORTAL, 0,
                              operation->bits | from.region, from.offset);

    if (result == PTL_MD_ILLEGAL)
        sma_fail(call.name, "the local buffer cannot be written");
    return sma_launch(call, operation, from.pe, result);
}

static ticket_t move_directly(struct call call, const char *buffer, struct place place,
                              size_t bytes, enum access access)
{
    ticket_t ticket = 0;

    for (size_t piece; bytes; bytes -= piece, buffer += piece, place.offset += piece) {
        piece = MIN(bytes, LONGEST_PIECE);
        struct local_bytes local = describe(call, buffer, piece);

        if (access == TO_WRITE)
            ticket |= send(call, sma_begin(PTL_EVENT_SEND_END), local, place, piece);
        else
            ticket |= fetch(call, sma_begin(PTL_EVENT_REPLY_END), local, place, piece);
    }
    return ticket;
}

ticket_t sma_start_put(struct call call, void *dest, const void *source, size_t bytes, int pe,
                       enum urgency urgency)
{
    if (bytes == 0)
        return 0;
    struct place place = sma_locate(call, dest, bytes, pe, TO_WRITE);

    if (bytes > BLOCK_BYTES || (urgency == NON_BLOCKING && sma_find_region(source, bytes)))
        return move_directly(call, source, place, bytes, TO_WRITE);
    struct operation *operation = sma_begin(PTL_EVENT_SEND_END);

    memcpy(operation->block, source, bytes);
    send(call, operation, block_of(operation), place, bytes);
    return 0;
}

static ticket_t get_by_block(struct call call, struct delivery delivery, struct place place)
{
    struct operation *operation = sma_begin(PTL_EVENT_REPLY_END);

    operation->delivery = delivery;
    return fetch(call, operation, block_of(operation), place,
                 (delivery.count - 1) * delivery.block_step + delivery.size);
}

ticket_t sma_start_get(struct call call, void *dest, const void *source, size_t bytes, int pe)
{
    if (bytes == 0)
        return 0;
    struct place place = sma_locate(call, source, bytes, pe, TO_READ);

    if (bytes > BLOCK_BYTES || sma_find_region(dest, bytes))
        return move_directly(call, dest, place, bytes, TO_READ);
    return get_by_block(call, (struct delivery){.dest = dest, .count = 1, .size = bytes}, place);
}

void sma_put(struct call call, void *dest, const void *source, size_t bytes, int pe)
{
    sma_await(sma_start_put(call, dest, source, bytes, pe, BLOCKING));
}

void sma_get(struct call call, void *dest, const void *source, size_t bytes, int pe)
{
    sma_await(sma_start_get(call, dest, source, bytes, pe));
}

/* The bytes from one element to the next, which may be none, or lead backwards. */
static ptrdiff_t step_of(struct call call, ptrdiff_t stride, struct strides strides)
{
    ptrdiff_t step, span;

    if (__builtin_mul_overflow(stride, strides.size, &step) ||
        __builtin_mul_overflow(step, strides.count, &span))
        sma_fail(call.name, "%td elements with a stride of %td do not fit in memory",
                 (ptrdiff_t)strides.count, stride);
    return step;
}

/* Portals cannot scatter at a target, so elements that lie apart there are a message each. */
void sma_strided_put(struct call call, void *dest, const void *source, struct strides strides,
                     int pe)
{
    ptrdiff_t count = sma_bytes(call, strides.count, 1), size = strides.size;
    ptrdiff_t dest_step = step_of(call, strides.dest, strides);
    ptrdiff_t source_step = step_of(call, strides.source, strides);
    ptrdiff_t most = dest_step == size ? BLOCK_BYTES / size : 1;

    for (ptrdiff_t first = 0, batch; first < count; first += batch) {
        batch = MIN(most, count - first);
        struct place place =
            sma_locate(call, (char *)dest + first * dest_step, batch * size, pe, TO_WRITE);
        struct operation *operation = sma_begin(PTL_EVENT_SEND_END);

        for (ptrdiff_t i = 0; i < batch; i++)
            memcpy(operation->block + i * size, (const char *)source + (first + i) * source_step,
                   size);
        send(call, operation, block_of(operation), place, batch * size);
    }
}

void sma_strided_get(struct call call, void *dest, const void *source, struct strides strides,
                     int pe)
{
    ptrdiff_t count = sma_bytes(call, strides.count, 1), size = strides.size;
    ptrdiff_t dest_step = step_of(call, strides.dest, strides);
    ptrdiff_t source_step = step_of(call, strides.source, strides);
    bool is_dense = source_step > 0 && source_step <= LONGEST_FETCHED_STEP;
    ptrdiff_t most = is_dense ? BLOCK_BYTES / source_step : 1;
    ticket_t ticket = 0;

    for (ptrdiff_t first = 0, batch; first < count; first += batch) {
        batch = MIN(most, count - first);
        struct delivery delivery = {(char *)dest + first * dest_step, batch, size, dest_step,
                                    source_step};
        struct place place = sma_locate(call, (const char *)source + first * source_step,
                                        (batch - 1) * source_step + size, pe, TO_READ);

        ticket |= get_by_block(call, delivery, place);
    }
    sma_await(ticket);
}
