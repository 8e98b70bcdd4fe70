/*
 * Loops that poll for a message which is long in coming, as programs write them, on two ranks.
 * Each keeps what it gets done out of the registers and off the stack. Rank 0 prints each loop's
 * name and the nanoseconds that one turn took.
 */
#include <mpi.h>
#include <stdio.h>
#include <sys/time.h>

#define TURNS       200
#define CELLS       64
#define DEADLINE_US 5
#define US_PER_S    1000000L
#define NS_PER_S    1e9

static volatile int turn;
static volatile double cells[CELLS];
static volatile int *flag;
static MPI_Win window;
static MPI_Request request;

static void poll_once(void)
{
    int done;

    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

static void counted(void)
{
    for (turn = 0; turn < TURNS; turn++)
        poll_once();
}

static void working(void)
{
    while (cells[0] < TURNS) {
        poll_once();
        for (int i = 0; i < CELLS; i++)
            cells[i] += 1;
    }
}

static void by_mpi_clock(void)
{
    for (double end = MPI_Wtime() + (double)TURNS * DEADLINE_US / US_PER_S; MPI_Wtime() < end;)
        poll_once();
}

static long microseconds(void)
{
    struct timeval now;

    gettimeofday(&now, NULL);
    return now.tv_sec * US_PER_S + now.tv_usec;
}

static void by_coarse_clock(void)
{
    for (int i = 0; i < TURNS; i++)
        for (long end = microseconds() + DEADLINE_US; microseconds() < end;)
            poll_once();
}

static void waiting(void)
{
    for (int i = 0; i < TURNS; i++) {
        MPI_Send(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
        MPI_Recv(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void watching(void)
{
    for (int i = 1; i <= TURNS; i++) {
        MPI_Send(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
        while (*flag != i)
            poll_once();
    }
}

/* The delay varies, so that the answers fall on every part of the waiting loop. */
static void receive_slowly(int round)
{
    MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (turn = 0; turn < 4 * TURNS + round; turn++)
        continue;
}

static void answer(void)
{
    for (int i = 1; i <= TURNS; i++) {
        receive_slowly(i);
        MPI_Send(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    }
    for (int i = 1; i <= TURNS; i++) {
        receive_slowly(i);
        MPI_Put(&i, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
        MPI_Win_flush(0, window);
    }
}

static void measure(const char *name, void (*loop)(void))
{
    poll_once();
    double start = MPI_Wtime();

    loop();
    printf("%s %.1f\n", name, (MPI_Wtime() - start) * NS_PER_S / TURNS);
}

int main(int argc, char **argv)
{
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate(sizeof *flag, sizeof *flag, MPI_INFO_NULL, MPI_COMM_WORLD, (void *)&flag,
                     &window);
    *flag = 0;
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        MPI_Irecv(NULL, 0, MPI_BYTE, 1, 1, MPI_COMM_WORLD, &request);
        measure("counted", counted);
        measure("working", working);
        measure("by_mpi_clock", by_mpi_clock);
        measure("by_coarse_clock", by_coarse_clock);
        measure("waiting", waiting);
        measure("watching", watching);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        answer();
        MPI_Send(NULL, 0, MPI_BYTE, 0, 1, MPI_COMM_WORLD);
    }
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    return MPI_Finalize();
}
