/*
 * No message says that a buffer is free again. A rank cannot be two exchanges ahead of a neighbour,
 * so the exchange's two sets of buffers see to that.
 */
#include "one_sided.h"

#ifdef WITH_SHMEM

#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/benchmark.h"
#include "exchange.h"

#define HEAP_SLACK MEBI

/* Each has one writer, who stores the number of its latest trade. */
static long flags[AXES][TRADE_MAX_LEGS];
static long trades;

static void tell_neighbours(const struct trade *trade)
{
    trades++;
    for (int index = 0; index < trade->count; index++)
        shmem_long_p(&flags[trades % AXES][index], trades, trade->legs[index].to);
}

static void await_neighbour(int index)
{
    shmem_long_wait_until(&flags[trades % AXES][index], SHMEM_CMP_GE, trades);
}

static void put(struct trade *trade)
{
    for (int index = 0; index < trade->count; index++) {
        const struct leg *leg = &trade->legs[index];
        shmem_putmem(leg->in, leg->out, leg->bytes, leg->to);
    }
    shmem_fence();
    tell_neighbours(trade);
    for (int index = 0; index < trade->count; index++)
        await_neighbour(index);
}

static void get(struct trade *trade)
{
    tell_neighbours(trade);
    for (int index = 0; index < trade->count; index++) {
        const struct leg *leg = &trade->legs[index];
        await_neighbour(index);
        shmem_getmem(leg->in, leg->out, leg->bytes, leg->from);
    }
}

const struct protocol one_sided_protocols[] = {
    {"shmem-put", .run = put},
    {"shmem-get", .run = get},
    {0},
};

void *one_sided_start(size_t bytes)
{
    char heap_bytes[sizeof "18446744073709551615"];
    (void)snprintf(heap_bytes, sizeof heap_bytes, "%zu", bytes + HEAP_SLACK);
    setenv("SHMEM_SYMMETRIC_SIZE", heap_bytes, false);
    shmem_init();
    if (benchmark_on_any_rank(shmem_my_pe() != world_rank))
        benchmark_refuse("SHMEM and MPI number the processes differently");

    void *memory = shmem_malloc(bytes);
    if (!memory)
        benchmark_refuse("the symmetric heap has no room for %zu bytes", bytes);
    memset(memory, 0, bytes);
    shmem_barrier_all();
    return memory;
}

void one_sided_finish(void)
{
    shmem_finalize();
}

#else

const struct protocol one_sided_protocols[] = {{0}};

void *one_sided_start(size_t bytes)
{
    (void)bytes;
    return NULL;
}

void one_sided_finish(void)
{
}

#endif
