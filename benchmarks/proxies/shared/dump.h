/* A file for each rank, written as an application's restart or history file is, and then removed.
 */
#ifndef PROXIES_DUMP_H
#define PROXIES_DUMP_H

#include <limits.h>

#include "grid.h"

enum {
    DUMP_NOWHERE,
    DUMP_IN_TMP,
    DUMP_IN_SHARED_FILES
};

/* clang-format off */
#define DUMP_SELECTION(place) \
    {"output", &(place), "none|tmp|shared", "where each rank writes: in /tmp, or the current folder"}
/* clang-format on */

struct dump {
    const struct grid *grid;
    int variables;
    int file; /* -1 for nowhere */
    char path[NAME_MAX];
    double *record;
    long words, records;
};

/* Makes a file of a new name, or refuses. Every rank must call it. */
struct dump dump_create(int place, const struct grid *grid, int variables);

/* Adds the field's cells, without the ghosts. */
void dump_write(struct dump *dump, const double *field);

/* Reads the last record back, holds it to the field, and removes the file. Collective. */
void dump_verify(struct dump *dump, const double *field);

#endif
