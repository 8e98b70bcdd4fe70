#include "protocols.h"

#include <stddef.h>

/* A leg's tag is its index, since both legs may have the same partner. */
#define READY_TAG TRADE_MAX_LEGS

typedef int blocking_send(const void *, int, MPI_Datatype, int, int, MPI_Comm);

/* The parts of a trade */

static void send_leg(const struct trade *trade, int index, blocking_send *send)
{
    const struct leg *leg = &trade->legs[index];
    send(leg->out, leg->bytes, MPI_BYTE, leg->to, index, MPI_COMM_WORLD);
}

static void receive_leg(const struct trade *trade, int index)
{
    const struct leg *leg = &trade->legs[index];
    MPI_Recv(leg->in, leg->bytes, MPI_BYTE, leg->from, index, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void receive_all(struct trade *trade)
{
    for (int index = 0; index < trade->count; index++)
        receive_leg(trade, index);
}

static void post_receives(struct trade *trade, __typeof__(MPI_Irecv) *post)
{
    for (int index = 0; index < trade->count; index++) {
        const struct leg *leg = &trade->legs[index];
        post(leg->in, leg->bytes, MPI_BYTE, leg->from, index, MPI_COMM_WORLD,
             &trade->receives[index]);
    }
}

static void post_sends(struct trade *trade, __typeof__(MPI_Isend) *post)
{
    for (int index = 0; index < trade->count; index++) {
        const struct leg *leg = &trade->legs[index];
        post(leg->out, leg->bytes, MPI_BYTE, leg->to, index, MPI_COMM_WORLD, &trade->sends[index]);
    }
}

static void await(int count, MPI_Request *requests)
{
    MPI_Status statuses[TRADE_MAX_LEGS];
    MPI_Waitall(count, requests, statuses);
}

static void await_receives(struct trade *trade)
{
    await(trade->count, trade->receives);
}

static void start_sends(struct trade *trade)
{
    post_sends(trade, MPI_Isend);
}

static void restart_sends(struct trade *trade)
{
    MPI_Startall(trade->count, trade->sends);
}

/* Starts the sends, and completes them and the receives. */
static void overlap(struct trade *trade, void (*start)(struct trade *),
                    void (*receive)(struct trade *))
{
    if (trade->answers)
        receive(trade);
    start(trade);
    if (!trade->answers)
        receive(trade);
    await(trade->count, trade->sends);
}

/* The same with blocking sends, once the receives are posted. */
static void send_to_posted(struct trade *trade, blocking_send *send)
{
    if (trade->answers)
        await_receives(trade);
    for (int index = 0; index < trade->count; index++)
        send_leg(trade, index, send);
    if (!trade->answers)
        await_receives(trade);
}

/* The protocols */

static void send_recv(struct trade *trade)
{
    const bool receives_first = trade->second || trade->answers;
    for (int index = 0; index < trade->count; index++) {
        if (receives_first)
            receive_leg(trade, index);
        send_leg(trade, index, MPI_Send);
        if (!receives_first)
            receive_leg(trade, index);
    }
}

static void sendrecv(struct trade *trade)
{
    if (trade->answers) {
        send_recv(trade);
        return;
    }
    for (int index = 0; index < trade->count; index++) {
        const struct leg *leg = &trade->legs[index];
        MPI_Sendrecv(leg->out, leg->bytes, MPI_BYTE, leg->to, index, leg->in, leg->bytes, MPI_BYTE,
                     leg->from, index, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void isend_recv(struct trade *trade)
{
    overlap(trade, start_sends, receive_all);
}

static void irecv_send(struct trade *trade)
{
    post_receives(trade, MPI_Irecv);
    send_to_posted(trade, MPI_Send);
}

static void isend_irecv(struct trade *trade)
{
    post_receives(trade, MPI_Irecv);
    overlap(trade, start_sends, await_receives);
}

/* A ready send is legal only once its receive is posted, which an empty message announces. */
static void irecv_rsend(struct trade *trade)
{
    post_receives(trade, MPI_Irecv);
    for (int index = 0; index < trade->count; index++)
        MPI_Sendrecv(NULL, 0, MPI_BYTE, trade->legs[index].from, READY_TAG, NULL, 0, MPI_BYTE,
                     trade->legs[index].to, READY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    send_to_posted(trade, MPI_Rsend);
}

static void irecv_ssend(struct trade *trade)
{
    post_receives(trade, MPI_Irecv);
    send_to_posted(trade, MPI_Ssend);
}

static void make_requests(struct trade *trade)
{
    post_receives(trade, MPI_Recv_init);
    post_sends(trade, MPI_Send_init);
}

static void persistent(struct trade *trade)
{
    MPI_Startall(trade->count, trade->receives);
    overlap(trade, restart_sends, await_receives);
}

static void free_requests(struct trade *trade)
{
    for (int index = 0; index < trade->count; index++) {
        MPI_Request_free(&trade->receives[index]);
        MPI_Request_free(&trade->sends[index]);
    }
}

const struct protocol protocols[] = {
    {"sendrecv", .run = sendrecv},
    {"send-recv", .run = send_recv},
    {"isend-recv", .run = isend_recv},
    {"irecv-send", .run = irecv_send},
    {"isend-irecv", .run = isend_irecv},
    {"irecv-rsend", .run = irecv_rsend},
    {"irecv-ssend", .run = irecv_ssend},
    {"persistent", persistent, make_requests, free_requests},
    {0},
};
