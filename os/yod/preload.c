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

static void add_to_list(struct environment *environment, const char *name, const char *item)
{
    const char *others = environment_get(environment, name) ?: "";
    char *list = text_of("%s%s%s", others, *others ? ":" : "", item);
    environment_impose(environment, name, list);
    free(list);
}

/* A path in the tree that yod was installed in. The caller frees it. */
static char *installed(const char *name)
{
    char *self = realpath("/proc/self/exe", NULL);
    char *path = text_of("%s/%s", self ? dirname(dirname(self)) : "", name);
    free(self);
    return path;
}

void preload_mpi_for_python(struct environment *environment, const char *command)
{
    const char *slash = strrchr(command, '/');
    if (!starts_with(slash ? slash + 1 : command, "python"))
        return;
    char *path = installed("mpi/lib/libmpi.so.12");
    environment_suggest(environment, "MPI4PY_LIBMPI", path);
    free(path);
}

static void preload(struct environment *environment, const char *library)
{
    char *folder = installed("lib");
    char *path = text_of("%s/%s", folder, library);
    if (access(path, R_OK) < 0)
        give_up("the library %s, which the job is to preload, was not found", path);
    bool has_space = strchr(path, ' '); /* at which the loader would split LD_PRELOAD */
    if (has_space)
        add_to_list(environment, "LD_LIBRARY_PATH", folder);
    add_to_list(environment, "LD_PRELOAD", has_space ? library : path);
    free(path);
    free(folder);
}

void preload_iobuf(struct environment *environment)
{
    if (wants_iobuf(environment))
        preload(environment, "libiobuf.so");
}

void preload_thread_spreader(struct environment *environment, enum target target, uint32_t depth)
{
    if (target == TARGET_CNL_TUNED && depth > 1)
        preload(environment, "libcnw-spread.so");
}

void preload_collectives(struct environment *environment)
{
    const char *wish = environment_get(environment, "MPI_COLL_OPT_ON") ?: "";
    if (*wish && strcmp(wish, "0") != 0 && environment_hides_nodes(environment))
        preload(environment, "libcnw-collectives.so");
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
