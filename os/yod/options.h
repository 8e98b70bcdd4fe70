/* What the user asks of yod, on its command line and on the lines of a load file. */
#ifndef YOD_OPTIONS_H
#define YOD_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "os/include/job.h"

#define MOST_PARTS    32
#define MOST_SETTINGS 64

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

/* One program of a job, with nodes of its own. */
struct part {
    uint32_t ranks;          /* 0 if none were asked for, or with `takes_all` */
    bool takes_all;          /* fills every node that it may have */
    bool needs_whole_list;   /* with `takes_all`: its list alone gives its size */
    uint32_t ranks_per_node; /* on every node but perhaps the last; 0 for the site's default */
    uint32_t depth;          /* cores for each rank */
    const char *list, *kind; /* of the nodes that it may have, or NULL */
    uint64_t stack_bytes;
    uint64_t heap_bytes; /* 0 for all that is left */
    bool small_pages;
    const char *settings[MOST_SETTINGS]; /* NAME=value */
    uint32_t setting_count;
    char **command; /* the program and its arguments, then NULL */
};

struct options {
    enum action action;
    struct part part; /* what the command line says, which every part starts from */
    struct part parts[MOST_PARTS];
    uint32_t part_count;
    const char *load_file;
    enum target target;
    bool accelerated;
    bool exact_clock;
    bool seeded; /* by the user, or else by the exact clock with its default */
    uint64_t seed;
    uint64_t memory_bytes; /* of a node; 0 leaves it to the machine */
    bool has_time_limit;
    uint32_t time_limit; /* seconds, or 0 for none */
    bool scatter, label, core_files, stats, strace, times, witness, lists_files;
    uint64_t tmp_bytes, pool_bytes; /* as in the job image */
    struct job_noise noise[JOB_NOISE_SOURCES];
    const char *kernel;  /* an image to boot in place of the one that was built, or NULL */
    const char *machine; /* a running machine, a shipped model, a file, or NULL */
};

/* These return NULL, or a complaint that the caller frees. The words must outlive the options. */

/* Reads the words that follow yod's name. With a load file, there are no parts yet. */
char *options_parse(struct options *options, char **words);

/* Adds a part from its options, program and arguments. */
char *options_add_part(struct options *options, char **words);

/* Whether `word` is an option that takes the next word. */
bool option_has_value(const char *word);

void options_print_usage(FILE *stream);
const char *target_name(enum target target);

#endif
