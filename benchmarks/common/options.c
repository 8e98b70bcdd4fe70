#include "options.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DECIMAL 10

static bool is_option(const char *word, const char *name)
{
    if (strncmp(word, "--", 2) != 0)
        return false;
    const size_t length = strcspn(word + 2, "=");
    return strlen(name) == length && strncmp(name, word + 2, length) == 0;
}

/* Finds the word at `place`, and returns its length, or 0 past the last. */
static int word_at(const struct selection *selection, int place, const char **word)
{
    *word = selection->words;
    for (; place > 0 && **word; place--) {
        *word += strcspn(*word, "|");
        *word += **word == '|';
    }
    return (int)strcspn(*word, "|");
}

static bool store_word(const struct selection *selection, const char *text)
{
    const char *word = NULL;
    for (int place = 0, length; (length = word_at(selection, place, &word)); place++) {
        if (strncmp(word, text, length) == 0 && !text[length]) {
            *selection->value = place;
            return true;
        }
    }
    return false;
}

/* Stores the number in `text`. Returns false if it is none, or is out of range. */
static bool store_number(const struct setting *setting, const char *text)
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
static int parse_option(const struct setting *setting, const struct selection *selection,
                        char **words, char *error)
{
    while (setting->name && !is_option(words[0], setting->name))
        setting++;
    while (selection && selection->name && !is_option(words[0], selection->name))
        selection++;
    const char *equals = strchr(words[0], '=');
    const char *text = equals ? equals + 1 : words[1] ? words[1] : "";
    if (setting->name) {
        if (!store_number(setting, text))
            snprintf(error, OPTIONS_ERROR_BYTES,
                     "--%s takes a whole number from %ld to %ld, not '%s'", setting->name,
                     setting->minimum, setting->maximum, text);
    } else if (selection && selection->name) {
        if (!store_word(selection, text))
            snprintf(error, OPTIONS_ERROR_BYTES, "--%s takes one of %s, not '%s'", selection->name,
                     selection->words, text);
    } else {
        snprintf(error, OPTIONS_ERROR_BYTES, "unknown option '%s'; try --help", words[0]);
        return 1;
    }
    return equals || !words[1] ? 1 : 2;
}

struct parsed_options options_parse(const struct setting *settings,
                                    const struct selection *selections, char **words)
{
    struct parsed_options parsed = {.operands = words};
    char **next_operand = words;
    while (*words && !parsed.help && !parsed.error[0]) {
        if (strcmp(*words, "--help") == 0 || strcmp(*words, "-h") == 0)
            parsed.help = true;
        else if (**words == '-')
            words += parse_option(settings, selections, words, parsed.error);
        else
            *next_operand++ = *words++;
    }
    *next_operand = NULL;
    return parsed;
}

void options_print_help(const struct setting *settings, const struct selection *selections)
{
    for (; selections && selections->name; selections++) {
        const char *word = NULL;
        const int length = word_at(selections, *selections->value, &word);
        printf("  --%-14s %s: %s (default %.*s)\n", selections->name, selections->words,
               selections->help, length, word);
    }
    for (; settings->name; settings++) {
        printf("  --%-14s %s", settings->name, settings->help);
        if (*settings->value >= settings->minimum)
            printf(" (default %ld)", *settings->value);
        printf("\n");
    }
    printf("\nA number may end in K (1024) or M (1048576).\n");
}

void options_print_values(const struct setting *settings, const struct selection *selections)
{
    for (; selections && selections->name; selections++) {
        const char *word = NULL;
        const int length = word_at(selections, *selections->value, &word);
        printf(" %s=%.*s", selections->name, length, word);
    }
    for (; settings->name; settings++)
        printf(" %s=%ld", settings->name, *settings->value);
}
