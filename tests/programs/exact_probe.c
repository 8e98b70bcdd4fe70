/*
 * Small experiments on the exact clock. Each prints its times in nanoseconds, one a line.
 *
 *   compute TURNS                      a fixed loop on every rank at once; a time for each rank
 *   hop PAGES                          a load from each of so many 4 KB pages; the time of one
 *   pingpong PARTNER BYTES DECOYS ...  half a round trip from rank 0, past unmatched receives
 *   stream BYTES ...                   half the ranks send to the others; the time of one message
 *
 * Each time is the median of several rounds. The first is cold, and soon after a launch one of
 * Linux's ticks takes some 25 us, which is several percent of a round.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NS_PER_SECOND 1e9
#define DECIMAL       10
#define MOST_RANKS    64
#define MOST_DECOYS   256
#define ROUNDS        5
#define ROUND_TRIPS   100
#define WINDOW        4
#define SMALL_PAGE    4096
#define LINE          64
#define LARGEST       (4 << 20)

enum tag {
    REAL,
    DECOY
};

static int rank, size;
static char buffer[LARGEST];

static int number(const char *text)
{
    return (int)strtol(text, NULL, DECIMAL);
}

static void print_time(double seconds)
{
    if (rank == 0)
        printf("%.1f\n", seconds * NS_PER_SECOND);
}

static int compare_times(const void *left, const void *right)
{
    double first = *(const double *)left, second = *(const double *)right;

    return (first > second) - (first < second);
}

static double median(double rounds[ROUNDS])
{
    qsort(rounds, ROUNDS, sizeof *rounds, compare_times);
    return rounds[ROUNDS / 2];
}

static void work(int turns)
{
    volatile unsigned state = 1;

    for (int turn = 0; turn < turns; turn++)
        state = state * 3 + 1;
}

static void compute(int turns)
{
    static double times[MOST_RANKS];
    double rounds[ROUNDS];

    MPI_Barrier(MPI_COMM_WORLD);
    for (int round = 0; round < ROUNDS; round++) {
        double start = MPI_Wtime();

        work(turns);
        rounds[round] = MPI_Wtime() - start;
    }
    double seconds = median(rounds);

    MPI_Gather(&seconds, 1, MPI_DOUBLE, times, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    for (int each = 0; each < size; each++)
        print_time(times[each]);
}

/* Each page has its load at another place, so that all the lines fit the private cache. */
static void hop(int pages)
{
    volatile char *memory =
        memset(malloc((size_t)pages * SMALL_PAGE), 1, (size_t)pages * SMALL_PAGE);
    double rounds[ROUNDS];

    for (int round = 0; round < ROUNDS; round++) {
        double start = MPI_Wtime();

        for (long page = 0; page < pages; page++)
            (void)memory[page * SMALL_PAGE + page / LINE * LINE % SMALL_PAGE];
        rounds[round] = (MPI_Wtime() - start) / pages;
    }
    print_time(median(rounds));
    free((void *)memory);
}

/*
 * With nothing to disturb it, a polling loop would meet every message at the same point of its
 * turn, early or late. A varying wait while the message is under way makes the mean cover all
 * points.
 */
static double bounce(int other, int bytes)
{
    double start = MPI_Wtime();
    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        if (rank == 0)
            MPI_Send(buffer, bytes, MPI_BYTE, other, REAL, MPI_COMM_WORLD);
        work(trip);
        MPI_Recv(buffer, bytes, MPI_BYTE, other, REAL, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank != 0)
            MPI_Send(buffer, bytes, MPI_BYTE, other, REAL, MPI_COMM_WORLD);
    }
    return (MPI_Wtime() - start) / ROUND_TRIPS / 2;
}

static void ping_pong(int partner, int bytes, int decoys)
{
    static MPI_Request requests[MOST_DECOYS];
    int other = rank == 0 ? partner : 0;
    double rounds[ROUNDS];

    if (rank != 0 && rank != partner)
        return;
    for (int decoy = 0; decoy < decoys; decoy++)
        MPI_Irecv(NULL, 0, MPI_BYTE, other, DECOY, MPI_COMM_WORLD, &requests[decoy]);
    for (int round = 0; round < ROUNDS; round++)
        rounds[round] = bounce(other, bytes);
    print_time(median(rounds));
    for (int decoy = 0; decoy < decoys; decoy++) {
        MPI_Cancel(&requests[decoy]);
        MPI_Wait(&requests[decoy], MPI_STATUS_IGNORE);
    }
}

/* The time until the last pair has finished, for each message of a pair. */
static double stream(int bytes)
{
    int pairs = size / 2;

    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (int message = 0; message < WINDOW; message++) {
        if (rank < pairs)
            MPI_Send(buffer, bytes, MPI_BYTE, rank + pairs, REAL, MPI_COMM_WORLD);
        else
            MPI_Recv(buffer, bytes, MPI_BYTE, rank - pairs, REAL, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return (MPI_Wtime() - start) / WINDOW;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    if (strcmp(argv[1], "compute") == 0) {
        compute(number(argv[2]));
    } else if (strcmp(argv[1], "hop") == 0) {
        hop(number(argv[2]));
    } else if (strcmp(argv[1], "pingpong") == 0) {
        for (char **words = argv + 2; *words; words += 3) {
            ping_pong(number(words[0]), number(words[1]), number(words[2]));
            MPI_Barrier(MPI_COMM_WORLD);
        }
    } else {
        for (char **bytes = argv + 2; *bytes; bytes++) {
            double rounds[ROUNDS];

            for (int round = 0; round < ROUNDS; round++)
                rounds[round] = stream(number(*bytes));
            print_time(median(rounds));
        }
    }
    MPI_Finalize();
    return 0;
}
