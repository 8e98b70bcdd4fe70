#include "options.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DECIMAL 10

static const struct setting *find_setting(const struct setting *settings, const char *word)
{
    if (strncmp(word, "--", 2) != 0)
        return NULL;
    const char *name = word + 2;
    size_t length = strcspn(name, "=");
    for (; settings->name; settings++)
        if (strlen(settings->name) == length && strncmp(settings->name, name, length) == 0)
            return settings;
    return NULL;
}

/* Stores the number in `text`. Returns false if it is none, or is out of range. */
static bool store(const struct setting *setting, const char *text)
{
    char *suffix = NULL;
    errno = 0;
    long number = strtol(text, &suffix, DECIMAL);
    if (errno || suffix == text)
        return false;

    long unit = 1;
    if (strcmp(suffix, "K") == 0)
        unit = KIBI;
    else if (strcmp(suffix, "M") == 0)
        unit = MEBI;
    else if (*suffix)
        return false;

    if (number < 0 || number > setting->maximum / unit || number * unit < setting->minimum)
        return false;
    *setting->value = number * unit;
    return true;
}

/* Reads the option at `words`. Returns how many words it took; a bad one leaves an error. */
static int parse_option(const struct setting *settings, char **words, struct parsed_options *parsed)
{
    const struct setting *setting = find_setting(settings, words[0]);
    if (!setting) {
        snprintf(parsed->error, sizeof parsed->error, "unknown option '%s'; try --help", words[0]);
        return 1;
    }
    const char *equals = strchr(words[0], '=');
    const char *text = equals ? equals + 1 : words[1];
    if (!text || !store(setting, text))
        snprintf(parsed->error, sizeof parsed->error,
                 "--%s takes a whole number from %ld to %ld, not '%s'", setting->name,
                 setting->minimum, setting->maximum, text ? text : "");
    return equals || !text ? 1 : 2;
}

struct parsed_options options_parse(const struct setting *settings, char **words)
{
    struct parsed_options parsed = {.operands = words};
    char **next_operand = words;
    while (*words && !parsed.help && !parsed.error[0]) {
        if (strcmp(*words, "--help") == 0 || strcmp(*words, "-h") == 0)
            parsed.help = true;
        else if (**words == '-')
            words += parse_option(settings, words, &parsed);
        else
            *next_operand++ = *words++;
    }
    *next_operand = NULL;
    return parsed;
}

void options_print_help(const struct setting *settings)
{
    for (; settings->name; settings++)
        printf("  --%-14s %s (default %ld)\n", settings->name, settings->help, *settings->value);
    printf("\nA number may end in K (1024) or M (1048576).\n");
}
