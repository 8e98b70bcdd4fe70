/* Point-to-point messages round a ring: every size, and every way of matching them. */
#include <string.h>

#include "mpi_check.h"

#define LONG_BYTES 70000

/* Either side of each limit: inline, inject, a credit, a page, eager and short. */
static const int lengths[] = {0,    1,    31,   32,   33,   63,    64,    65,    1023,   1024,
                              1025, 4097, 8191, 8192, 8193, 16383, 16384, 16385, 262147, 3145729};
static const int one_of_each[] = {8, 3000, 12000, LONG_BYTES};

static void expected_sizes(void)
{
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        char *out = filled(lengths[i], rank + i);
        char *in = zeroed(lengths[i] + 1);
        MPI_Request request;
        MPI_Irecv(in + 1, lengths[i], MPI_BYTE, left, i, WORLD, &request);
        MPI_Barrier(WORLD);
        MPI_Send(out, lengths[i], MPI_BYTE, right, i, WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(in[0] == 0 && holds(in + 1, lengths[i], left + i) && in[1 + lengths[i]] == 0);
        free(in);
        free(out);
    }
}

static void unexpected_sizes(void)
{
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        char *out = filled(lengths[i], rank + i);
        MPI_Request request;
        MPI_Status status;
        MPI_Isend(out, lengths[i], MPI_BYTE, right, i, WORLD, &request);
        MPI_Probe(left, MPI_ANY_TAG, WORLD, &status);
        CHECK(status.MPI_TAG == i && length_of(&status) == lengths[i]);
        expect(left, i, lengths[i], left + i);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        free(out);
    }
}

/* Receives of all four kinds of wildcard race with the messages, which must fill them in order. */
static void wildcards_keep_order(void)
{
    enum {
        MESSAGES = 64,
        TAG = 5
    };
    char *out[MESSAGES];
    char *in[MESSAGES];
    MPI_Request sends[MESSAGES];
    MPI_Request receives[MESSAGES];
    for (int i = 0; i < MESSAGES; i++) {
        int length = one_of_each[i / 3 % COUNT_OF(one_of_each)];
        out[i] = filled(length, i);
        in[i] = zeroed(LONG_BYTES);
        MPI_Isend(out[i], length, MPI_BYTE, right, TAG, WORLD, &sends[i]);
        MPI_Irecv(in[i], LONG_BYTES, MPI_BYTE, i & 1 ? MPI_ANY_SOURCE : left,
                  i & 2 ? MPI_ANY_TAG : TAG, WORLD, &receives[i]);
    }
    for (int i = 0; i < MESSAGES; i++) {
        MPI_Status status;
        MPI_Wait(&receives[i], &status);
        CHECK(status.MPI_SOURCE == left && status.MPI_TAG == TAG);
        CHECK(length_of(&status) == one_of_each[i / 3 % COUNT_OF(one_of_each)]);
        CHECK(holds(in[i], length_of(&status), i));
        MPI_Wait(&sends[i], MPI_STATUS_IGNORE);
        free(in[i]);
        free(out[i]);
    }
}

static void claimed_messages_are_hidden(void)
{
    for (int i = 0; i < COUNT_OF(one_of_each); i++) {
        int length = one_of_each[i];
        char *first = filled(length, 1);
        char *second = filled(length, 2);
        char *in = zeroed(length);
        MPI_Request requests[2];
        MPI_Isend(first, length, MPI_BYTE, right, i, WORLD, &requests[0]);
        MPI_Isend(second, length, MPI_BYTE, right, i, WORLD, &requests[1]);

        MPI_Message message;
        MPI_Status status;
        MPI_Mprobe(MPI_ANY_SOURCE, i, WORLD, &message, &status);
        CHECK(status.MPI_SOURCE == left && length_of(&status) == length);
        expect(left, i, length, 2);
        int found;
        MPI_Iprobe(left, i, WORLD, &found, MPI_STATUS_IGNORE);
        CHECK(!found);
        MPI_Mrecv(in, length, MPI_BYTE, &message, MPI_STATUS_IGNORE);
        CHECK(holds(in, length, 1));
        wait_for_each(2, requests);
        free(in);
        free(second);
        free(first);
    }
}

/* In the first round nothing has been sent. In the others the cancel races with the message. */
static void cancel_loses_nothing(void)
{
    for (int round = 0; round < 20; round++) {
        int value = -1;
        int cancelled;
        MPI_Request request;
        MPI_Status status;
        MPI_Irecv(&value, 1, MPI_INT, left, round, WORLD, &request);
        if (round > 0)
            MPI_Send(&round, 1, MPI_INT, right, round, WORLD);
        MPI_Cancel(&request);
        MPI_Wait(&request, &status);
        MPI_Test_cancelled(&status, &cancelled);
        CHECK(cancelled ? value == -1 : round > 0);
        if (cancelled && round > 0)
            MPI_Recv(&value, 1, MPI_INT, left, round, WORLD, MPI_STATUS_IGNORE);
        CHECK(round == 0 || value == round);
    }
}

static void truncate_one(int length, bool posted_first)
{
    int room = length - 3;
    char *out = filled(length, 0);
    char *in = zeroed(length);
    MPI_Request send;
    MPI_Request receive;
    if (posted_first)
        MPI_Irecv(in, room, MPI_BYTE, left, 0, WORLD, &receive);
    MPI_Barrier(WORLD);
    MPI_Isend(out, length, MPI_BYTE, right, 0, WORLD, &send);
    if (!posted_first) {
        MPI_Probe(left, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Irecv(in, room, MPI_BYTE, left, 0, WORLD, &receive);
    }
    int class;
    MPI_Error_class(MPI_Wait(&receive, MPI_STATUS_IGNORE), &class);
    CHECK(class == MPI_ERR_TRUNCATE && in[room] == 0);
    CHECK(MPI_Wait(&send, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    free(in);
    free(out);
}

static void truncation_is_reported(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int i = 0; i < COUNT_OF(one_of_each); i++) {
        truncate_one(one_of_each[i], true);
        truncate_one(one_of_each[i], false);
    }
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
}

static void synchronous_sends_wait(void)
{
    for (int i = 0; i < COUNT_OF(one_of_each); i++) {
        char *out = filled(one_of_each[i], rank);
        MPI_Request request;
        int done;
        MPI_Issend(out, one_of_each[i], MPI_BYTE, right, 0, WORLD, &request);
        MPI_Barrier(WORLD);
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        CHECK(!done);
        MPI_Barrier(WORLD);
        expect(left, 0, one_of_each[i], left);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        free(out);
    }
}

static void derived_datatypes(void)
{
    for (int i = 0; i < COUNT_OF(one_of_each); i++) {
        int count = one_of_each[i];
        MPI_Datatype every_second;
        MPI_Datatype every_third;
        MPI_Type_vector(count, 1, 2, MPI_BYTE, &every_second);
        MPI_Type_vector(count, 1, 3, MPI_BYTE, &every_third);
        MPI_Type_commit(&every_second);
        MPI_Type_commit(&every_third);
        char *out = filled(2 * count, rank);
        char *in = zeroed(3 * (size_t)count);
        MPI_Sendrecv(out, 1, every_second, right, 0, in, 1, every_third, left, 0, WORLD,
                     MPI_STATUS_IGNORE);
        for (int at = 0; at < 3 * count; at++)
            CHECK(in[at] == (at % 3 ? 0 : pattern(left, at / 3 * 2)));
        free(in);
        free(out);
        MPI_Type_free(&every_third);
        MPI_Type_free(&every_second);
    }
}

static void read_only_data(void)
{
    static const char constant[LONG_BYTES] = "no process may write here";
    for (int i = 0; i < COUNT_OF(one_of_each); i++) {
        char *in = filled(one_of_each[i], 0);
        MPI_Sendrecv(constant, one_of_each[i], MPI_BYTE, right, 0, in, one_of_each[i], MPI_BYTE,
                     left, 0, WORLD, MPI_STATUS_IGNORE);
        CHECK(memcmp(in, constant, one_of_each[i]) == 0);
        free(in);
    }
}

/* Against the standard, but common: the count runs far past the buffer and the message does not. */
static void overstated_receive(void)
{
    int value = -1;
    MPI_Request request;
    MPI_Irecv(&value, 1 << 28, MPI_INT, left, 0, WORLD, &request);
    MPI_Barrier(WORLD);
    MPI_Send(&rank, 1, MPI_INT, right, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(value == left);
}

int main(void)
{
    start();
    RUN(expected_sizes);
    RUN(unexpected_sizes);
    RUN(wildcards_keep_order);
    RUN(claimed_messages_are_hidden);
    RUN(cancel_loses_nothing);
    RUN(truncation_is_reported);
    RUN(synchronous_sends_wait);
    RUN(derived_datatypes);
    RUN(read_only_data);
    RUN(overstated_receive);
    return MPI_Finalize();
}
