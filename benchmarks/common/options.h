/* Options of the form "--name N" or "--name=N", where N is a whole number with an optional K or M.
 */
#ifndef BENCHMARKS_OPTIONS_H
#define BENCHMARKS_OPTIONS_H

#include <stdbool.h>

#define KIBI 1024L
#define MEBI (KIBI * KIBI)

#define OPTIONS_ERROR_BYTES 200

/* A list of settings ends with one that has no name. */
struct setting {
    const char *name;
    long *value; /* holds the default */
    long minimum, maximum;
    const char *help;
};

struct parsed_options {
    char **operands; /* the other words, in order, ended by NULL */
    bool help;
    char error[OPTIONS_ERROR_BYTES]; /* empty if all is well */
};

/* Reads `words`, which ends with NULL, and moves the operands to its front. */
struct parsed_options options_parse(const struct setting *settings, char **words);

void options_print_help(const struct setting *settings);

#endif
