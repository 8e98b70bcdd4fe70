/* The two programs that yod itself runs: the job's loader, and `cnw lease`. */
#ifndef YOD_CHILD_H
#define YOD_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

struct child {
    pid_t pid;
    int input;  /* a pipe to its standard input */
    int output; /* and from its standard output */
};

/*
 * Runs `command` out of reach of the terminal's signals, or gives up. With `capture_errors` its
 * standard error joins its output; otherwise it is yod's.
 */
struct child child_start(char *const *command, char *const *environment, bool capture_errors);

#endif
