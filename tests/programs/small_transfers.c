/* `small_transfers FILE COUNT BYTES` writes a file in small pieces and reads it back, timing both.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static double microseconds(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

int main(int argc, char **argv)
{
    static char piece[1 << 16];

    if (argc != 4 || strtoul(argv[3], NULL, 0) > sizeof piece)
        errx(EXIT_FAILURE, "usage: small_transfers FILE COUNT BYTES");
    long count = strtol(argv[2], NULL, 0), bytes = strtol(argv[3], NULL, 0);
    if (strcmp(getenv("PMI_RANK") ?: "0", "0") != 0)
        return 0;

    double start = microseconds();
    int fd = open(argv[1], O_WRONLY | O_CREAT | O_TRUNC, 0600);
    for (long i = 0; i < count; i++)
        if (write(fd, memset(piece, (char)i, bytes), bytes) != bytes)
            err(EXIT_FAILURE, "write");
    if (close(fd) < 0)
        err(EXIT_FAILURE, "close");

    double written = microseconds();
    fd = open(argv[1], O_RDONLY);
    for (long i = 0; i < count; i++)
        if (read(fd, piece, bytes) != bytes || piece[0] != (char)i || piece[bytes - 1] != (char)i)
            errx(EXIT_FAILURE, "piece %ld is wrong", i);
    close(fd);
    printf("write %.3f us, read %.3f us\n", (written - start) / (double)count,
           (microseconds() - written) / (double)count);
    return 0;
}
