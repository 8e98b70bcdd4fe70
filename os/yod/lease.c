#include "os/yod/lease.h"

#include <envz.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/yod/placement.h"
#include "os/yod/waits.h"

#define BOOT_PATIENCE      (7200 * SECOND) /* it may build an emulator; it has limits of its own */
#define RELEASE_PATIENCE   (30 * SECOND)
#define MAX_WORDS          (16 + MOST_PARTS)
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

static char *describe_part(const struct part *part)
{
    char *count = part->takes_all ? text_of(part->needs_whole_list ? "list" : "all")
                                  : text_of("%u", nodes_needed(part));
    char *word =
        text_of("--part=%s:%" PRIu64 ":%s:%s", count, (uint64_t)part->ranks_per_node * part->depth,
                part->kind ?: "", part->list ?: "");
    free(count);
    return word;
}

/* What `cnw status` shows of the job. */
static char *describe_job(const struct options *options)
{
    struct buffer text = {0};
    buffer_print(&text, "--label=");
    for (uint32_t i = 0; i < options->part_count; i++)
        for (char *const *word = options->parts[i].command; *word && text.length < KIB; word++)
            buffer_print(&text, "%s%.200s",
                         word > options->parts[i].command ? " "
                         : i                              ? " : "
                                                          : "",
                         *word);
    return text.bytes;
}

/* 0 if that depends on the nodes. */
static uint64_t ranks_asked(const struct options *options)
{
    uint64_t ranks = 0;
    for (uint32_t i = 0; i < options->part_count; i++) {
        if (options->parts[i].takes_all)
            return 0;
        ranks += options->parts[i].ranks;
    }
    return ranks;
}

static struct child start_holder(const struct options *options)
{
    char *words[MAX_WORDS] = {0};
    size_t count = 0;
    words[count++] = cnw_beside_yod();
    words[count++] = text_of("lease");
    words[count++] = text_of("--os=%s", target_name(options->target));
    words[count++] = text_of("--clock=%s", options->exact_clock ? "exact" : "wall");
    words[count++] = describe_job(options);
    for (uint32_t i = 0; i < options->part_count; i++)
        words[count++] = describe_part(&options->parts[i]);
    if (ranks_asked(options))
        words[count++] = text_of("--ranks=%" PRIu64, ranks_asked(options));
    if (options->scatter)
        words[count++] = text_of("--scatter");
    if (options->memory_bytes)
        words[count++] = text_of("--memory=%" PRIu64, options->memory_bytes);
    if (options->seeded)
        words[count++] = text_of("--seed=%" PRIu64, options->seed);
    if (options->machine)
        words[count++] = text_of("--machine=%s", options->machine);
    if (options->kernel)
        words[count++] = text_of("--kernel=%s", options->kernel);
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

/* The answer's value for a key, or NULL. Each of its lines ends with a NUL by now. */
static const char *field(const struct lease *lease, const char *key)
{
    return envz_get(lease->answer.bytes, lease->answer.length, key);
}

static bool says(const struct lease *lease, const char *key, const char *value)
{
    return strcmp(field(lease, key) ?: "", value) == 0;
}

/* Takes the next of a list's numbers, or clears `is_whole`. */
static uint64_t take_number(const char **list, bool *is_whole)
{
    char *end;
    uint64_t number = strtoull(*list, &end, 10);
    *is_whole &= end != *list;
    *list = end + (*end == ',');
    return number;
}

static bool take_nodes(struct lease *lease, const struct options *options)
{
    const char *counts = field(lease, "counts") ?: "", *nids = field(lease, "nodes") ?: "";
    const char *memories = field(lease, "node_memory") ?: "";
    size_t total = 0;
    bool is_whole = true;
    for (uint32_t i = 0; i < options->part_count; i++) {
        const struct part *part = &options->parts[i];
        total += lease->counts[i] = (uint32_t)take_number(&counts, &is_whole);
        is_whole &= part->takes_all ? lease->counts[i] > 0 : lease->counts[i] == nodes_needed(part);
    }
    lease->nids = allocate(total, sizeof *lease->nids);
    lease->memory_bytes = allocate(total, sizeof *lease->memory_bytes);
    for (size_t i = 0; i < total; i++) {
        lease->nids[i] = (uint32_t)take_number(&nids, &is_whole);
        lease->memory_bytes[i] = take_number(&memories, &is_whole);
    }
    return is_whole;
}

/* Returns the reason for a refusal, or NULL. */
static const char *parse_answer(struct lease *lease, const struct options *options)
{
    for (char *rest = lease->answer.bytes; strsep(&rest, "\n");)
        continue;
    if (field(lease, "error"))
        return field(lease, "error");
    lease->fabric = field(lease, "fabric");
    lease->consoles = field(lease, "consoles");
    lease->model = field(lease, "model") ?: "";
    lease->oversubscribed = says(lease, "oversubscribed", "1");
    lease->exact_clock = says(lease, "clock", "exact");
    if (!lease->fabric || !lease->consoles || !take_nodes(lease, options))
        return "cnw lease failed without giving a reason";
    return NULL;
}

struct lease lease_acquire(const struct options *options)
{
    struct lease lease = {.holder = start_holder(options)};
    read_answer(&lease);
    const char *refusal = parse_answer(&lease, options);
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
    free(lease->memory_bytes);
}
