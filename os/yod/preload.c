#include "os/yod/preload.h"

#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

#include "os/iobuf/params.h"
#include "os/yod/support.h"

static bool wants_iobuf(const struct environment *environment)
{
    struct params params;
    if (!params_parse(&params, environment_get(environment, PARAMS_VARIABLE) ?: ""))
        give_up(PARAMS_VARIABLE ": %s", params.complaint);
    params_free(&params);
    return params.count > 0;
}

/* Returns false if the list had it already. */
static bool add_to_list(struct environment *environment, const char *name, const char *item)
{
    const char *others = environment_get(environment, name) ?: "";
    size_t length = strlen(item);
    for (const char *at = others; (at = strstr(at, item)); at++)
        if ((at == others || at[-1] == ':') && (!at[length] || at[length] == ':'))
            return false;
    char *list = text_of("%s%s%s", others, *others ? ":" : "", item);
    environment_impose(environment, name, list);
    free(list);
    return true;
}

char *preload_installed(const char *folder, const char *name)
{
    char *self = realpath("/proc/self/exe", NULL);
    char *path = text_of("%s/%s/%s", self ? dirname(dirname(self)) : "", folder, name);
    free(self);
    return path;
}

void preload_mpi_for_python(struct environment *environment, const char *command)
{
    const char *slash = strrchr(command, '/');
    if (!starts_with(slash ? slash + 1 : command, "python"))
        return;
    char *path = preload_installed("mpi/lib", "libmpi.so.12");
    environment_suggest(environment, "MPI4PY_LIBMPI", path);
    free(path);
}

bool preload_library(struct environment *environment, const char *folder, const char *library)
{
    char *path = preload_installed(folder, library);
    if (access(path, R_OK) < 0)
        give_up("the library %s, which the job is to preload, was not found", path);
    bool has_space = strchr(path, ' '); /* at which the loader would split LD_PRELOAD */
    bool is_new = add_to_list(environment, "LD_PRELOAD", has_space ? library : path);
    if (has_space)
        add_to_list(environment, "LD_LIBRARY_PATH", dirname(path));
    free(path);
    return is_new;
}

void preload_iobuf(struct environment *environment)
{
    if (wants_iobuf(environment))
        preload_library(environment, "lib", "libiobuf.so");
}

void preload_thread_spreader(struct environment *environment, enum target target, uint32_t depth)
{
    if (target == TARGET_CNL_TUNED && depth > 1)
        preload_library(environment, "lib", "libcnw-spread.so");
}

void preload_collectives(struct environment *environment)
{
    const char *wish = environment_get(environment, "MPI_COLL_OPT_ON") ?: "";
    if (*wish && strcmp(wish, "0") != 0 && environment_hides_nodes(environment))
        preload_library(environment, "lib", "libcnw-collectives.so");
}

void preload_note_static(const struct environment *environment, const char *program)
{
    if (!wants_iobuf(environment))
        return;
    char *warning = text_of(
        "warning: %s is linked statically, so " PARAMS_VARIABLE " has no effect on it", program);
    complain(warning);
    free(warning);
}
