/* The collective routines that only move data: it is put, and a signal follows it. */
#include "portals/shmem/library.h"

#include <limits.h>

/* Sends the root's source down a binomial tree, to every other PE's dest. */
void sma_spread(const struct active_set *set, void *dest, const void *source, size_t bytes,
                int root)
{
    int position = (set->own + set->size - root) % set->size, reach = 1;
    ticket_t ticket = 0;

    while (reach < set->size && !(position & reach))
        reach *= 2;
    if (position) {
        sma_await_signal(set, (position - reach + root) % set->size);
        source = dest;
    }
    while (reach /= 2) {
        int child = (position + reach + root) % set->size;

        if (position + reach >= set->size)
            continue;
        ticket |= sma_start_put(set->call, dest, source, bytes, sma_member(set, child), BLOCKING);
        sma_signal(set, child);
    }
    sma_await(ticket);
}

static void broadcast(struct active_set set, void *dest, const void *source, size_t count,
                      size_t size, int root)
{
    if (root < 0 || root >= set.size)
        sma_fail(set.call.name, "PE_root is %d, but counts within the set, from 0 to %d", root,
                 set.size - 1);
    sma_spread(&set, dest, source, sma_bytes(set.call, count, size), root);
    sma_leave_set();
}

/*
 * Gives each PE, at `dest`, the elements that lie `step` bytes further on in the source than those
 * of the PE before it. Each PE begins with the one after itself, so that they do not crowd one.
 */
static void exchange(struct active_set set, void *dest, const char *source, ptrdiff_t step,
                     struct strides strides)
{
    size_t bytes = sma_bytes(set.call, strides.count, strides.size);
    ticket_t ticket = 0;

    for (int distance = 1; distance <= set.size; distance++) {
        int to = (set.own + distance) % set.size, pe = sma_member(&set, to);
        const char *share = source + to * step;

        if (strides.dest != 1 || strides.source != 1)
            sma_strided_put(set.call, dest, share, strides, pe);
        else if (to != set.own || dest != share)
            ticket |= sma_start_put(set.call, dest, share, bytes, pe, BLOCKING);
        sma_signal(&set, to);
    }
    for (int from = 0; from < set.size; from++)
        sma_await_signal(&set, from);
    sma_await(ticket);
    sma_leave_set();
}

/* The sum of the counts of the PEs before this one. Notes that wrap around only synchronise. */
static size_t count_before(const struct active_set *set, size_t count)
{
    size_t sum = count, other;

    for (int distance = 1; distance < set->size; distance *= 2) {
        sma_send_note(set, (set->own + distance) % set->size, &sum, sizeof sum);
        sma_receive_note(set, (set->own + set->size - distance) % set->size, &other, sizeof other);
        sum += set->own >= distance ? other : 0;
    }
    return sum - count;
}

static void collect(struct active_set set, char *dest, const void *source, size_t count,
                    size_t size)
{
    exchange(set, dest + count_before(&set, count) * size, source, 0,
             (struct strides){1, 1, count, size});
}

static void collect_equal(struct active_set set, char *dest, const void *source, size_t count,
                          size_t size)
{
    exchange(set, dest + set.own * count * size, source, 0, (struct strides){1, 1, count, size});
}

static void all_to_all(struct active_set set, char *dest, const void *source,
                       struct strides strides)
{
    size_t bytes = strides.count * strides.size;

    exchange(set, dest + (ptrdiff_t)(set.own * bytes * strides.dest), source,
             bytes * strides.source, strides);
}

#define THE_SET sma_enter_set(CALL, PE_start, logPE_stride, PE_size)

#define DEFINE_COLLECTIVES(bits)                                                                   \
    void shmem_broadcast##bits(void *dest, const void *source, size_t nelems, int PE_root,         \
                               SHMEM_ACTIVE_SET, long *pSync)                                      \
    {                                                                                              \
        broadcast(THE_SET, dest, source, nelems, (bits) / CHAR_BIT, PE_root);                      \
    }                                                                                              \
    void shmem_collect##bits(void *dest, const void *source, size_t nelems, SHMEM_ACTIVE_SET,      \
                             long *pSync)                                                          \
    {                                                                                              \
        collect(THE_SET, dest, source, nelems, (bits) / CHAR_BIT);                                 \
    }                                                                                              \
    void shmem_fcollect##bits(void *dest, const void *source, size_t nelems, SHMEM_ACTIVE_SET,     \
                              long *pSync)                                                         \
    {                                                                                              \
        collect_equal(THE_SET, dest, source, nelems, (bits) / CHAR_BIT);                           \
    }                                                                                              \
    void shmem_alltoall##bits(void *dest, const void *source, size_t nelems, SHMEM_ACTIVE_SET,     \
                              long *pSync)                                                         \
    {                                                                                              \
        all_to_all(THE_SET, dest, source, (struct strides){1, 1, nelems, (bits) / CHAR_BIT});      \
    }                                                                                              \
    void shmem_alltoalls##bits(void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst,       \
                               size_t nelems, SHMEM_ACTIVE_SET, long *pSync)                       \
    {                                                                                              \
        all_to_all(THE_SET, dest, source, (struct strides){dst, sst, nelems, (bits) / CHAR_BIT});  \
    }

SHMEM_COLLECTIVE_SIZES(DEFINE_COLLECTIVES)

__typeof__(shmem_broadcast) shmem_broadcast ALIAS_OF(shmem_broadcast64);
__typeof__(shmem_collect) shmem_collect ALIAS_OF(shmem_collect64);
__typeof__(shmem_fcollect) shmem_fcollect ALIAS_OF(shmem_fcollect64);
