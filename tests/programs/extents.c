/* `stack N` and `heap N` use that many megabytes. -DBALLAST=N puts N more in the executable. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MEGABYTE (1L << 20)
#define PAGE     4096

#ifdef BALLAST
static volatile char ballast[BALLAST * MEGABYTE] = {1, [BALLAST * MEGABYTE - 1] = 2};
#endif

static void touch(volatile char *memory, long bytes)
{
    for (long i = bytes - 1; i >= 0; i -= PAGE)
        memory[i] = 1;
}

int main(int argc, char **argv)
{
    long bytes = argc > 2 ? strtol(argv[2], NULL, 10) * MEGABYTE : 0;

    if (bytes && strcmp(argv[1], "stack") == 0) {
        char array[bytes];
        touch(array, bytes);
    } else if (bytes) {
        char *block = malloc(bytes);
        if (!block)
            return puts("no memory") < 0;
        touch(block, bytes);
        free(block);
    }
#ifdef BALLAST
    printf("%d %d ", ballast[0], ballast[sizeof ballast - 1]);
#endif
    return puts("fits") < 0;
}
