#include "os/yod/options.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "os/yod/noise.h"
#include "os/yod/support.h"

#define DEFAULT_STACK_BYTES (16 * MIB)
#define LEAST_STACK_BYTES   (128 * 1024)
#define MOST_BYTES          (1ULL << 40) /* of a stack or a heap */
#define DEFAULT_SEED        1
#define BITS_PER_UNIT       10 /* K is 2^10, M is 2^20 and so on */

struct option {
    const char *name;
    /* Takes the next word if the option has a `value`, else `implied`. False refuses it. */
    bool (*set)(struct options *options, const char *word);
    const char *value; /* its name in the usage message */
    const char *implied;
    const char *expected; /* what a refused value should have been */
    const char *help;
};

static const char *const target_names[] = {
    [TARGET_CNW] = "cnw",
    [TARGET_CNL] = "cnl",
    [TARGET_CNL_TUNED] = "cnl-tuned",
};

const char *target_name(enum target target)
{
    return target_names[target];
}

/* Reads the positive number that `word` begins with. Returns what follows it, or NULL. */
static const char *parse_number(const char *word, uint64_t *number)
{
    char *rest;
    errno = 0;
    *number = strtoull(word, &rest, 10);
    return isdigit((unsigned char)*word) && errno == 0 && *number > 0 ? rest : NULL;
}

static bool parse_count(const char *word, uint32_t *count)
{
    uint64_t number;
    const char *rest = parse_number(word, &number);
    *count = (uint32_t)number;
    return rest && !*rest && number <= INT32_MAX;
}

/* A number of bytes, or of K, M, G or T, which may be spelled as in 2G, 2GB or 2GiB. */
static bool parse_size(const char *word, uint64_t *bytes)
{
    static const char units[] = "KMGT";
    const char *rest = parse_number(word, bytes);
    if (!rest || !*rest)
        return rest != NULL;
    const char *unit = strchr(units, toupper((unsigned char)*rest++));
    if (!unit || (*rest && strcasecmp(rest, "B") != 0 && strcasecmp(rest, "iB") != 0))
        return false;
    return !__builtin_mul_overflow(*bytes, 1ULL << (BITS_PER_UNIT * (unit - units + 1)), bytes);
}

static bool set_ranks(struct options *options, const char *word)
{
    return parse_count(word, &options->ranks);
}

static bool set_ranks_per_node(struct options *options, const char *word)
{
    return parse_count(word, &options->ranks_per_node);
}

static bool set_depth(struct options *options, const char *word)
{
    return parse_count(word, &options->depth);
}

static bool set_stack(struct options *options, const char *word)
{
    return parse_size(word, &options->stack_bytes) && options->stack_bytes >= LEAST_STACK_BYTES &&
           options->stack_bytes <= MOST_BYTES;
}

static bool set_heap(struct options *options, const char *word)
{
    return parse_size(word, &options->heap_bytes) && options->heap_bytes <= MOST_BYTES;
}

static bool set_switch(struct options *options, const char *word)
{
    options->small_pages |= strcmp(word, "small_pages") == 0;
    options->core_files |= strcmp(word, "core") == 0;
    options->stats |= strcmp(word, "stats") == 0;
    options->strace |= strcmp(word, "strace") == 0;
    return true;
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
    char *rest;
    options->seeded = true;
    options->seed = strtoull(word, &rest, 10);
    return isdigit((unsigned char)*word) && !*rest && options->seed <= UINT32_MAX;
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

static bool set_action(struct options *options, const char *word)
{
    options->action = strcmp(word, "help") == 0 ? ACTION_HELP : ACTION_VERSION;
    return true;
}

#define RANK_COUNT "a number of ranks from 1 to 2147483647"

static const struct option table[] = {
    {"sz", set_ranks, "N", .expected = RANK_COUNT, .help = "run N ranks (default 1)"},
    {"size", set_ranks, "N", .expected = RANK_COUNT, .help = "the same as -sz"},
    {"np", set_ranks, "N", .expected = RANK_COUNT, .help = "the same as -sz"},
    {"SN", set_ranks_per_node, .implied = "1", .help = "one rank on each node (the default)"},
    {"VN", set_ranks_per_node, .implied = "2", .help = "the same as -VN2"},
    {"VN2", set_ranks_per_node, .implied = "2", .help = "two ranks on each node"},
    {"VN3", set_ranks_per_node, .implied = "3", .help = "three ranks on each node"},
    {"VN4", set_ranks_per_node, .implied = "4", .help = "four ranks on each node"},
    {"d", set_depth, "N", .expected = "a number of cores, 1 or more",
     .help = "give each rank N cores, for its threads (default 1)"},
    {"stack", set_stack, "SIZE", .expected = "a size from 128K to 1T",
     .help = "each rank's stack (default 16M)"},
    {"heap", set_heap, "SIZE", .expected = "a size such as 64M, up to 1T",
     .help = "each rank's heap (default: its share of all that is left)"},
    {"small_pages", set_switch, .implied = "small_pages",
     .help = "use 4 KB pages instead of 2 MB ones"},
    {"core", set_switch, .implied = "core",
     .help = "on CNW, a rank that faults leaves the file core.RANK"},
    {"noise", set_noise, "SPEC", .expected = NOISE_SYNTAX,
     .help = "on CNW, inject detours: catamount, or as in 1000Hz:25us:aligned:ranks=0-3"},
    {"stats", set_switch, .implied = "stats",
     .help = "end with each rank's cores, interrupts, kernel entries and page faults"},
    {"strace", set_switch, .implied = "strace",
     .help = "print each request that a rank ships to yod, and its result"},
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
    {"help", set_action, .implied = "help", .help = "print this message"},
    {"Version", set_action, .implied = "version", .help = "print the version"},
};

void options_print_usage(FILE *stream)
{
    fputs("usage: yod [options] program [arguments]\n\n"
          "Runs a program on compute nodes. With no machine up, boots one for the job.\n"
          "Any unambiguous prefix of an option will do.\n\n",
          stream);
    for (const struct option *option = table; option < table + COUNT_OF(table); option++)
        fprintf(stream, "  -%-11s %-6s %s\n", option->name, option->value ? option->value : "",
                option->help);
}

/* Finds the option that `word` names or abbreviates. Failing that, returns NULL and complains. */
static const struct option *find_option(const char *word, char **complaint)
{
    const char *name = word + (word[1] == '-' ? 2 : 1);
    const struct option *found = NULL;
    const struct option *rival = NULL;
    for (const struct option *option = table; option < table + COUNT_OF(table); option++) {
        if (strcmp(option->name, name) == 0)
            return option;
        if (*name && strncmp(option->name, name, strlen(name)) == 0) {
            rival = found;
            found = option;
        }
    }
    if (found && !rival)
        return found;
    *complaint = found ? text_of("%s could be -%s or -%s", word, rival->name, found->name)
                       : text_of("unknown option %s", word);
    return NULL;
}

static char *check_together(const struct options *options)
{
    if (!options->command[0])
        return text_of("no program was named");
    if (options->accelerated && options->target != TARGET_CNW)
        return text_of("-portals ap needs -target cnw: Linux nodes have generic Portals only");
    if (options->noise[0].period_ns && options->target != TARGET_CNW)
        return text_of("-noise needs -target cnw: Linux makes noise of its own");
    if (options->core_files && options->target != TARGET_CNW)
        return text_of("-core needs -target cnw");
    return NULL;
}

char *options_parse(struct options *options, char **words)
{
    *options = (struct options){.ranks = 1, .ranks_per_node = 1, .depth = 1, .seed = DEFAULT_SEED};
    options->stack_bytes = DEFAULT_STACK_BYTES;
    while (*words && **words == '-') {
        const char *word = *words++;
        if (strcmp(word, "--") == 0)
            break;
        char *complaint = NULL;
        const struct option *option = find_option(word, &complaint);
        if (!option)
            return complaint;
        const char *value = option->value ? *words++ : option->implied;
        if (!value)
            return text_of("-%s needs %s", option->name, option->expected);
        if (!option->set(options, value))
            return text_of("-%s needs %s, not '%s'", option->name, option->expected, value);
    }
    options->command = words;
    options->seeded |= options->exact_clock;
    options->ranks_per_node = MIN(options->ranks_per_node, options->ranks);
    return options->action == ACTION_RUN ? check_together(options) : NULL;
}
