/* Asks a program's own loader which libraries it needs, so that yod never guesses at the rules. */
#ifndef YOD_LIBRARIES_H
#define YOD_LIBRARIES_H

#include "os/yod/environment.h"
#include "os/yod/support.h"

struct libraries {
    struct buffer paths;  /* as the loader spells them, each with its NUL */
    struct buffer sought; /* the names that it searched for, found or not, likewise */
    char *problem;        /* why the loader would not start the program, or NULL */
};

/*
 * None of the program's code runs. If the loader fails, `paths` ends with the file that it was
 * reading, since on a truncated library it crashes without a word.
 */
struct libraries libraries_find(const char *loader, const char *program,
                                const struct environment *environment);

/* Whether the library `name` is among them, and is the very file at `path`. */
bool libraries_include(const struct libraries *libraries, const char *name, const char *path);

void libraries_free(struct libraries *libraries);

#endif
