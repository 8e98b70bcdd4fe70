#include "patterns.h"

#include <stdint.h>
#include <string.h>

#define TAG         0
#define BYTE_VALUES 251 /* a prime, and below CLEARED */
#define CLEARED     0xff
#define GOLDEN      2654435761U /* Knuth's multiplicative hash */

/* Messages that would overfill this share their places in it, as all do in OSU's test. */
#define WINDOW_BYTES (64 * 1024)

/* Data */

static unsigned char datum(const struct group *group, int sender, size_t position)
{
    uint32_t scrambled = (uint32_t)(position + group->bytes) * GOLDEN;
    return ((uint64_t)scrambled + sender) % BYTE_VALUES;
}

static int floats(const struct group *group)
{
    return group->bytes / (int)sizeof(float);
}

static unsigned char *received_block(const struct group *group, int block)
{
    return group->receive + (size_t)block * group->bytes;
}

static int window_places(size_t bytes)
{
    if (bytes <= WINDOW_BYTES / STREAM_WINDOW)
        return STREAM_WINDOW;
    return bytes < WINDOW_BYTES ? (int)(WINDOW_BYTES / bytes) : 1;
}

static size_t blocks_count(enum blocks blocks, int ranks, size_t bytes)
{
    if (blocks == BLOCKS_WINDOW)
        return window_places(bytes);
    if (blocks == BLOCKS_EACH_RANK)
        return ranks;
    return blocks == BLOCKS_TWO ? 2 : 1;
}

size_t blocks_bytes(enum blocks blocks, int ranks, size_t largest)
{
    size_t bytes = blocks_count(blocks, ranks, largest) * largest;
    return blocks == BLOCKS_WINDOW && bytes < WINDOW_BYTES ? WINDOW_BYTES : bytes;
}

void pattern_fill(const struct pattern *pattern, const struct group *group)
{
    if (pattern->payload == PAYLOAD_FLOATS) {
        for (int index = 0; index < floats(group); index++)
            ((float *)group->send)[index] = datum(group, group->rank, index);
        return;
    }
    size_t bytes = blocks_count(pattern->sent, group->size, group->bytes) * group->bytes;
    for (size_t position = 0; position < bytes; position++)
        group->send[position] = datum(group, group->rank, position);
}

void pattern_clear(const struct pattern *pattern, const struct group *group)
{
    size_t blocks = blocks_count(pattern->received, group->size, group->bytes);
    memset(group->receive, CLEARED, blocks * group->bytes);
}

/* Whether a block of the receive buffer equals a block of `sender`'s send buffer. */
static bool holds(const struct group *group, int block, int sender, int senders_block)
{
    const unsigned char *data = received_block(group, block);
    size_t offset = (size_t)senders_block * group->bytes;
    for (int index = 0; index < group->bytes; index++)
        if (data[index] != datum(group, sender, offset + index))
            return false;
    return true;
}

/* Neighbours and roots */

static int left(const struct group *group)
{
    return (group->rank + group->size - 1) % group->size;
}

static int right(const struct group *group)
{
    return (group->rank + 1) % group->size;
}

static int root(const struct group *group, long turn)
{
    return (int)(turn % group->size);
}

/* The patterns */

static void receive_from(const struct group *group, int sender, int block)
{
    MPI_Recv(received_block(group, block), group->bytes, MPI_BYTE, sender, TAG, group->comm,
             MPI_STATUS_IGNORE);
}

static void ping_pong(const struct group *group, long turn)
{
    (void)turn;
    if (group->rank == 1)
        receive_from(group, 0, 0);
    MPI_Send(group->send, group->bytes, MPI_BYTE, right(group), TAG, group->comm);
    if (group->rank == 0)
        receive_from(group, 1, 0);
}

static void ping_ping(const struct group *group, long turn)
{
    (void)turn;
    MPI_Request request;
    MPI_Isend(group->send, group->bytes, MPI_BYTE, right(group), TAG, group->comm, &request);
    receive_from(group, left(group), 0);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void send_receive(const struct group *group, long turn)
{
    (void)turn;
    MPI_Sendrecv(group->send, group->bytes, MPI_BYTE, right(group), TAG, group->receive,
                 group->bytes, MPI_BYTE, left(group), TAG, group->comm, MPI_STATUS_IGNORE);
}

static void exchange(const struct group *group, long turn)
{
    (void)turn;
    MPI_Request rightward;
    MPI_Request leftward;
    MPI_Isend(group->send, group->bytes, MPI_BYTE, right(group), TAG, group->comm, &rightward);
    MPI_Isend(group->send + group->bytes, group->bytes, MPI_BYTE, left(group), TAG, group->comm,
              &leftward);
    receive_from(group, left(group), 0);
    receive_from(group, right(group), 1);
    MPI_Wait(&rightward, MPI_STATUS_IGNORE);
    MPI_Wait(&leftward, MPI_STATUS_IGNORE);
}

static void barrier(const struct group *group, long turn)
{
    (void)turn;
    MPI_Barrier(group->comm);
}

static void broadcast(const struct group *group, long turn)
{
    void *buffer = group->rank == root(group, turn) ? group->send : group->receive;
    MPI_Bcast(buffer, group->bytes, MPI_BYTE, root(group, turn), group->comm);
}

static void reduce(const struct group *group, long turn)
{
    MPI_Reduce(group->send, group->receive, floats(group), MPI_FLOAT, MPI_SUM, root(group, turn),
               group->comm);
}

static void all_reduce(const struct group *group, long turn)
{
    (void)turn;
    MPI_Allreduce(group->send, group->receive, floats(group), MPI_FLOAT, MPI_SUM, group->comm);
}

static void all_gather(const struct group *group, long turn)
{
    (void)turn;
    MPI_Allgather(group->send, group->bytes, MPI_BYTE, group->receive, group->bytes, MPI_BYTE,
                  group->comm);
}

static void all_to_all(const struct group *group, long turn)
{
    (void)turn;
    MPI_Alltoall(group->send, group->bytes, MPI_BYTE, group->receive, group->bytes, MPI_BYTE,
                 group->comm);
}

/* Rank 0 sends a window of messages without waiting, and rank 1 answers once it has them all. */
static void stream(const struct group *group, long turn)
{
    (void)turn;
    MPI_Request requests[STREAM_WINDOW];
    MPI_Status statuses[STREAM_WINDOW];
    const int places = window_places(group->bytes);
    for (int message = 0; message < STREAM_WINDOW; message++) {
        size_t offset = (size_t)(message % places) * group->bytes;
        if (group->rank == 0)
            MPI_Isend(group->send + offset, group->bytes, MPI_BYTE, 1, TAG, group->comm,
                      &requests[message]);
        else
            MPI_Irecv(group->receive + offset, group->bytes, MPI_BYTE, 0, TAG, group->comm,
                      &requests[message]);
    }
    MPI_Waitall(STREAM_WINDOW, requests, statuses);
    if (group->rank == 0)
        MPI_Recv(NULL, 0, MPI_BYTE, 1, TAG, group->comm, MPI_STATUS_IGNORE);
    else
        MPI_Send(NULL, 0, MPI_BYTE, 0, TAG, group->comm);
}

/* What each must leave */

static bool from_left(const struct group *group, long turn)
{
    (void)turn;
    return holds(group, 0, left(group), 0);
}

static bool from_both_sides(const struct group *group, long turn)
{
    return from_left(group, turn) && holds(group, 1, right(group), 1);
}

static bool from_root(const struct group *group, long turn)
{
    return group->rank == root(group, turn) || holds(group, 0, root(group, turn), 0);
}

/* The terms are small whole numbers, so their sum is exact in any order up to 67,000 ranks. */
static bool summed(const struct group *group, long turn)
{
    (void)turn;
    for (int index = 0; index < floats(group); index++) {
        long sum = 0;
        for (int sender = 0; sender < group->size; sender++)
            sum += datum(group, sender, index);
        if (((const float *)group->receive)[index] != (float)sum)
            return false;
    }
    return true;
}

static bool summed_at_root(const struct group *group, long turn)
{
    return group->rank != root(group, turn) || summed(group, turn);
}

static bool from_every_rank(const struct group *group, int senders_block)
{
    for (int sender = 0; sender < group->size; sender++)
        if (!holds(group, sender, sender, senders_block))
            return false;
    return true;
}

static bool gathered(const struct group *group, long turn)
{
    (void)turn;
    return from_every_rank(group, 0);
}

static bool transposed(const struct group *group, long turn)
{
    (void)turn;
    return from_every_rank(group, group->rank);
}

static bool streamed(const struct group *group, long turn)
{
    (void)turn;
    for (int place = 0; group->rank == 1 && place < window_places(group->bytes); place++)
        if (!holds(group, place, 0, place))
            return false;
    return true;
}

const struct pattern patterns[] = {
    {"pingpong", ping_pong, from_left, PAYLOAD_BYTES, .pair = true, .round_trip = true,
     .messages = 1},
    {"pingping", ping_ping, from_left, PAYLOAD_BYTES, .pair = true, .messages = 1},
    {"sendrecv", send_receive, from_left, PAYLOAD_BYTES, .messages = 2},
    {"exchange", exchange, from_both_sides, PAYLOAD_BYTES, .sent = BLOCKS_TWO,
     .received = BLOCKS_TWO, .messages = 4},
    {"barrier", barrier, .payload = PAYLOAD_NONE},
    {"bcast", broadcast, from_root, .payload = PAYLOAD_BYTES},
    {"reduce", reduce, summed_at_root, .payload = PAYLOAD_FLOATS},
    {"allreduce", all_reduce, summed, .payload = PAYLOAD_FLOATS},
    {"allgather", all_gather, gathered, PAYLOAD_BYTES, .received = BLOCKS_EACH_RANK},
    {"alltoall", all_to_all, transposed, PAYLOAD_BYTES, .sent = BLOCKS_EACH_RANK,
     .received = BLOCKS_EACH_RANK},
    {"streaming", stream, streamed, PAYLOAD_BYTES, .sent = BLOCKS_WINDOW, .received = BLOCKS_WINDOW,
     .pair = true, .stream = true, .messages = 1},
    {0},
};
