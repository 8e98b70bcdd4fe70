#include "dump.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "proxy.h"

struct dump dump_create(int place, const struct grid *grid, int variables)
{
    struct dump dump = {.grid = grid, .variables = variables, .file = -1};
    if (place == DUMP_NOWHERE)
        return dump;
    dump.words = (long)variables * grid->size[X] * grid->size[Y] * grid->size[Z];
    dump.record = NEW(double, dump.words);

    const char *folder = place == DUMP_IN_TMP ? "/tmp" : ".";
    snprintf(dump.path, sizeof dump.path, "%s/dump-%d-XXXXXX", folder, world_rank);
    dump.file = mkstemp(dump.path);
    const int cause = (int)largest_of_ranks(dump.file < 0 ? errno : 0);
    if (cause && dump.file >= 0)
        unlink(dump.path);
    if (cause)
        benchmark_refuse("cannot make a file in %s: %s; see --output", folder, strerror(cause));
    return dump;
}

static bool write_all(int file, const char *bytes, size_t count)
{
    while (count) {
        const ssize_t written = write(file, bytes, count);
        if (written < 0)
            return false;
        bytes += written;
        count -= written;
    }
    return true;
}

void dump_write(struct dump *dump, const double *field)
{
    if (dump->file < 0)
        return;
    double *word = dump->record;
    for (int variable = 0; variable < dump->variables; variable++)
        FOR_EACH_CELL (cell, dump->grid)
            *word++ = field[variable * dump->grid->volume + cell.index];
    if (!write_all(dump->file, (const char *)dump->record, dump->words * sizeof *word) ||
        fsync(dump->file) != 0)
        benchmark_fail("cannot write %s: %s", dump->path, strerror(errno));
    dump->records++;
}

static long count_wrong_words(const struct dump *dump, const double *field, FILE *file)
{
    const long last_record = (dump->records - 1) * dump->words * (long)sizeof *field;
    memset(dump->record, 0, dump->words * sizeof *field);
    if (fseek(file, last_record, SEEK_SET) != 0 ||
        fread(dump->record, sizeof *field, dump->words, file) != (size_t)dump->words)
        return dump->words;
    long wrong = 0;
    const double *word = dump->record;
    for (int variable = 0; variable < dump->variables; variable++)
        FOR_EACH_CELL (cell, dump->grid)
            wrong += *word++ != field[variable * dump->grid->volume + cell.index];
    return wrong;
}

void dump_verify(struct dump *dump, const double *field)
{
    if (dump->file < 0)
        return;
    FILE *file = close(dump->file) == 0 ? fopen(dump->path, "r") : NULL;
    const long wrong = file ? count_wrong_words(dump, field, file) : dump->words;
    if (file)
        fclose(file);
    unlink(dump->path);
    verify("dump", wrong, 0);
}
