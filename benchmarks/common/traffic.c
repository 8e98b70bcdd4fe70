#include "traffic.h"

#include <stdlib.h>
#include <string.h>

#include "benchmark.h"
#include "timer.h"

#define TAG             1
#define MARGIN_FRACTION 10 /* no message is sent in the first tenth of the time, or in the last */

/* Never 0, which is what an empty place in the inbox holds. */
static long content(long message, int listener)
{
    return message * world_size + listener + 1;
}

/* The senders take turns. */
static int sender_of(const struct traffic *traffic, long message)
{
    return traffic->ranks[traffic->listeners + message % (world_size - traffic->listeners)];
}

static bool on_first_node(void)
{
    char own[MPI_MAX_PROCESSOR_NAME] = "";
    char first[MPI_MAX_PROCESSOR_NAME];
    int length = 0;
    MPI_Get_processor_name(own, &length);
    memcpy(first, own, sizeof first);
    MPI_Bcast(first, sizeof first, MPI_CHAR, 0, MPI_COMM_WORLD);
    return strcmp(own, first) == 0;
}

static void deal_parts(struct traffic *traffic)
{
    int listens = on_first_node();
    int *listening = benchmark_allocate(world_size * sizeof *listening);
    MPI_Allgather(&listens, 1, MPI_INT, listening, 1, MPI_INT, MPI_COMM_WORLD);

    traffic->sends = !listens;
    traffic->ranks = benchmark_allocate(world_size * sizeof *traffic->ranks);
    for (int rank = 0, senders = 0; rank < world_size; rank++)
        traffic->ranks[listening[rank] ? traffic->listeners++ : world_size - ++senders] = rank;
    free(listening);
}

struct traffic traffic_prepare(long messages)
{
    struct traffic traffic = {.messages = messages};
    if (messages == 0)
        return traffic;

    deal_parts(&traffic);
    if (traffic.listeners == world_size)
        benchmark_refuse("--messages needs a rank on a second node, to send them");
    traffic.inbox = benchmark_allocate(messages * sizeof *traffic.inbox);
    traffic.receives = benchmark_allocate(messages * sizeof *traffic.receives);
    for (long message = 0; !traffic.sends && message < messages; message++)
        MPI_Irecv(&traffic.inbox[message], 1, MPI_LONG, sender_of(&traffic, message), TAG,
                  MPI_COMM_WORLD, &traffic.receives[message]);
    return traffic;
}

void traffic_send(const struct traffic *traffic, uint64_t duration_ns)
{
    const uint64_t margin_ns = duration_ns / MARGIN_FRACTION;
    const uint64_t pace_ns = (duration_ns - 2 * margin_ns) / traffic->messages / traffic->listeners;
    uint64_t due_ns = timer_ns() + margin_ns;

    for (long message = 0; message < traffic->messages; message++)
        for (int index = 0; index < traffic->listeners; index++, due_ns += pace_ns) {
            if (sender_of(traffic, message) != world_rank)
                continue;
            long value = content(message, traffic->ranks[index]);
            timer_sleep_until(due_ns);
            MPI_Send(&value, 1, MPI_LONG, traffic->ranks[index], TAG, MPI_COMM_WORLD);
        }
}

/* MPI promises nothing of a buffer whose receive is pending, so this count is only evidence. */
long traffic_arrived(const struct traffic *traffic)
{
    const volatile long *inbox = traffic->inbox;
    long arrived = 0;
    for (long message = 0; message < traffic->messages; message++)
        arrived += inbox[message] == content(message, world_rank);
    return arrived;
}

void traffic_finish(struct traffic *traffic)
{
    for (long message = 0; !traffic->sends && message < traffic->messages; message++) {
        MPI_Wait(&traffic->receives[message], MPI_STATUS_IGNORE);
        if (traffic->inbox[message] != content(message, world_rank))
            benchmark_fail("message %ld is wrong", message);
    }
    free(traffic->ranks);
    free(traffic->inbox);
    free(traffic->receives);
}
