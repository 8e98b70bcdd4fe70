/* The time of a halo exchange, after Wallcraft's HALO, in each protocol and at each size. */
#include <stdio.h>
#include <stdlib.h>

#include "common/benchmark.h"
#include "common/choice.h"
#include "common/rounds.h"
#include "exchange.h"
#include "one_sided.h"

#define MAX_WORDS (64 * MEBI)

static long min_words = 2;
static long max_words = 32 * KIBI;
static long step = 4;
static struct effort effort = {.samples = 10, .repetitions = 100, .budget_ms = 20};

static const struct benchmark halo = {
    .name = "halo",
    .format = 1,
    .summary = "Times a halo exchange on a periodic grid of ranks. The default is every protocol.\n"
               "MPI: " PROTOCOL_NAMES ". SHMEM: " ONE_SIDED_NAMES ".",
    .operands = "[protocol ...]",
    .settings =
        (const struct setting[]){
            {"min-words", &min_words, 1, MAX_WORDS, "words of 4 bytes in the shortest edge"},
            {"max-words", &max_words, 1, MAX_WORDS, "and in the longest"},
            {"step", &step, 2, MEBI, "factor between sizes"},
            EFFORT_SETTINGS(effort),
            {0},
        },
};

static void measure(struct exchange *exchange, const struct protocol *protocol, long words)
{
    struct rounds rounds = {.comm = MPI_COMM_WORLD, .step = exchange_once, .context = exchange};
    exchange_open(exchange, protocol, words);
    rounds_rehearse(&rounds, &effort);
    exchange_seed(exchange);
    const struct samples microseconds = rounds_time(&rounds, &effort);
    exchange_close(exchange);

    if (!exchange_is_right(exchange))
        benchmark_fail("%s of %ld words delivered wrong data", protocol->name, words);
    if (world_rank == 0) {
        printf("timing protocol=%s words=%ld repetitions=%ld", protocol->name, words,
               rounds.repetitions);
        samples_print(&microseconds, "us");
    }
}

static void sweep(struct exchange *exchange, const struct protocol *table, unsigned chosen)
{
    for (const struct protocol *protocol = table; protocol->name; protocol++)
        for (long words = min_words; choice_has(chosen, protocol - table) && words <= max_words;
             words *= step)
            measure(exchange, protocol, words);
}

int main(int argc, char **argv)
{
    char **operands = benchmark_start(&halo, argc, argv);
    unsigned of_mpi = CHOICE_TAKE(operands, protocols);
    unsigned of_shmem = CHOICE_TAKE(operands, one_sided_protocols);
    choice_finish(operands);
    if (of_mpi != CHOICE_ALL && of_shmem == CHOICE_ALL)
        of_shmem = 0;
    else if (of_shmem != CHOICE_ALL && of_mpi == CHOICE_ALL)
        of_mpi = 0;
    if (min_words > max_words)
        benchmark_refuse("--min-words is above --max-words");
    struct exchange exchange = {.most_words = max_words};
    MPI_Dims_create(world_size, AXES, exchange.extents);
    if (exchange.extents[AXES - 1] < 2)
        benchmark_refuse("needs ranks for a grid of at least 2 by 2, and %d make none", world_size);

    exchange.memory = benchmark_allocate(exchange_bytes(max_words));
    benchmark_print_header();
    if (world_rank == 0)
        printf("grid rows=%d columns=%d\n", exchange.extents[0], exchange.extents[1]);
    sweep(&exchange, protocols, of_mpi);
    free(exchange.memory);
    if (of_shmem && one_sided_protocols->name) {
        exchange.memory = one_sided_start(exchange_bytes(max_words));
        sweep(&exchange, one_sided_protocols, of_shmem);
        one_sided_finish();
    }
    return benchmark_finish();
}
