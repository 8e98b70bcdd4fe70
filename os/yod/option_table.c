#include "os/yod/option_table.h"

#include "os/yod/noise.h"
#include "os/yod/support.h"
#include "os/yod/values.h"

#define LEAST_STACK_BYTES (128 * KIB)
#define LEAST_TMP_BYTES   (4 * MIB)
#define LEAST_POOL_BYTES  (16 * MIB)
#define MOST_BYTES        (1ULL << 40) /* of any size that an option gives */

static const char *const target_names[] = {
    [TARGET_CNW] = "cnw",
    [TARGET_CNL] = "cnl",
    [TARGET_CNL_TUNED] = "cnl-tuned",
};

const char *target_name(enum target target)
{
    return target_names[target];
}

static bool set_ranks(struct options *options, const char *word)
{
    options->part.ranks = 0;
    options->part.takes_all = strcmp(word, "all") == 0;
    return options->part.takes_all || parse_count(word, &options->part.ranks);
}

static bool set_ranks_per_node(struct options *options, const char *word)
{
    return parse_count(word, &options->part.ranks_per_node);
}

static bool set_depth(struct options *options, const char *word)
{
    return parse_count(word, &options->part.depth);
}

/* `cnw lease` reads it. */
static bool set_list(struct options *options, const char *word)
{
    options->part.list = word;
    return *word && !word[strspn(word, "0123456789,.")];
}

static bool set_kind(struct options *options, const char *word)
{
    options->part.kind = word;
    return *word && !strchr(word, ':');
}

static bool set_stack(struct options *options, const char *word)
{
    uint64_t *bytes = &options->part.stack_bytes;
    return parse_size(word, bytes) && *bytes >= LEAST_STACK_BYTES && *bytes <= MOST_BYTES;
}

static bool set_heap(struct options *options, const char *word)
{
    return parse_size(word, &options->part.heap_bytes) && options->part.heap_bytes <= MOST_BYTES;
}

static bool set_tmp(struct options *options, const char *word)
{
    options->tmp_bytes = JOB_TMP_HOST;
    return strcmp(word, "host") == 0 ||
           (parse_size(word, &options->tmp_bytes) && options->tmp_bytes >= LEAST_TMP_BYTES &&
            options->tmp_bytes <= MOST_BYTES);
}

static bool set_pool(struct options *options, const char *word)
{
    uint64_t *bytes = &options->pool_bytes;
    return parse_size(word, bytes) && *bytes >= LEAST_POOL_BYTES && *bytes <= MOST_BYTES;
}

static bool set_variable(struct options *options, const char *word)
{
    struct part *part = &options->part;
    if (*word == '=' || !strchr(word, '=') || part->setting_count == MOST_SETTINGS)
        return false;
    part->settings[part->setting_count++] = word;
    return true;
}

static bool set_switch(struct options *options, const char *word)
{
    options->part.small_pages |= strcmp(word, "small_pages") == 0;
    options->scatter |= strcmp(word, "scatter") == 0;
    options->lists_files |= strcmp(word, "files") == 0;
    options->label |= strcmp(word, "label") == 0;
    options->core_files |= strcmp(word, "core") == 0;
    options->stats |= strcmp(word, "stats") == 0;
    options->strace |= strcmp(word, "strace") == 0;
    options->times |= strcmp(word, "times") == 0;
    options->witness |= strcmp(word, "witness") == 0;
    return true;
}

static bool set_load_file(struct options *options, const char *word)
{
    options->load_file = word;
    return *word != '\0';
}

static bool set_time_limit(struct options *options, const char *word)
{
    uint64_t seconds;
    options->has_time_limit = parse_whole(word, INT32_MAX, &seconds);
    options->time_limit = (uint32_t)seconds;
    return options->has_time_limit;
}

static bool set_noise(struct options *options, const char *word)
{
    return noise_parse(word, options->noise);
}

static bool set_target(struct options *options, const char *word)
{
    if (strcmp(word, "catamount") == 0)
        word = target_name(TARGET_CNW);
    else if (strcmp(word, "linux") == 0)
        word = target_name(TARGET_CNL);
    for (enum target target = 0; target < COUNT_OF(target_names); target++) {
        if (strcmp(word, target_name(target)) == 0) {
            options->target = target;
            return true;
        }
    }
    return false;
}

static bool set_portals(struct options *options, const char *word)
{
    options->accelerated = strcmp(word, "ap") == 0;
    return options->accelerated || strcmp(word, "gp") == 0;
}

static bool set_clock(struct options *options, const char *word)
{
    options->exact_clock = strcmp(word, "exact") == 0;
    return options->exact_clock || strcmp(word, "wall") == 0;
}

static bool set_seed(struct options *options, const char *word)
{
    options->seeded = true;
    return parse_whole(word, UINT32_MAX, &options->seed);
}

static bool set_memory(struct options *options, const char *word)
{
    return parse_size(word, &options->memory_bytes);
}

static bool set_machine(struct options *options, const char *word)
{
    options->machine = word;
    return *word != '\0';
}

static bool set_kernel(struct options *options, const char *word)
{
    options->kernel = word;
    return *word != '\0';
}

static bool set_action(struct options *options, const char *word)
{
    options->action = strcmp(word, "help") == 0 ? ACTION_HELP : ACTION_VERSION;
    return true;
}

#define RANK_COUNT     "a number of ranks from 1 to 2147483647, or all"
#define RANKS_PER_NODE "a number of ranks for each node, 1 or more"
#define FOR_PART       .is_for_part = true

const struct option option_table[] = {
    {"sz", set_ranks, "N", FOR_PART, .expected = RANK_COUNT,
     .help = "run N ranks (default 1), or with 'all' fill every free node"},
    {"size", set_ranks, "N", FOR_PART, .expected = RANK_COUNT, .help = "the same as -sz"},
    {"np", set_ranks, "N", FOR_PART, .expected = RANK_COUNT, .help = "the same as -sz"},
    {"n", set_ranks, "N", FOR_PART, .expected = RANK_COUNT, .help = "the same as -sz"},
    {"SN", set_ranks_per_node, FOR_PART, .implied = "1",
     .help = "one rank on each node (the default, unless xt.conf has another)"},
    {"VN", set_ranks_per_node, FOR_PART, .implied = "2", .expected = RANKS_PER_NODE,
     .help = "two ranks on each node; -VNn is n of them, as in -VN4"},
    {"d", set_depth, "N", FOR_PART, .expected = "a number of cores, 1 or more",
     .help = "give each rank N cores, for its threads (default 1)"},
    {"list", set_list, "NODES", FOR_PART, .expected = "a list of nodes such as 4,9..12",
     .help = "take nodes from this list, such as 4,9..12; with no size, all of them"},
    {"kind", set_kind, "NAME", FOR_PART, .expected = "the name of a kind of node",
     .help = "take only nodes of this kind"},
    {"stack", set_stack, "SIZE", FOR_PART, .expected = "a size from 128K to 1T",
     .help = "each rank's stack (default 16M)"},
    {"heap", set_heap, "SIZE", FOR_PART, .expected = "a size such as 64M, up to 1T",
     .help = "each rank's heap (default: its share of all that is left)"},
    {"small_pages", set_switch, FOR_PART, .implied = "small_pages",
     .help = "use 4 KB pages instead of 2 MB ones"},
    {"setenv", set_variable, "N=V", FOR_PART, .expected = "NAME=value, at most 64 times",
     .help = "set a variable for the ranks"},
    {"F", set_load_file, "FILE", .expected = "a file's name",
     .help = "run up to 32 programs, each on a line with any of the options above"},
    {"tmp", set_tmp, "SIZE", .expected = "a size from 4M to 1T, or host",
     .help = "each node's own /tmp (default: 1/32 of its memory), or host for none"},
    {"shm", set_pool, "SIZE", .expected = "a size from 16M to 1T",
     .help = "let a node's ranks share this much, as /dev/shm, and have MPI use it"},
    {"scatter", set_switch, .implied = "scatter", .help = "take nodes that lie far apart"},
    {"tlimit", set_time_limit, "N", .expected = "a number of seconds, or 0 for no limit",
     .help = "end the job after N seconds (default: $YOD_TIME_LIMIT, or none)"},
    {"label", set_switch, .implied = "label", .help = "begin each line of output with its rank"},
    {"strace", set_switch, .implied = "strace",
     .help = "print each request that a rank ships to yod, and its result"},
    {"core", set_switch, .implied = "core",
     .help = "on CNW, a rank that faults leaves the file core.RANK"},
    {"noise", set_noise, "SPEC", .expected = NOISE_SYNTAX,
     .help = "on CNW, inject detours: catamount, or as in 1000Hz:25us:aligned:ranks=0-3"},
    {"stats", set_switch, .implied = "stats",
     .help = "end with each rank's cores, interrupts, kernel entries and page faults"},
    {"times", set_switch, .implied = "times",
     .help = "end with the times that the job took to load, start up, run and exit"},
    {"witness", set_switch, .implied = "witness",
     .help = "have each rank say, as it exits, which kernel, cores and pages it had"},
    {"target", set_target, "OS", .expected = "cnw, cnl or cnl-tuned",
     .help = "the nodes' kernel: cnw (the default), cnl or cnl-tuned"},
    {"portals", set_portals, "MODE", .expected = "gp or ap",
     .help = "match messages in the kernel (gp, the default) or in the NIC (ap)"},
    {"clock", set_clock, "CLOCK", .expected = "wall or exact",
     .help = "real time (wall, the default) or simulated time (exact)"},
    {"seed", set_seed, "N", .expected = "a number from 0 to 4294967295",
     .help = "which run to repeat on the exact clock (default 1)"},
    {"memory", set_memory, "SIZE", .expected = "a size such as 512M or 2G",
     .help = "the memory of each node, such as 512M or 2G"},
    {"machine", set_machine, "NAME", .expected = "a machine's name or file",
     .help = "a running machine (see cnw boot), a model such as xt3, or a file"},
    {"kernel", set_kernel, "FILE", .expected = "a kernel image",
     .help = "boot this image of the kernel, and not the one that was built"},
    {"dry_run", set_switch, .implied = "files",
     .help = "list the files that would travel with the job, and run nothing"},
    {"help", set_action, .implied = "help", .help = "print this message"},
    {"Version", set_action, .implied = "version", .help = "print the version"},
    {0},
};
