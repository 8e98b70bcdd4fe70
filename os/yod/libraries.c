#include "os/yod/libraries.h"

#include <argz.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/yod/child.h"
#include "os/yod/waits.h"

#define LOADER_PATIENCE (60 * SECOND)

/* Runs `loader --list program`, with a trace of the files that it tries. Returns a wait status. */
static int run_loader(const char *loader, const char *program,
                      const struct environment *environment, struct buffer *output)
{
    struct environment traced = environment_copy(environment);
    environment_impose(&traced, "LD_DEBUG", "libs");
    environment_impose(&traced, "LD_DEBUG_OUTPUT", NULL);
    char **variables = environment_vector(&traced);
    char *const command[] = {(char *)loader, "--list", (char *)program, NULL};
    struct child child = child_start(command, variables, true);
    free(variables);
    free(traced.strings);

    close(child.input);
    do {
        if (!descriptor_ready(child.output, POLLIN, LOADER_PATIENCE)) {
            kill(child.pid, SIGKILL);
            give_up("the loader %s does not finish listing the libraries of %s", loader, program);
        }
    } while (buffer_read(output, child.output) > 0);
    close(child.output);
    int status = 0;
    waitpid(child.pid, &status, 0);
    return status;
}

/* What follows `marker` in `text`, or NULL. */
static const char *after(const char *text, const char *marker)
{
    const char *found = strstr(text, marker);
    return found ? found + strlen(marker) : NULL;
}

static void add_path(struct libraries *libraries, const char *path)
{
    buffer_append(&libraries->paths, path, strlen(path) + 1);
}

/* Takes "name => path (0x...)" or "path (0x...)". The vDSO is listed too, with no path. */
static void read_entry(struct libraries *libraries, char *entry)
{
    char *address = strrchr(entry, '(');
    if (!address || address == entry)
        return;
    address[-1] = '\0';
    const char *path = after(entry, " => ");
    if (path || strchr(entry, '/'))
        add_path(libraries, path ? path : entry);
}

/* Takes the trace's "find library=name [0]; searching". */
static void read_search(struct libraries *libraries, const char *line)
{
    const char *name = after(line, "find library=");
    if (!name)
        return;
    buffer_append(&libraries->sought, name, strcspn(name, " "));
    buffer_append(&libraries->sought, "", 1);
}

static char *explain(const char *complaint)
{
    const char *cause = after(complaint, "error while loading shared libraries: ");
    if (!cause)
        return text_of("%s", complaint);
    const char *missing = strstr(cause, ": cannot open shared object file: No such file");
    if (missing)
        return text_of("the library %.*s was not found", (int)(missing - cause), cause);
    return text_of("the library %s", cause);
}

struct libraries libraries_find(const char *loader, const char *program,
                                const struct environment *environment)
{
    struct buffer output = {0};
    int status = run_loader(loader, program, environment, &output);

    struct libraries libraries = {0};
    const char *last_tried = NULL;
    char *rest = output.bytes;
    for (char *line; (line = strsep(&rest, "\n")) && !libraries.problem;) {
        if (line[0] == '\t') {
            read_entry(&libraries, line + 1);
        } else if (strstr(line, ":\t")) { /* the trace */
            last_tried = after(line, "trying file=") ?: last_tried;
            read_search(&libraries, line);
        } else if (*line && (status != 0 || strstr(line, "not found"))) {
            libraries.problem = explain(line); /* a missing symbol version leaves the status 0 */
        }
    }
    if (status != 0 && !libraries.problem)
        libraries.problem = text_of("its loader %s fails on it", loader);
    if (status != 0 && last_tried && access(last_tried, F_OK) == 0)
        add_path(&libraries, last_tried);
    buffer_free(&output);
    return libraries;
}

bool libraries_include(const struct libraries *libraries, const char *name, const char *path)
{
    const struct buffer *paths = &libraries->paths;
    struct stat wanted, found;
    for (const char *each = NULL; (each = argz_next(paths->bytes, paths->length, each));)
        if (strcmp(basename(each), name) == 0)
            return stat(path, &wanted) == 0 && stat(each, &found) == 0 &&
                   wanted.st_dev == found.st_dev && wanted.st_ino == found.st_ino;
    return false;
}

void libraries_free(struct libraries *libraries)
{
    buffer_free(&libraries->paths);
    buffer_free(&libraries->sought);
    free(libraries->problem);
}
