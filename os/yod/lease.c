#include "os/yod/lease.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/yod/waits.h"

#define BOOT_PATIENCE      (7200 * SECOND) /* it may build an emulator; it has limits of its own */
#define RELEASE_PATIENCE   (30 * SECOND)
#define MAX_WORDS          16
#define CONSOLE_TAIL_BYTES (8 * KIB)
#define CONSOLE_TAIL_LINES 40

static char *cnw_beside_yod(void)
{
    char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        give_up("cannot find the folder that yod lies in: %s", strerror(errno));
    char *path = text_of("%s/cnw", dirname(self));
    free(self);
    return path;
}

static struct child start_holder(const struct options *options)
{
    char *words[MAX_WORDS] = {0};
    size_t count = 0;
    words[count++] = cnw_beside_yod();
    words[count++] = text_of("lease");
    words[count++] = text_of("--os=%s", target_name(options->target));
    words[count++] = text_of("--clock=%s", options->exact_clock ? "exact" : "wall");
    words[count++] = text_of("--nodes=%u", nodes_needed(options));
    words[count++] =
        text_of("--min-cores=%" PRIu64, (uint64_t)options->ranks_per_node * options->depth);
    if (options->memory_bytes)
        words[count++] = text_of("--memory=%" PRIu64, options->memory_bytes);
    if (options->seeded)
        words[count++] = text_of("--seed=%" PRIu64, options->seed);
    if (options->machine)
        words[count++] = text_of("--machine=%s", options->machine);
    struct child holder = child_start(words, environ, false);
    while (count > 0)
        free(words[--count]);
    return holder;
}

/* The answer is lines of key=value, up to an empty line or the holder's exit. */
static void read_answer(struct lease *lease)
{
    do {
        if (!descriptor_ready(lease->holder.output, POLLIN, BOOT_PATIENCE))
            give_up("no nodes after %d seconds: cnw lease does not answer",
                    (int)(BOOT_PATIENCE / SECOND));
    } while (buffer_read(&lease->answer, lease->holder.output) > 0 &&
             !strstr(lease->answer.bytes, "\n\n"));
}

static void take_nids(struct lease *lease, char *list)
{
    for (const char *nid; (nid = strsep(&list, ","));) {
        lease->nids = resize(lease->nids, lease->node_count + 1, sizeof *lease->nids);
        lease->nids[lease->node_count++] = (uint32_t)strtoul(nid, NULL, 10);
    }
}

/* Returns the reason for a refusal, or NULL. */
static const char *parse_answer(struct lease *lease)
{
    char *rest = lease->answer.bytes;
    for (char *value; (value = strsep(&rest, "\n"));) {
        const char *key = strsep(&value, "=");
        if (!value)
            continue;
        if (strcmp(key, "error") == 0)
            return value;
        if (strcmp(key, "fabric") == 0)
            lease->fabric = value;
        else if (strcmp(key, "consoles") == 0)
            lease->consoles = value;
        else if (strcmp(key, "nodes") == 0)
            take_nids(lease, value);
        else if (strcmp(key, "memory") == 0)
            lease->memory_bytes = strtoull(value, NULL, 10);
        else if (strcmp(key, "oversubscribed") == 0)
            lease->oversubscribed = strcmp(value, "1") == 0;
        else if (strcmp(key, "clock") == 0)
            lease->exact_clock = strcmp(value, "exact") == 0;
        else if (strcmp(key, "model") == 0)
            lease->model = value;
    }
    return NULL;
}

struct lease lease_acquire(const struct options *options)
{
    struct lease lease = {.holder = start_holder(options), .model = ""};
    read_answer(&lease);
    const char *refusal = parse_answer(&lease);
    if (!refusal && (!lease.fabric || !lease.consoles || lease.node_count != nodes_needed(options)))
        refusal = "cnw lease failed without giving a reason";
    if (refusal) {
        complain(refusal);
        lease_release(&lease);
        exit(STATUS_NOT_STARTED);
    }
    return lease;
}

static struct buffer read_end_of_file(const char *path, off_t length)
{
    struct buffer text = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        lseek(fd, -length, SEEK_END); /* fails on a shorter file, which is then read whole */
        buffer_read(&text, fd);
        close(fd);
    }
    return text;
}

struct buffer lease_console_tail(const struct lease *lease, uint32_t nid)
{
    char *path = text_of("%s/console-%u.log", lease->consoles, nid);
    struct buffer log = read_end_of_file(path, CONSOLE_TAIL_BYTES);
    free(path);

    const char *lines[CONSOLE_TAIL_LINES];
    size_t count = 0;
    char *rest = log.bytes;
    for (const char *line; (line = strsep(&rest, "\r\n"));)
        if (*line)
            lines[count++ % CONSOLE_TAIL_LINES] = line;
    struct buffer tail = {0};
    for (size_t i = count > CONSOLE_TAIL_LINES ? count - CONSOLE_TAIL_LINES : 0; i < count; i++)
        buffer_print(&tail, "    %s\n", lines[i % CONSOLE_TAIL_LINES]);
    buffer_free(&log);
    return tail;
}

void lease_release(struct lease *lease)
{
    close(lease->holder.input);
    if (descriptor_ready(lease->holder.output, POLLHUP, RELEASE_PATIENCE))
        waitpid(lease->holder.pid, NULL, 0);
    close(lease->holder.output);
    buffer_free(&lease->answer);
    free(lease->nids);
}
