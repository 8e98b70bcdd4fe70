/* yod's command line, and the placement of ranks that follows from it. */
#ifndef YOD_OPTIONS_H
#define YOD_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "os/include/job.h"

enum target {
    TARGET_CNW,
    TARGET_CNL,
    TARGET_CNL_TUNED,
};

enum action {
    ACTION_RUN,
    ACTION_HELP,
    ACTION_VERSION,
};

struct options {
    enum action action;
    uint32_t ranks;
    uint32_t ranks_per_node; /* on every node but perhaps the last; never more than `ranks` */
    uint32_t depth;          /* cores for each rank */
    enum target target;
    bool accelerated;
    bool exact_clock;
    bool seeded; /* by the user, or else by the exact clock with its default */
    uint64_t seed;
    uint64_t memory_bytes; /* of a node; 0 leaves it to the machine */
    uint64_t stack_bytes;
    uint64_t heap_bytes; /* 0 for all that is left */
    bool small_pages, core_files, stats, strace;
    struct job_noise noise[JOB_NOISE_SOURCES];
    const char *machine; /* a running machine, a shipped model, a file, or NULL */
    char **command;      /* the program and its arguments, then NULL */
};

/* Reads the words that follow yod's name. Returns NULL, or a complaint that the caller frees. */
char *options_parse(struct options *options, char **words);

void options_print_usage(FILE *stream);
const char *target_name(enum target target);

/* Ranks fill one node and then the next. Nodes are counted from 0 within the job. */
static inline uint32_t node_of_rank(const struct options *options, uint32_t rank)
{
    return rank / options->ranks_per_node;
}

static inline uint32_t nodes_needed(const struct options *options)
{
    return node_of_rank(options, options->ranks - 1) + 1;
}

#endif
