#include "os/yod/options.h"

#include <ctype.h>
#include <stdlib.h>

#include "os/yod/option_table.h"
#include "os/yod/support.h"

#define DEFAULT_STACK_BYTES (16 * MIB)
#define DEFAULT_SEED        1

void options_print_usage(FILE *stream)
{
    fputs("usage: yod [options] program [arguments]\n"
          "       yod [options] -F file\n\n"
          "Runs a program on compute nodes. With no machine up, boots one for the job.\n"
          "Any unambiguous prefix of an option will do.\n\n",
          stream);
    for (const struct option *option = option_table; option->name; option++)
        fprintf(stream, "  -%-11s %-6s %s\n", option->name, option->value ? option->value : "",
                option->help);
}

/* The n of -VNn, or NULL. */
static const char *number_within(const char *word)
{
    const char *name = word + strspn(word, "-");
    return starts_with(name, "VN") && isdigit((unsigned char)name[2]) ? name + 2 : NULL;
}

/* Finds the option that `word` names or abbreviates. Failing that, returns NULL and complains. */
static const struct option *find_option(const char *word, char **complaint)
{
    const char *name = number_within(word) ? "VN" : word + (word[1] == '-' ? 2 : 1);
    const struct option *found = NULL;
    const struct option *rival = NULL;
    for (const struct option *option = option_table; option->name; option++) {
        if (strcmp(option->name, name) == 0)
            return option;
        if (*name && starts_with(option->name, name)) {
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

bool option_has_value(const char *word)
{
    char *complaint = NULL;
    const struct option *option = find_option(word, &complaint);
    free(complaint);
    return option && option->value;
}

static char *set(struct options *options, const struct option *option, const char *value)
{
    if (!value)
        return text_of("-%s needs %s", option->name, option->expected);
    if (!option->set(options, value))
        return text_of("-%s needs %s, not '%s'", option->name, option->expected, value);
    return NULL;
}

/* Reads the options that the words begin with, and leaves the rest as the part's command. */
static char *take_options(struct options *options, char **words, bool only_for_part)
{
    char *complaint = NULL;
    for (; !complaint && *words && **words == '-' && strcmp(*words, "--") != 0; words++) {
        const char *word = *words;
        const struct option *option = find_option(word, &complaint);
        if (!option)
            break;
        if (only_for_part && !option->is_for_part)
            return text_of("-%s is for the whole job, so it belongs before the first program or -F",
                           option->name);
        if (option->value)
            complaint = set(options, option, words[1] ? *++words : NULL);
        else
            complaint = set(options, option, number_within(word) ?: option->implied);
    }
    options->part.command = words + (*words && strcmp(*words, "--") == 0);
    return complaint;
}

static char *keep_part(struct options *options)
{
    struct part part = options->part;
    if (!part.command[0])
        return text_of("no program was named");
    if (options->part_count == MOST_PARTS)
        return text_of("a job has at most %d programs", MOST_PARTS);
    options->parts[options->part_count++] = part;
    return NULL;
}

char *options_add_part(struct options *options, char **words)
{
    const struct part shared = options->part;
    options->part.ranks = 0;
    options->part.takes_all = false;
    options->part.list = NULL;
    char *complaint = take_options(options, words, true);
    if (!options->part.list && shared.list) { /* which parts may share, so none takes it all */
        options->part.list = shared.list;
        options->part.ranks += !options->part.ranks && !options->part.takes_all;
    }
    complaint = complaint ?: keep_part(options);
    options->part = shared;
    return complaint;
}

static char *check_together(const struct options *options)
{
    if (options->load_file && options->part.command[0])
        return text_of("-F names the programs, so %s cannot follow it", options->part.command[0]);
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
    *options = (struct options){
        .part = {.depth = 1, .stack_bytes = DEFAULT_STACK_BYTES},
        .seed = DEFAULT_SEED,
    };
    char *complaint = take_options(options, words, false);
    if (complaint || options->action != ACTION_RUN)
        return complaint;
    options->seeded |= options->exact_clock;
    return check_together(options) ?: options->load_file ? NULL : keep_part(options);
}
