/*
 * cnw-fabric: every emulated node's NIC, and the network between them and the service node.
 *
 * It prints "node N ready", "node N panicked" and "node N down" as they happen, and ends when its
 * standard input does. Each node takes the settings that come before it; by the wall clock there
 * are only the fault switch's. With --report it prints what another fabric has counted.
 *
 * With --ethernet it has a UDP socket. It is then the gateway of the --remote nodes or, with
 * --join, the NIC of one node that belongs to another fabric's machine.
 */
#include "machine/fabric/ethernet.h"
#include "machine/fabric/ledger.h"
#include "machine/fabric/lockstep.h"
#include "machine/fabric/reboot.h"
#include "machine/fabric/service.h"

#include <err.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <unistd.h>

#define USAGE                                                                                      \
    "usage: cnw-fabric --socket PATH [--clock wall|exact] [--reboots FD] [--set NAME=INTEGER]... " \
    "[--ethernet SOCKET_FD,KEY_FD,IMAGE,HEARTBEAT_MS [--join NID,CORES]] "                         \
    "[--node RAM_FD,DEVICE_FD,LOW_BYTES | --remote ADDRESS:PORT]...\n   or: cnw-fabric --report "  \
    "PID"
#define DEFAULT_STALL_SECONDS 30
#define LONGEST_HEARTBEAT_MS  3600000

static struct network network;
static struct model model = {.stall_seconds = DEFAULT_STALL_SECONDS};
static struct ethernet ethernet = {.socket_fd = -1};
static uint32_t next_nid, joining_cores;
static bool finished;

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

static int take_integer(const char *text)
{
    return (int)take_number(&text, '\0', INT_MAX);
}

static void add_node(const char *text)
{
    struct node_spec spec = {.model = model};

    spec.ram_fd = (int)take_number(&text, ',', INT_MAX);
    spec.device_fd = (int)take_number(&text, ',', INT_MAX);
    spec.low_bytes = take_number(&text, '\0', UINT64_MAX);
    (network.is_exact ? lockstep_attach : ivshmem_attach)(&network, next_nid++, &spec);
}

static void use_ethernet(const char *text)
{
    ethernet.socket_fd = (int)take_number(&text, ',', INT_MAX);
    ethernet_read_key(&ethernet, (int)take_number(&text, ',', INT_MAX));
    ethernet.image = take_number(&text, ',', UINT64_MAX);
    ethernet.heartbeat_ms = take_number(&text, '\0', LONGEST_HEARTBEAT_MS);
    model.limits.payload_bytes = ETHERNET_PAYLOAD_BYTES;
}

static void join(const char *text)
{
    next_nid = take_number(&text, ',', ETHERNET_MOST_NODES - 1);
    joining_cores = take_integer(text);
}

/* Returns the socket's path. A fabric that joins another has none. */
static const char *take_options(char **words)
{
    const char *path = NULL;

    for (; words[0] && words[1]; words += 2) {
        bool may_set_clock = strcmp(words[0], "--clock") == 0 && !network.ports;
        bool is_fault = strncmp(words[1], MODEL_FAULT_PREFIX, strlen(MODEL_FAULT_PREFIX)) == 0;

        if (strcmp(words[0], "--socket") == 0)
            path = words[1];
        else if (may_set_clock && strcmp(words[1], "exact") == 0)
            network.is_exact = true;
        else if (strcmp(words[0], "--set") == 0 && (network.is_exact || is_fault))
            model_set(&model, words[1]);
        else if (strcmp(words[0], "--node") == 0)
            add_node(words[1]);
        else if (strcmp(words[0], "--reboots") == 0 && !network.is_exact)
            reboot_listen(&network, take_integer(words[1]));
        else if (strcmp(words[0], "--ethernet") == 0 && !network.is_exact && !network.ports)
            use_ethernet(words[1]);
        else if (strcmp(words[0], "--join") == 0 && ethernet.socket_fd >= 0 && !network.ports)
            join(words[1]);
        else if (strcmp(words[0], "--remote") == 0 && ethernet.socket_fd >= 0 && !joining_cores)
            gateway_add(&network, next_nid++, ethernet_parse_address(words[1]));
        else if (!may_set_clock || strcmp(words[1], "wall") != 0)
            break;
    }
    if (words[0] || (joining_cores ? !network.ports || path : !path))
        errx(EXIT_FAILURE, USAGE);
    return path;
}

static void on_input(void *owner)
{
    char ignored[64];

    (void)owner;
    finished = read(STDIN_FILENO, ignored, sizeof ignored) <= 0;
}

static void run_by_wall_clock(void)
{
    if (joining_cores)
        uplink_start(&ethernet, (struct node *)network.ports, joining_cores);
    else
        service_open();
    if (!joining_cores && ethernet.socket_fd >= 0)
        gateway_start(&ethernet);
    while (!finished) {
        network_move(&network, wall_clock());
        network_serve(&network);
        uplink_run();
        int64_t next = gateway_run(network.now);

        next = MIN(next, network_next_event(&network));
        watch_wait(next == NEVER ? -1 : MAX(next - network.now, 0));
    }
    uplink_stop();
    gateway_stop();
}

int main(int argc, char **argv)
{
    static struct watch input = {STDIN_FILENO, on_input, NULL};

    if (argc == 3 && strcmp(argv[1], "--report") == 0) {
        ledger_report(take_integer(argv[2]));
        return EXIT_SUCCESS;
    }
    (void)signal(SIGPIPE, SIG_IGN);
    const char *path = take_options(argv + MIN(argc, 1));
    network.faults = model.faults;
    network.faults.fates = ledger_fates();
    watch_for(&input, EPOLLIN);
    if (path)
        service_listen(&network, &model, path);
    if (network.is_exact) {
        model_check(&model);
        torus_make(&network.torus, &model);
        lockstep_run(&network, &model, &finished);
    } else {
        run_by_wall_clock();
    }
    if (path)
        unlink(path);
    return EXIT_SUCCESS;
}
