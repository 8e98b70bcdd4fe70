/* Options of the form "--name VALUE" or "--name=VALUE". */
#ifndef BENCHMARKS_OPTIONS_H
#define BENCHMARKS_OPTIONS_H

#include <stdbool.h>

#define KIBI 1024L
#define MEBI (KIBI * KIBI)

#define OPTIONS_ERROR_BYTES 200

/* A whole number, with an optional K or M. A list of them ends with one that has no name. */
struct setting {
    const char *name;
    long *value; /* holds the default; below the minimum, the program has yet to choose it */
    long minimum, maximum;
    const char *help;
};

/* One of several words. A list of them ends likewise, or is NULL. */
struct selection {
    const char *name;
    int *value;        /* the word's place, from 0; holds the default */
    const char *words; /* as "first|second|third" */
    const char *help;
};

struct parsed_options {
    char **operands; /* the other words, in order, ended by NULL */
    bool help;
    char error[OPTIONS_ERROR_BYTES]; /* empty if all is well */
};

/* Reads `words`, which ends with NULL, and moves the operands to its front. */
struct parsed_options options_parse(const struct setting *settings,
                                    const struct selection *selections, char **words);

void options_print_help(const struct setting *settings, const struct selection *selections);

/* Prints " name=value" for each. */
void options_print_values(const struct setting *settings, const struct selection *selections);

#endif
