/* Writes argv[1] numbered lines, each in several pieces, and then a last word with no newline. */
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    const char *rank = getenv("PMI_RANK");
    long lines = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    setvbuf(stdout, NULL, _IONBF, 0);
    for (long line = 0; line < lines; line++) {
        printf("rank %s ", rank);
        printf("line %ld", line);
        putchar('\n');
    }
    fputs("end", stderr);
    return 0;
}
