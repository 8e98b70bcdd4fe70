#include "machine/fabric/ledger.h"
#include "machine/fabric/node.h"

#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LEDGER_NAME "cnw-ledger"
#define LEDGER_LINK "/memfd:" LEDGER_NAME " (deleted)"
#define MOST_NODES  256
#define PATH_BYTES  64

struct ledger {
    uint64_t fates[FAULTS];
    uint32_t node_count;
    struct ledger_account {
        struct firmware_counters counters;
        int nic_memory_fd; /* where the node's kernel keeps its own counts; -1 if it is remote */
        uint64_t remote_copies;
    } nodes[MOST_NODES];
};

static struct ledger *own_ledger(void)
{
    static struct ledger *ledger;

    if (!ledger)
        ledger = map_shared_memory(make_shared_memory(LEDGER_NAME, sizeof *ledger), sizeof *ledger);
    return ledger;
}

static struct ledger_account *open_account(int nic_memory_fd)
{
    struct ledger *ledger = own_ledger();

    if (ledger->node_count == MOST_NODES)
        errx(EXIT_FAILURE, "there is no room for more than %d nodes", MOST_NODES);
    struct ledger_account *account = &ledger->nodes[ledger->node_count];

    account->nic_memory_fd = nic_memory_fd;
    __atomic_store_n(&ledger->node_count, ledger->node_count + 1, __ATOMIC_RELEASE);
    return account;
}

struct firmware_counters *ledger_add_node(int nic_memory_fd)
{
    return &open_account(nic_memory_fd)->counters;
}

struct ledger_account *ledger_add_remote(void)
{
    return open_account(-1);
}

void ledger_note(struct ledger_account *account, const struct firmware_counters *counters,
                 uint64_t copies)
{
    account->counters = *counters;
    account->remote_copies = copies;
}

uint64_t *ledger_fates(void)
{
    return own_ledger()->fates;
}

/* Mapped, not read, so that no count is torn. */
static const void *map_file(const char *path, size_t bytes)
{
    int fd = open(path, O_RDWR | O_CLOEXEC);

    if (fd < 0)
        err(EXIT_FAILURE, "cannot open %s", path);
    const void *memory = map_shared_memory(fd, bytes);

    close(fd);
    return memory;
}

static const struct ledger *find_ledger(int pid)
{
    const struct ledger *ledger = NULL;
    char pattern[PATH_BYTES];
    glob_t found = {0};

    (void)snprintf(pattern, sizeof pattern, "/proc/%d/fd/*", pid);
    glob(pattern, GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc && !ledger; i++) {
        char link[PATH_BYTES] = {0};

        if (readlink(found.gl_pathv[i], link, sizeof link - 1) > 0 &&
            strcmp(link, LEDGER_LINK) == 0)
            ledger = map_file(found.gl_pathv[i], sizeof *ledger);
    }
    globfree(&found);
    if (!ledger)
        errx(EXIT_FAILURE, "process %d is not a running fabric", pid);
    return ledger;
}

static uint64_t count_copies(int pid, const struct ledger_account *account)
{
    char path[PATH_BYTES];

    if (account->nic_memory_fd < 0)
        return account->remote_copies;
    (void)snprintf(path, sizeof path, "/proc/%d/fd/%d", pid, account->nic_memory_fd);
    return nic_count_copies(map_file(path, sizeof(struct nic_status)));
}

static void print_pool(const char **separator, const char *name, struct firmware_gauge pool)
{
    printf("%s\"%s\": {\"size\": %lu, \"most\": %lu, \"used\": %lu}", *separator, name, pool.size,
           pool.most, pool.used);
    *separator = ", ";
}

#define PRINT_COUNT(name) printf("\"" #name "\": %lu, ", account->counters.name);
#define PRINT_POOL(name)  print_pool(&separator, #name, account->counters.name);

static void print_node(int pid, const struct ledger_account *account)
{
    const char *separator = "";

    printf("{\"counters\": {");
    FIRMWARE_COUNTS(PRINT_COUNT)
    printf("\"messages_copied\": %lu}, \"pools\": {", count_copies(pid, account));
    FIRMWARE_POOLS(PRINT_POOL)
    printf("}}");
}

void ledger_report(int fabric_pid)
{
    const struct ledger *ledger = find_ledger(fabric_pid);
    const uint64_t *fates = ledger->fates;

    printf("{\"packets\": {\"dropped\": %lu, \"corrupted\": %lu, \"duplicated\": %lu, "
           "\"spared\": %lu}, \"nics\": [",
           fates[FAULT_DROP], fates[FAULT_CORRUPT], fates[FAULT_DUPLICATE], fates[FAULT_NONE]);
    for (uint32_t nid = 0; nid < ledger->node_count; nid++) {
        printf("%s", nid ? ", " : "");
        print_node(fabric_pid, &ledger->nodes[nid]);
    }
    printf("]}\n");
}
