/* Reductions. Every PE gets the same bits, and dest may be the source. */
#include "portals/shmem/library.h"

#define CHUNK_BYTES (64 * 1024)

struct short_vector {
    _Alignas(max_align_t) char bytes[NOTE_BYTES];
};

/* Recursive doubling. The PEs beyond the last power of two each work through one before it. */
static void reduce_in_notes(const struct active_set *set, struct reduction reduction, size_t bytes)
{
    struct short_vector own, other;
    int doubling = 1;

    while (2 * doubling <= set->size)
        doubling *= 2;
    int twin = set->own ^ doubling;

    memcpy(&own, reduction.source, bytes);
    if (twin < set->own) {
        sma_send_note(set, twin, &own, bytes);
        sma_receive_note(set, twin, reduction.dest, bytes);
        return;
    }
    if (twin < set->size) {
        sma_receive_note(set, twin, &other, bytes);
        reduction.combine(&own, &other, reduction.count);
    }
    for (int bit = 1; bit < doubling; bit *= 2) {
        sma_send_note(set, set->own ^ bit, &own, bytes);
        if (set->own & bit) /* so that both have the operands in the same order */
            other = own;
        sma_receive_note(set, set->own ^ bit, set->own & bit ? &own : &other, bytes);
        reduction.combine(&own, &other, reduction.count);
    }
    if (twin < set->size)
        sma_send_note(set, twin, &own, bytes);
    memcpy(reduction.dest, &own, bytes);
}

static bool is_leaf(const struct active_set *set, int number)
{
    return number % 2 || number == set->size - 1;
}

/* The next chunk is on its way while one is combined. */
static void absorb(const struct active_set *set, struct reduction reduction, size_t bytes,
                   int child)
{
    static _Alignas(max_align_t) char chunks[2][CHUNK_BYTES];
    const char *theirs = is_leaf(set, child) ? reduction.source : reduction.dest;
    int pe = sma_member(set, child);

    sma_await_signal(set, child);
    ticket_t ticket = sma_start_get(set->call, chunks[0], theirs, MIN(bytes, CHUNK_BYTES), pe);

    for (size_t done = 0, turn = 0; done < bytes; turn ^= 1) {
        size_t next = MIN(done + CHUNK_BYTES, bytes);

        sma_await(ticket);
        ticket = sma_start_get(set->call, chunks[turn ^ 1], theirs + next,
                               MIN(bytes - next, CHUNK_BYTES), pe);
        reduction.combine((char *)reduction.dest + done, chunks[turn],
                          (next - done) / reduction.size);
        done = next;
    }
}

/* Up a binomial tree, in which a parent fetches each child's result, and down it again. */
static void reduce_in_tree(const struct active_set *set, struct reduction reduction, size_t bytes)
{
    int reach = 1;

    if (!is_leaf(set, set->own) || set->size == 1)
        memmove(reduction.dest, reduction.source, bytes);
    for (; reach < set->size && !(set->own & reach); reach *= 2)
        if (set->own + reach < set->size)
            absorb(set, reduction, bytes, set->own + reach);
    if (set->own)
        sma_signal(set, set->own - reach);
    sma_spread(set, reduction.dest, reduction.dest, bytes, 0);
}

void sma_reduce(struct call call, struct reduction reduction, int start, int log_stride, int size)
{
    struct active_set set = sma_enter_set(call, start, log_stride, size);
    size_t bytes = sma_bytes(call, reduction.count, reduction.size);

    if (bytes > NOTE_BYTES) {
        sma_locate(call, reduction.source, bytes, sma.pe, TO_READ);
        sma_locate(call, reduction.dest, bytes, sma.pe, TO_WRITE);
        reduce_in_tree(&set, reduction, bytes);
    } else if (bytes) {
        reduce_in_notes(&set, reduction, bytes);
    }
    sma_leave_set();
}
