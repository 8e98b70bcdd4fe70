/*
 * cnw-fabric: every emulated node's NIC, and the network between them and the service node.
 *
 * It prints "node N ready", "node N panicked" and "node N down" as they happen, and ends when its
 * standard input does.
 */
#include "machine/fabric/node.h"
#include "machine/fabric/service.h"
#include "machine/fabric/watch.h"

#include <err.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

#define USAGE "usage: cnw-fabric --socket PATH [--node RAM_FD,DEVICE_FD,LOW_BYTES]..."

static uint64_t wall_clock(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/* Reads a number up to `limit` that `separator` ends, and moves past both. */
static uint64_t take_number(const char **text, char separator, uint64_t limit)
{
    char *end;

    errno = 0;
    uint64_t number = strtoull(*text, &end, 10);
    if (errno || end == *text || *end != separator || number > limit)
        errx(EXIT_FAILURE, USAGE);
    *text = end + 1;
    return number;
}

static struct node_spec parse_node(const char *text)
{
    struct node_spec spec;

    spec.ram_fd = (int)take_number(&text, ',', INT_MAX);
    spec.device_fd = (int)take_number(&text, ',', INT_MAX);
    spec.low_bytes = take_number(&text, '\0', UINT64_MAX);
    return spec;
}

static void on_input(void *owner)
{
    char ignored[64];

    *(bool *)owner = read(STDIN_FILENO, ignored, sizeof ignored) <= 0;
}

int main(int argc, char **argv)
{
    static struct network network;
    const char *path = NULL;
    uint32_t nodes = 0;

    (void)signal(SIGPIPE, SIG_IGN);
    for (int i = 1; i < argc; i += 2) {
        if (i + 1 < argc && strcmp(argv[i], "--socket") == 0) {
            path = argv[i + 1];
        } else if (i + 1 < argc && strcmp(argv[i], "--node") == 0) {
            struct node_spec spec = parse_node(argv[i + 1]);
            node_attach(&network, nodes++, &spec);
        } else {
            errx(EXIT_FAILURE, USAGE);
        }
    }
    if (!path)
        errx(EXIT_FAILURE, USAGE);

    bool finished = false;
    struct watch input = {STDIN_FILENO, on_input, &finished};
    watch_for(&input, EPOLLIN);
    service_listen(&network, path);
    while (!finished) {
        uint64_t now = wall_clock();
        uint64_t next = network_step(&network, now);

        watch_wait(next == FIRMWARE_IDLE ? -1 : (int64_t)(next > now ? next - now : 0));
    }
    unlink(path);
    return EXIT_SUCCESS;
}
