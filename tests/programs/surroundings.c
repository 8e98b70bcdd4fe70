/* Prints what a rank is given: its rank, directory, $GREETING, arguments and first line of input.
 */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char *variable(const char *name)
{
    return getenv(name) ?: "unset";
}

int main(int argc, char **argv)
{
    char directory[PATH_MAX];
    char input[LINE_MAX];
    printf("%s of %s|%s|%s", variable("PMI_RANK"), variable("PMI_SIZE"),
           getcwd(directory, sizeof directory) ?: "nowhere", variable("GREETING"));
    for (int i = 1; i < argc; i++)
        printf("|%s", argv[i]);
    printf("|%s", fgets(input, sizeof input, stdin) ?: "no input\n");
    fprintf(stderr, "terminal %d\n", isatty(STDOUT_FILENO));
    return 0;
}
