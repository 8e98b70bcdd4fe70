/* More messages and receives at once than the provider has credits, slots or match entries for. */
#include <fcntl.h>
#include <unistd.h>

#include "mpi_check.h"

#define BEYOND_CREDITS   1000
#define BEYOND_POSTED    1300
#define BEYOND_EXPOSED   300
#define LONG_BYTES       16400
#define NAP_MICROSECONDS 200000

static int mixed_length(int index)
{
    static const int lengths[] = {0, 8, 64, 65, 8192, 24, 1000, 3000};
    return lengths[index % COUNT_OF(lengths)];
}

/* Rank 0 is outside MPI while the others use up their credits, and then takes the last first. */
static void many_senders(void)
{
    enum {
        DATA,
        DONE
    };
    if (rank == 0) {
        usleep(NAP_MICROSECONDS);
        for (int sender = 1; sender < ranks; sender++)
            expect(MPI_ANY_SOURCE, DONE, 0, 0);
        for (int i = 0; i < BEYOND_CREDITS; i++) {
            for (int sender = 1; sender < ranks; sender++)
                expect(sender, DATA, mixed_length(i), sender + i);
        }
        return;
    }
    static char *out[BEYOND_CREDITS];
    static MPI_Request requests[BEYOND_CREDITS];
    for (int i = 0; i < BEYOND_CREDITS; i++) {
        out[i] = filled(mixed_length(i), rank + i);
        MPI_Isend(out[i], mixed_length(i), MPI_BYTE, 0, DATA, WORLD, &requests[i]);
    }
    MPI_Send(NULL, 0, MPI_BYTE, 0, DONE, WORLD);
    wait_for_each(BEYOND_CREDITS, requests);
    for (int i = 0; i < BEYOND_CREDITS; i++)
        free(out[i]);
}

static void send_numbers(int count)
{
    for (int i = 0; i < count; i++)
        MPI_Send(&i, 1, MPI_INT, right, 0, WORLD);
}

static void receive_numbers(int count)
{
    for (int i = 0; i < count; i++) {
        int value;
        MPI_Recv(&value, 1, MPI_INT, left, 0, WORLD, MPI_STATUS_IGNORE);
        CHECK(value == i);
    }
}

static void all_send_before_any_receives(void)
{
    send_numbers(BEYOND_CREDITS);
    receive_numbers(BEYOND_CREDITS);
}

static void many_posted_receives(void)
{
    static int values[BEYOND_POSTED];
    static MPI_Request requests[BEYOND_POSTED];
    for (int i = 0; i < BEYOND_POSTED; i++)
        MPI_Irecv(&values[i], 1, MPI_INT, left, 0, WORLD, &requests[i]);
    MPI_Barrier(WORLD);
    send_numbers(BEYOND_POSTED);
    wait_for_each(BEYOND_POSTED, requests);
    for (int i = 0; i < BEYOND_POSTED; i++)
        CHECK(values[i] == i);
}

static void long_messages_last_first(void)
{
    static MPI_Request requests[BEYOND_EXPOSED];
    char *out = filled(LONG_BYTES + 7 * BEYOND_EXPOSED, 0);
    for (int i = 0; i < BEYOND_EXPOSED; i++) /* seven bytes on is the next seed's pattern */
        MPI_Isend(out + 7L * i, LONG_BYTES, MPI_BYTE, right, i, WORLD, &requests[i]);
    for (int i = BEYOND_EXPOSED - 1; i >= 0; i--)
        expect(left, i, LONG_BYTES, i);
    wait_for_each(BEYOND_EXPOSED, requests);
    free(out);
}

/* Rank 0 leaves MPI after its last send, and comes back only when that has been received. */
static void sent_messages_need_no_sender(void)
{
    const char *receipt = "receipt";
    if (rank == 0) {
        send_numbers(BEYOND_CREDITS);
        while (unlink(receipt) != 0)
            usleep(NAP_MICROSECONDS);
    }
    if (rank == 1) {
        usleep(NAP_MICROSECONDS);
        receive_numbers(BEYOND_CREDITS);
        CHECK(close(creat(receipt, S_IRUSR)) == 0);
    }
}

/* MPICH's own shared memory loses a send that is still queued at MPI_Finalize. */
static void abandon_numbers(int count)
{
    static int values[BEYOND_CREDITS];
    static MPI_Request requests[BEYOND_CREDITS];
    for (int i = 0; i < count; i++) {
        values[i] = i;
        MPI_Isend(&values[i], 1, MPI_INT, right, 0, WORLD, &requests[i]);
        if (getenv("MPIR_CVAR_NOLOCAL"))
            MPI_Request_free(&requests[i]);
    }
    wait_for_each(count, requests);
}

/* Rank 0 reaches MPI_Finalize with most of its messages still in the backlog. */
static void finish_with_backlog(void)
{
    if (rank == 0)
        abandon_numbers(BEYOND_CREDITS);
    if (rank == 1) {
        usleep(NAP_MICROSECONDS);
        receive_numbers(BEYOND_CREDITS);
        puts("ok finish_with_backlog");
    }
}

int main(void)
{
    start();
    RUN(many_senders);
    RUN(all_send_before_any_receives);
    RUN(many_posted_receives);
    RUN(long_messages_last_first);
    RUN(sent_messages_need_no_sender);
    finish_with_backlog();
    return MPI_Finalize();
}
