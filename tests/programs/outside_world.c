/* Does one of the things through which the host could get into a job on the exact clock. */
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#define REPEATS (1 << 15) /* enough to fill yod's queue of output */

static char input[BUFSIZ];

static void look(void)
{
    struct timespec now;
    uint64_t random, from_device;
    FILE *device = fopen("/dev/urandom", "rb");

    clock_gettime(CLOCK_REALTIME, &now);
    if (getrandom(&random, sizeof random, GRND_INSECURE) != sizeof random || !device ||
        fread(&from_device, sizeof from_device, 1, device) != 1)
        exit(EXIT_FAILURE);
    fclose(device);
    printf("%ld.%09ld %d %p %" PRIx64 " %" PRIx64 "\n", now.tv_sec, now.tv_nsec, getpid(),
           (void *)&now, random, from_device);
}

static void repeat(void)
{
    size_t length = fread(input, 1, sizeof input, stdin);

    for (int i = 0; i < REPEATS; i++)
        fwrite(input, 1, length, stdout);
}

int main(int count, char **arguments)
{
    const char *action = arguments[count - 1];

    puts("running");
    fflush(stdout);
    if (strcmp(action, "poll") == 0)
        poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, -1);
    if (strcmp(action, "look") == 0)
        look();
    else if (strcmp(action, "repeat") == 0)
        repeat();
    else if (fgets(input, sizeof input, stdin))
        fputs(input, stdout);
    return EXIT_SUCCESS;
}
