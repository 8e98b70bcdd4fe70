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
struct environment environment_for_job(const struct options *options, char *const *inherited);

/* Tells every rank the Portals id of every other, once the nodes are known. */
void environment_map_ranks(struct environment *environment, const struct options *options,
                           const uint32_t *nids);

/* Tells Portals how a waiting rank can spare the host, once the machine is known. */
void environment_choose_rest(struct environment *environment, const struct options *options,
                             bool oversubscribed);

/* Sets a variable unless the user has. */
void environment_suggest(struct environment *environment, const char *name, const char *value);

/* Sets a variable whatever the user says. A NULL value removes it. */
void environment_impose(struct environment *environment, const char *name, const char *value);

/* Pointers to the strings, then NULL. The caller frees the array. */
char **environment_vector(const struct environment *environment);

#endif
