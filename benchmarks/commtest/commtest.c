/*
 * Messages between pairs of ranks, after Worley's COMMTEST: one pair or many at once, one way or
 * both, in each of MPI's protocols.
 */
#include <stdio.h>
#include <stdlib.h>

#include "common/benchmark.h"
#include "common/choice.h"
#include "common/protocols.h"
#include "common/rounds.h"
#include "common/stamp.h"

#define ROUNDS_OF_A_PAIRING 1000 /* more than its directions, protocols and sizes can make */

static long min_bytes = 8;
static long max_bytes = 2 * MEBI;
static long step = 4;
static struct effort effort = {.samples = 10, .repetitions = 100, .budget_ms = 20};

static const struct benchmark commtest = {
    .name = "commtest",
    .format = 1,
    .summary = "Times messages between pairs of ranks. If none of a kind is named, all run.\n"
               "Pairings: one-near, one-far, many-near and many-far.\n"
               "Directions: unidirectional and bidirectional.\n"
               "Protocols: " PROTOCOL_NAMES ".",
    .operands = "[pairing ...] [direction ...] [protocol ...]",
    .settings =
        (const struct setting[]){
            {"min-bytes", &min_bytes, 1, KIBI *MEBI, "the smallest message"},
            {"max-bytes", &max_bytes, 1, KIBI *MEBI, "the largest message"},
            {"step", &step, 2, MEBI, "factor between sizes"},
            EFFORT_SETTINGS(effort),
            {0},
        },
};

static const struct pairing {
    const char *name;
    bool many; /* every rank has a partner, and not only rank 0 */
    bool far;  /* partners are half the job apart, and not next to each other */
} pairings[] = {
    {"one-near", .many = false, .far = false},
    {"one-far", .many = false, .far = true},
    {"many-near", .many = true, .far = false},
    {"many-far", .many = true, .far = true},
    {0},
};

static const struct direction {
    const char *name;
    bool both;
} directions[] = {{"unidirectional", false}, {"bidirectional", true}, {0}};

struct experiment {
    const struct pairing *pairing;
    const struct direction *direction;
    const struct protocol *protocol;
    MPI_Comm comm; /* the ranks that take part */
    struct trade trade;
    uint32_t round;
};

static unsigned chosen_directions, chosen_protocols;

static int partner_of(const struct pairing *pairing, int rank)
{
    return pairing->far ? (rank + world_size / 2) % world_size : rank ^ 1;
}

static bool takes_part(const struct pairing *pairing, int rank)
{
    return pairing->many || rank == 0 || partner_of(pairing, rank) == 0;
}

static const char *path_of(const struct pairing *pairing)
{
    const bool within = benchmark_same_node(0, partner_of(pairing, 0));
    for (int rank = 1; pairing->many && rank < world_size; rank++)
        if (benchmark_same_node(rank, partner_of(pairing, rank)) != within)
            return "mixed";
    return within ? "within" : "between";
}

static void print_timing(const struct experiment *experiment, long repetitions,
                         struct samples *microseconds)
{
    const int bytes = experiment->trade.legs[0].bytes;
    const bool both = experiment->direction->both;
    for (int sample = 0; !both && sample < microseconds->count; sample++)
        microseconds->values[sample] /= 2;
    printf("timing pairing=%s direction=%s protocol=%s pairs=%d path=%s bytes=%d repetitions=%ld "
           "mb_per_s=%.6g",
           experiment->pairing->name, experiment->direction->name, experiment->protocol->name,
           experiment->pairing->many ? world_size / 2 : 1, path_of(experiment->pairing), bytes,
           repetitions, (both ? 2.0 : 1.0) * bytes / samples_median(microseconds));
    samples_print(microseconds, "us");
}

static void trade_once(void *context)
{
    struct experiment *experiment = context;
    experiment->protocol->run(&experiment->trade);
}

/* The data change after the rehearsal, so that what it delivered cannot pass the check. */
static void measure(struct experiment *experiment)
{
    const struct protocol *protocol = experiment->protocol;
    const struct leg *leg = &experiment->trade.legs[0];
    struct rounds rounds = {.comm = experiment->comm, .step = trade_once, .context = experiment};

    if (protocol->open)
        protocol->open(&experiment->trade);
    rounds_rehearse(&rounds, &effort);
    stamp_fill(leg->out, leg->bytes, stamp_key(world_rank, ++experiment->round));
    struct samples microseconds = rounds_time(&rounds, &effort);
    if (protocol->close)
        protocol->close(&experiment->trade);

    if (!stamp_holds(leg->in, leg->bytes, stamp_key(leg->from, experiment->round)))
        benchmark_fail("%s of %d bytes delivered wrong data", protocol->name, leg->bytes);
    if (world_rank == 0)
        print_timing(experiment, rounds.repetitions, &microseconds);
}

static void sweep_protocols(struct experiment *experiment)
{
    for (const struct protocol *protocol = protocols; protocol->name; protocol++) {
        if (!choice_has(chosen_protocols, protocol - protocols))
            continue;
        experiment->protocol = protocol;
        for (long bytes = min_bytes; bytes <= max_bytes; bytes *= step) {
            experiment->trade.legs[0].bytes = (int)bytes;
            measure(experiment);
        }
    }
}

/* Runs a pairing on the ranks that it needs. The others wait. */
static void run_pairing(const struct pairing *pairing, void *out, void *in)
{
    const int partner = partner_of(pairing, world_rank);
    struct experiment experiment = {
        .pairing = pairing,
        .round = (uint32_t)(pairing - pairings) * ROUNDS_OF_A_PAIRING,
        .trade = {.count = 1,
                  .legs = {{out, in, .to = partner, .from = partner}},
                  .second = partner < world_rank},
    };
    MPI_Comm_split(MPI_COMM_WORLD, takes_part(pairing, world_rank), world_rank, &experiment.comm);
    for (const struct direction *direction = directions; direction->name; direction++) {
        experiment.direction = direction;
        experiment.trade.answers = experiment.trade.second && !direction->both;
        if (takes_part(pairing, world_rank) &&
            choice_has(chosen_directions, direction - directions))
            sweep_protocols(&experiment);
    }
    MPI_Comm_free(&experiment.comm);
    fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    char **operands = benchmark_start(&commtest, argc, argv);
    const unsigned chosen_pairings = CHOICE_TAKE(operands, pairings);
    chosen_directions = CHOICE_TAKE(operands, directions);
    chosen_protocols = CHOICE_TAKE(operands, protocols);
    choice_finish(operands);
    if (min_bytes > max_bytes)
        benchmark_refuse("--min-bytes is above --max-bytes");
    if (world_size % 2)
        benchmark_refuse("needs an even number of ranks, not %d", world_size);

    void *out = benchmark_allocate(max_bytes);
    void *in = benchmark_allocate(max_bytes);
    benchmark_print_header();
    for (const struct pairing *pairing = pairings; pairing->name; pairing++)
        if (choice_has(chosen_pairings, pairing - pairings))
            run_pairing(pairing, out, in);
    free(out);
    free(in);
    return benchmark_finish();
}
