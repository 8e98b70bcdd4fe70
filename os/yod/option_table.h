/* yod's options, one by one. */
#ifndef YOD_OPTION_TABLE_H
#define YOD_OPTION_TABLE_H

#include "os/yod/options.h"

struct option {
    const char *name;
    /* Takes the next word if the option has a `value`, else `implied`. False refuses it. */
    bool (*set)(struct options *options, const char *word);
    const char *value; /* its name in the usage message */
    const char *implied;
    const char *expected; /* what a refused value should have been */
    const char *help;
    bool is_for_part; /* it sets only `options->part`, so a line of a load file may have it */
};

/* The last has no name. */
extern const struct option option_table[];

#endif
