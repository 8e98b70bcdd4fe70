/*
 * Speaks PMI itself. In each of so many rounds, or without end, every rank puts a new value under
 * its key, waits in a barrier and checks everybody's. It says when the first round is over.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "os/include/job.h"

#define LINE_BYTES (2 * JOB_VALUE_BYTES)

static int number_in(const char *variable)
{
    return (int)strtol(getenv(variable) ?: "0", NULL, 10);
}

/* A node has room for the short values of eight ranks, and for only some of their long ones. */
static int length_in(long round)
{
    return round % 2 ? JOB_VALUE_BYTES : 8;
}

static void expect(const char *expected)
{
    char reply[LINE_BYTES] = "";
    for (size_t length = 0; !strchr(reply, '\n'); length = strlen(reply))
        if (read(JOB_PMI_FD, reply + length, sizeof reply - 1 - length) <= 0)
            err(1, "no reply");
    if (strcmp(reply, expected) != 0)
        errx(1, "expected %s and got %s", expected, reply);
}

/* In one write, since a node answers only whole requests. */
static void ask(const char *request, const char *expected)
{
    if (write(JOB_PMI_FD, request, strlen(request)) != (ssize_t)strlen(request))
        err(1, "cannot ask");
    expect(expected);
}

static void play(long round, int rank, int size)
{
    char request[LINE_BYTES], expected[LINE_BYTES];

    snprintf(request, sizeof request, "cmd=put kvsname=job key=k%d value=%0*ld\n", rank,
             length_in(round), round * size + rank);
    ask(request, "cmd=put_result rc=0\n");
    ask("cmd=barrier_in\n", "cmd=barrier_out rc=0\n");
    for (int other = 0; other < size; other++) {
        snprintf(request, sizeof request, "cmd=get kvsname=job key=k%d\n", other);
        snprintf(expected, sizeof expected, "cmd=get_result rc=0 value=%0*ld\n", length_in(round),
                 round * size + other);
        ask(request, expected);
    }
    ask("cmd=barrier_in\n", "cmd=barrier_out rc=0\n");
}

int main(int argc, char **argv)
{
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : -1;

    for (long round = 0; round != rounds; round++) {
        play(round, number_in("PMI_RANK"), number_in("PMI_SIZE"));
        if (round == 0)
            dprintf(STDOUT_FILENO, "begun\n");
    }
}
