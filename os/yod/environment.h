/* The ranks' environment: yod's own, with what MPICH and Portals need to be told. */
#ifndef YOD_ENVIRONMENT_H
#define YOD_ENVIRONMENT_H

#include <stddef.h>

#include "os/yod/options.h"

/* A file that exists only in the job image. Without it, ROMIO takes 16 MiB for each open file. */
#define ROMIO_HINTS_PATH "/etc/cnw-romio-hints"
#define ROMIO_HINTS      "cb_buffer_size 1048576\n"

/* NAME=value strings back to back, as glibc's envz functions and the job image keep them. */
struct environment {
    char *strings;
    size_t length;
};

struct environment environment_copy(const struct environment *environment);
struct environment environment_for_part(const struct options *options, const struct part *part,
                                        char *const *inherited);

/* Once the nodes are known: the job's size, and how a waiting rank can spare the host. */
void environment_finish(struct environment *environment, const struct options *options,
                        const struct part *part, uint32_t ranks, bool oversubscribed);

/* NULL if it is unset. The value lasts until the environment changes. */
const char *environment_get(const struct environment *environment, const char *name);

/* Whether MPICH takes each rank for a node of its own. */
bool environment_hides_nodes(const struct environment *environment);

/* Sets a variable unless the user has. */
void environment_suggest(struct environment *environment, const char *name, const char *value);

/* Sets a variable whatever the user says. A NULL value removes it. */
void environment_impose(struct environment *environment, const char *name, const char *value);

/* Pointers to the strings, then NULL. The caller frees the array. */
char **environment_vector(const struct environment *environment);

#endif
