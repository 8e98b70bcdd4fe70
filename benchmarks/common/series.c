#include "series.h"

#include <inttypes.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "benchmark.h"
#include "cores.h"
#include "timer.h"

#define LEAD_NS         (10 * NS_PER_MS)
#define TRAIL_NS        (2 * NS_PER_MS)
#define REHEARSAL_COUNT 2
#define RATE_TOLERANCE  0.02
#define TAG             0

/* The pauses to either side keep the barriers' messages from a rank that is early or late. */
static void take_in_peace(series_taker *take, uint64_t *values, long count)
{
    MPI_Barrier(MPI_COMM_WORLD);
    struct instant start = timer_instant();
    timer_spin(LEAD_NS);
    const double rate = timer_rate_since(start);

    take(values, count < REHEARSAL_COUNT ? count : REHEARSAL_COUNT, rate);
    start = timer_instant();
    take(values, count, rate);
    timer_spin(TRAIL_NS);
    const double drift = timer_rate_since(start) / rate - 1;
    if (drift > RATE_TOLERANCE || drift < -RATE_TOLERANCE)
        benchmark_fail("the cycle counter does not keep step with the clock");
    MPI_Barrier(MPI_COMM_WORLD);
}

/* Rank 0 prints its own series, and then takes each other rank's into the same buffer. */
static void print_all(uint64_t *values, long count, int core, const char *key)
{
    for (int rank = 0; rank < world_size; rank++) {
        if (rank > 0) {
            MPI_Recv(&core, 1, MPI_INT, rank, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            MPI_Recv(values, (int)count, MPI_UINT64_T, rank, TAG, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        }
        printf("series rank=%d core=%d %s=", rank, core, key);
        for (long index = 0; index < count; index++)
            printf("%s%" PRIu64, index ? "," : "", values[index]);
        printf("\n");
    }
}

void series_run(series_taker *take, long count, const char *key)
{
    uint64_t *values = benchmark_allocate(count * sizeof *values);
    take_in_peace(take, values, count);
    const int core = current_core();

    benchmark_print_header();
    if (world_rank == 0) {
        print_all(values, count, core, key);
    } else {
        MPI_Ssend(&core, 1, MPI_INT, 0, TAG, MPI_COMM_WORLD);
        MPI_Send(values, (int)count, MPI_UINT64_T, 0, TAG, MPI_COMM_WORLD);
    }
    free(values);
}
