#include "patterns.h"

#include "common/benchmark.h"

static void receive(const struct transport *transport, long bytes)
{
    transport->expect(bytes);
    transport->await();
}

/* Passes one message to the other rank from `sender`. */
static void pass(const struct transport *transport, int sender, long bytes)
{
    if (world_rank == sender)
        transport->send(bytes);
    else
        receive(transport, bytes);
}

static void pingpong(const struct transport *transport, long bytes, long turns)
{
    for (long turn = 0; turn < turns; turn++) {
        pass(transport, 0, bytes);
        pass(transport, 1, bytes);
    }
    transport->settle();
}

/* An empty answer ends the stream, so that the sender's time covers its delivery. */
static void streaming(const struct transport *transport, long bytes, long turns)
{
    for (long turn = 0; turn < turns; turn++)
        pass(transport, 0, bytes);
    pass(transport, 1, 0);
    transport->settle();
}

static void bidirectional(const struct transport *transport, long bytes, long turns)
{
    for (long turn = 0; turn < turns; turn++) {
        transport->expect(bytes);
        transport->send(bytes);
        transport->await();
    }
    transport->settle();
}

const struct pattern patterns[PATTERNS] = {
    {.name = "pingpong", .run = pingpong, .legs = 2, .directions = 1},
    {.name = "streaming", .run = streaming, .legs = 1, .directions = 1, .one_way = true},
    {.name = "bidirectional", .run = bidirectional, .legs = 1, .directions = 2},
};
