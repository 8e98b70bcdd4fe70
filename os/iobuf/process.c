/* The start and the end of a process, and the making of others, which share its open files. */
#include <assert.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "os/iobuf/redirect.h"
#include "os/iobuf/table.h"

#define STATUS_BAD_PARAMS 2

EXPORT void _exit(int status)
{
    REAL(_exit)(table_finish() || status ? status : EXIT_FAILURE);
    __builtin_unreachable();
}
ALIAS(_Exit, _exit);

static void finish_quickly(void)
{
    if (!table_finish())
        _exit(EXIT_FAILURE);
}

/*
 * Registered before main's start registers the libraries' destructors, this runs after them, and so
 * after Fortran has closed its units. fcloseall does now what exit would do next.
 */
static void finish(int status, void *unused __attribute__((unused)))
{
    fcloseall();
    if (!table_finish() && status == 0)
        _exit(EXIT_FAILURE);
}

static void stop_writing(void)
{
    table_apply_to_written(file_stop_buffering);
}

static void stop_buffering(void)
{
    table_apply_to_all(file_stop_buffering);
}

__attribute__((constructor)) static void start(void)
{
    static struct params params;
    int error = errno;
    if (!params_parse(&params, getenv(PARAMS_VARIABLE) ?: "")) {
        say(PARAMS_VARIABLE ": %s", params.complaint);
        _exit(STATUS_BAD_PARAMS);
    }
    if (params.count > 0 && !stdio_redirect()) {
        say("nothing is buffered, since this C library's stdio cannot be redirected");
    } else if (params.count > 0) {
        on_exit(finish, NULL);
        at_quick_exit(finish_quickly);
        pthread_atfork(stop_buffering, NULL, table_restart);
        table_start(&params);
    }
    errno = error;
}

/* What a program wrote before it aborted is often why it did. */
EXPORT void abort(void)
{
    stop_writing();
    REAL(abort)();
    __builtin_unreachable();
}

/* A failed assertion calls abort from within the C library. */
EXPORT void __assert_fail(const char *claim, const char *file, unsigned line, const char *function)
{
    stop_writing();
    REAL(__assert_fail)(claim, file, line, function);
    __builtin_unreachable();
}

/* MPI_Abort has yod kill the rank, which never comes to exit. */
#define ABORTING(name)                                                                             \
    EXPORT int name(int communicator, int code)                                                    \
    {                                                                                              \
        int (*real)(int, int) = find_function("libmpi.so.12", #name);                              \
        stop_writing();                                                                            \
        return real(communicator, code);                                                           \
    }

ABORTING(MPI_Abort)
ABORTING(PMPI_Abort)

/* A child of the real vfork would change its parent's table. */
EXPORT pid_t vfork(void)
{
    return fork();
}

#define SHARING(type, name, parameters, ...)                                                       \
    EXPORT type name parameters                                                                    \
    {                                                                                              \
        stop_buffering();                                                                          \
        return REAL(name)(__VA_ARGS__);                                                            \
    }

#define SPAWN_PARAMETERS                                                                           \
    (pid_t * pid, const char *path, const posix_spawn_file_actions_t *actions,                     \
     const posix_spawnattr_t *attributes, char *const words[], char *const variables[])

/* clang-format off */
SHARING(int, system, (const char *command), command)
SHARING(FILE *, popen, (const char *command, const char *mode), command, mode)
SHARING(int, posix_spawn, SPAWN_PARAMETERS, pid, path, actions, attributes, words, variables)
SHARING(int, posix_spawnp, SPAWN_PARAMETERS, pid, path, actions, attributes, words, variables)
SHARING(int, execv, (const char *path, char *const words[]), path, words)
SHARING(int, execvp, (const char *path, char *const words[]), path, words)
SHARING(int, execve, (const char *path, char *const words[], char *const variables[]),
        path, words, variables)
SHARING(int, execvpe, (const char *path, char *const words[], char *const variables[]),
        path, words, variables)
SHARING(int, fexecve, (int fd, char *const words[], char *const variables[]), fd, words, variables)
/* clang-format on */

static int execute_list(int (*execute)(const char *, char *const[], char *const[]),
                        const char *path, const char *first, va_list rest, bool has_variables)
{
    va_list counted;
    size_t count = 1;
    va_copy(counted, rest);
    while (va_arg(counted, char *))
        count++;
    va_end(counted);
    char *words[count + 1];
    words[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        words[i] = va_arg(rest, char *);
    return execute(path, words, has_variables ? va_arg(rest, char **) : environ);
}

#define LISTING(name, execute, has_variables)                                                      \
    EXPORT int name(const char *path, const char *first, ...)                                      \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = execute_list(execute, path, first, rest, has_variables);                      \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

LISTING(execl, execve, false)
LISTING(execle, execve, true)
LISTING(execlp, execvpe, false)
