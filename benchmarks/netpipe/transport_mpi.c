/* Messages by MPI_Send, into a receive that is posted when the message is expected. */
#include <mpi.h>

#include "transport.h"

#define TAG 1

static struct channel channel;
static MPI_Request receipt;

static void open_channel(const struct channel *wanted)
{
    channel = *wanted;
}

static void nothing(void)
{
}

static void send_message(long bytes)
{
    MPI_Send(channel.source, (int)bytes, MPI_BYTE, channel.peer, TAG, MPI_COMM_WORLD);
}

static void post_receive(long bytes)
{
    MPI_Irecv(channel.sink, (int)bytes, MPI_BYTE, channel.peer, TAG, MPI_COMM_WORLD, &receipt);
}

static void await_message(void)
{
    MPI_Wait(&receipt, MPI_STATUS_IGNORE);
}

const struct transport mpi_transport = {
    .name = "mpi",
    .open = open_channel,
    .close = nothing,
    .send = send_message,
    .expect = post_receive,
    .await = await_message,
    .settle = nothing,
};
