#include "os/yod/child.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <unistd.h>

#include "os/yod/support.h"

enum {
    READ_END,
    WRITE_END,
};

struct child child_start(char *const *command, char *const *environment, bool capture_errors)
{
    int input[2];
    int output[2];
    if (pipe2(input, O_CLOEXEC) < 0 || pipe2(output, O_CLOEXEC) < 0)
        give_up("cannot make a pipe: %s", strerror(errno));

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input[READ_END], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output[WRITE_END], STDOUT_FILENO);
    if (capture_errors)
        posix_spawn_file_actions_adddup2(&actions, output[WRITE_END], STDERR_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);

    struct child child = {.input = input[WRITE_END], .output = output[READ_END]};
    int error = posix_spawn(&child.pid, command[0], &actions, &attributes, command, environment);
    if (error)
        give_up("cannot run %s: %s", command[0], strerror(error));
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close(input[READ_END]);
    close(output[WRITE_END]);
    return child;
}
