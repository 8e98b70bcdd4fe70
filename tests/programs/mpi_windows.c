/* One-sided communication: puts and gets over Portals, and the rest as active messages. */
#include "mpi_check.h"

#define WINDOW_BYTES     300000
#define BEYOND_TRANSFERS 500

static const int lengths[] = {1, 64, 65, 5000, WINDOW_BYTES - 1};

static MPI_Win expose(void *memory, size_t size, int unit)
{
    MPI_Win window;
    MPI_Win_create(memory, (MPI_Aint)size, unit, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_fence(0, window);
    return window;
}

static void put_then_get(void)
{
    char *memory = zeroed(WINDOW_BYTES);
    MPI_Win window = expose(memory, WINDOW_BYTES, 1);
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        char *out = filled(lengths[i], rank + i);
        char *in = zeroed(lengths[i]);
        MPI_Put(out, lengths[i], MPI_BYTE, right, 1, lengths[i], MPI_BYTE, window);
        MPI_Win_fence(0, window);
        CHECK(memory[0] == 0 && holds(memory + 1, lengths[i], left + i));
        MPI_Get(in, lengths[i], MPI_BYTE, right, 1, lengths[i], MPI_BYTE, window);
        MPI_Win_fence(0, window);
        CHECK(holds(in, lengths[i], rank + i));
        free(in);
        free(out);
    }
    MPI_Win_free(&window);
    free(memory);
}

static void many_puts_in_one_epoch(void)
{
    static char memory[BEYOND_TRANSFERS];
    char *out = filled(BEYOND_TRANSFERS, rank);
    MPI_Win window = expose(memory, sizeof memory, 1);
    for (int at = 0; at < BEYOND_TRANSFERS; at++)
        MPI_Put(out + at, 1, MPI_BYTE, right, at, 1, MPI_BYTE, window);
    MPI_Win_fence(0, window);
    CHECK(holds(memory, BEYOND_TRANSFERS, left));
    MPI_Win_free(&window);
    free(out);
}

/* The middle size fills MPICH's multi-receive buffers many times over; the last needs a get. */
static void accumulate(void)
{
    enum {
        LONGEST = 20000
    };
    static const struct {
        int count, repeats;
    } rounds[] = {{1, 300}, {3500, 50}, {LONGEST, 2}};
    static int sums[LONGEST];
    static int ones[LONGEST];
    for (int at = 0; at < LONGEST; at++)
        ones[at] = 1;

    MPI_Win window = expose(sums, sizeof sums, sizeof *sums);
    for (int i = 0; i < COUNT_OF(rounds); i++) {
        int count = rounds[i].count;
        for (int repeat = 0; repeat < rounds[i].repeats; repeat++)
            MPI_Accumulate(ones, count, MPI_INT, right, 0, count, MPI_INT, MPI_SUM, window);
    }
    MPI_Win_fence(0, window);
    for (int at = 0; at < LONGEST; at++) {
        int expected = 0;
        for (int i = 0; i < COUNT_OF(rounds); i++)
            expected += at < rounds[i].count ? rounds[i].repeats : 0;
        CHECK(sums[at] == expected);
    }
    MPI_Win_free(&window);
}

static void tickets_under_lock(void)
{
    int *next;
    MPI_Win window;
    MPI_Win_allocate(sizeof *next, sizeof *next, MPI_INFO_NULL, WORLD, &next, &window);
    *next = 0;
    MPI_Barrier(WORLD);

    int one = 1;
    int ticket;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Fetch_and_op(&one, &ticket, MPI_INT, 0, 0, MPI_SUM, window);
    MPI_Win_unlock(0, window);
    int taken = 1 << ticket;
    MPI_Allreduce(MPI_IN_PLACE, &taken, 1, MPI_INT, MPI_BOR, WORLD);
    CHECK(taken == (1 << ranks) - 1);
    MPI_Win_free(&window);
}

static void dynamic_window(void)
{
    static int cell = -1;
    MPI_Win window;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
    MPI_Win_attach(window, &cell, sizeof cell);
    MPI_Aint own;
    MPI_Aint remote;
    MPI_Get_address(&cell, &own);
    MPI_Sendrecv(&own, 1, MPI_AINT, left, 0, &remote, 1, MPI_AINT, right, 0, WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Win_fence(0, window);
    MPI_Put(&rank, 1, MPI_INT, right, remote, 1, MPI_INT, window);
    MPI_Win_fence(0, window);
    CHECK(cell == left);
    MPI_Win_detach(window, &cell);
    MPI_Win_free(&window);
}

int main(void)
{
    start();
    RUN(put_then_get);
    RUN(many_puts_in_one_epoch);
    RUN(accumulate);
    RUN(tickets_under_lock);
    RUN(dynamic_window);
    return MPI_Finalize();
}
