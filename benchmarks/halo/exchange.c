#include "exchange.h"

#include <string.h>

#include "common/benchmark.h"
#include "common/stamp.h"

#define EDGES_IN_A_BUFFER 3 /* one for the first leg, and two for the second */
#define BUFFERS           (BUFFER_SETS * AXES * 2)
#define LAST_AXIS         (AXES - 1)
#define HOP               0x01010101U /* which changes every byte of a word */

static const int headings[TRADE_MAX_LEGS] = {-1, 1};

static int stride(const struct exchange *exchange, int axis)
{
    return axis == LAST_AXIS ? 1 : exchange->extents[LAST_AXIS];
}

static int coordinate(const struct exchange *exchange, int rank, int axis)
{
    return rank / stride(exchange, axis) % exchange->extents[axis];
}

static int moved(const struct exchange *exchange, int rank, int axis, long steps)
{
    const int extent = exchange->extents[axis];
    const int from = coordinate(exchange, rank, axis);
    const int to = (int)((from + steps % extent + extent) % extent);
    return rank + (to - from) * stride(exchange, axis);
}

size_t exchange_bytes(long most_words)
{
    return BUFFERS * EDGES_IN_A_BUFFER * most_words * sizeof(halo_word);
}

static struct trade trade_along(const struct exchange *exchange, int axis, char *out, char *in,
                                int edge_bytes)
{
    struct trade trade = {.count = TRADE_MAX_LEGS,
                          .second = coordinate(exchange, world_rank, axis) % 2};
    for (int leg = 0; leg < TRADE_MAX_LEGS; leg++)
        trade.legs[leg] = (struct leg){
            .out = out + leg * edge_bytes,
            .in = in + leg * edge_bytes,
            .bytes = (leg + 1) * edge_bytes,
            .to = moved(exchange, world_rank, axis, headings[leg]),
            .from = moved(exchange, world_rank, axis, -headings[leg]),
        };
    return trade;
}

void exchange_open(struct exchange *exchange, const struct protocol *protocol, long words)
{
    const size_t buffer_bytes = exchange_bytes(exchange->most_words) / BUFFERS;
    char *next = exchange->memory;
    exchange->protocol = protocol;
    for (int set = 0; set < BUFFER_SETS; set++)
        for (int axis = 0; axis < AXES; axis++, next += 2 * buffer_bytes) {
            struct trade *trade = &exchange->trades[set][axis];
            *trade = trade_along(exchange, axis, next, next + buffer_bytes,
                                 (int)(words * sizeof(halo_word)));
            if (protocol->open)
                protocol->open(trade);
        }
}

void exchange_close(struct exchange *exchange)
{
    for (int set = 0; exchange->protocol->close && set < BUFFER_SETS; set++)
        for (int axis = 0; axis < AXES; axis++)
            exchange->protocol->close(&exchange->trades[set][axis]);
}

static const struct trade *latest(const struct exchange *exchange)
{
    return &exchange->trades[(exchange->done + BUFFER_SETS - 1) % BUFFER_SETS][LAST_AXIS];
}

/* Both ends of a leg count its hops, so that stale data cannot pass for fresh. */
static void count_hops(void *edge, int bytes, long hops)
{
    halo_word *words = edge;
    words[0] += (halo_word)hops * HOP;
    words[bytes / sizeof(halo_word) - 1] += (halo_word)hops * HOP;
}

void exchange_once(void *context)
{
    struct exchange *exchange = context;
    const struct trade *previous = latest(exchange);
    for (int axis = 0; axis < AXES; axis++) {
        struct trade *trade = &exchange->trades[exchange->done % BUFFER_SETS][axis];
        for (int index = 0; index < TRADE_MAX_LEGS; index++) {
            const struct leg *leg = &trade->legs[index];
            count_hops(memcpy(leg->out, previous->legs[index].in, leg->bytes), leg->bytes, 1);
        }
        exchange->protocol->run(trade);
        previous = trade;
    }
    exchange->done++;
}

void exchange_seed(struct exchange *exchange)
{
    const struct leg *seeds = latest(exchange)->legs;
    exchange->seeded_at = exchange->done;
    exchange->round += TRADE_MAX_LEGS;
    for (int index = 0; index < TRADE_MAX_LEGS; index++)
        stamp_fill(seeds[index].in, seeds[index].bytes,
                   stamp_key(world_rank, exchange->round + index));
    /* Edges come home to these buffers, where the seeds would stand in for any that were lost. */
    exchange_once(exchange);
    for (int index = 0; index < TRADE_MAX_LEGS; index++)
        memset(seeds[index].in, 0, seeds[index].bytes);
    MPI_Barrier(MPI_COMM_WORLD);
}

bool exchange_is_right(struct exchange *exchange)
{
    const long steps = exchange->done - exchange->seeded_at;
    for (int index = 0; index < TRADE_MAX_LEGS; index++) {
        const struct leg *leg = &latest(exchange)->legs[index];
        int origin = world_rank;
        for (int axis = 0; axis < AXES; axis++)
            origin = moved(exchange, origin, axis, -headings[index] * steps);
        count_hops(leg->in, leg->bytes, -AXES * steps);
        if (!stamp_holds(leg->in, leg->bytes, stamp_key(origin, exchange->round + index)))
            return false;
    }
    return true;
}
