/*
 * `full_disk HOW FILE BYTES` has rank 0 write a file in small pieces, and print the first call that
 * fails. HOW is close, fsync, stdio, or exit, which leaves the file open.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TOLD 3

static void check(bool failed, const char *call)
{
    if (!failed)
        return;
    printf("%s: %s\n", call, strerrorname_np(errno));
    exit(TOLD);
}

int main(int argc, char **argv)
{
    static const char piece[5000];

    if (argc != 4)
        errx(EXIT_FAILURE, "usage: full_disk HOW FILE BYTES");
    if (strcmp(getenv("PMI_RANK") ?: "0", "0") != 0)
        return 0;
    const char *how = argv[1];
    long bytes = strtol(argv[3], NULL, 0);
    FILE *stream = fopen(argv[2], "w");
    if (!stream)
        err(EXIT_FAILURE, "%s", argv[2]);
    bool uses_stdio = strcmp(how, "stdio") == 0;
    while (bytes > 0) {
        long count = uses_stdio ? (long)fwrite(piece, 1, sizeof piece, stream)
                                : write(fileno(stream), piece, sizeof piece);
        check(count < 0 || ferror(stream), "write");
        bytes -= count;
    }
    if (strcmp(how, "fsync") == 0)
        check(fsync(fileno(stream)) < 0, "fsync");
    if (strcmp(how, "exit") != 0)
        check(fclose(stream) != 0, "close");
    return 0;
}
