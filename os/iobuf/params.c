#include "os/iobuf/params.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#define MOST_SIZE     ((size_t)1 << 30)
#define MOST_COUNT    256
#define BITS_PER_UNIT 10 /* K is 2^10, M is 2^20 and G is 2^30 */
#define STREAMS       3

static const struct settings defaults = {.size = 1 << 20, .count = 4, .prefetch = 1};
static const char *const stream_names[STREAMS] = {"%stdin", "%stdout", "%stderr"};

const char *stream_name(int fd)
{
    return stream_names[fd];
}

__attribute__((format(printf, 2, 3))) static bool refuse(struct params *params, const char *format,
                                                         ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(params->complaint, sizeof params->complaint, format, values);
    va_end(values);
    return false;
}

static char *trimmed(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

/* Digits and then perhaps K, M or G, which may be spelled as in 2M, 2MB or 2MiB. */
static bool parse_number(const char *word, size_t least, size_t most, size_t *number)
{
    static const char units[] = "KMG";
    char *rest;
    if (!word || !isdigit((unsigned char)*word))
        return false;
    *number = strtoull(word, &rest, 10);
    if (*rest) {
        const char *unit = strchr(units, toupper((unsigned char)*rest++));
        if (!unit || *number > most ||
            (*rest && strcasecmp(rest, "B") != 0 && strcasecmp(rest, "iB") != 0))
            return false;
        *number <<= BITS_PER_UNIT * (unit - units + 1);
    }
    return *number >= least && *number <= most;
}

static bool parse_switch(struct params *params, struct settings *settings, const char *name,
                         bool has_value)
{
    bool unused; /* every transfer is synchronous, and yod never uses O_DIRECT */
    const struct {
        const char *name;
        bool *field, value;
    } switches[] = {
        {"verbose", &settings->verbose, true},
        {"ignore", &settings->ignore, true},
        {"shared", &settings->shared, true},
        {"noflush", &settings->noflush, true},
        {"eagerflush", &settings->eagerflush, true},
        {"lazyflush", &settings->eagerflush, false},
        {"sync", &unused, true},
        {"direct", &unused, true},
    };
    for (size_t i = 0; i < sizeof switches / sizeof *switches; i++) {
        if (strcmp(name, switches[i].name) == 0) {
            *switches[i].field = switches[i].value;
            return !has_value || refuse(params, "%s takes no value", name);
        }
    }
    return refuse(params,
                  "unknown option '%.60s'; the options are size, count, prefetch, verbose, ignore, "
                  "shared, noflush, eagerflush and lazyflush",
                  name);
}

static bool parse_option(struct params *params, struct settings *settings, char *value)
{
    size_t unused;
    const struct {
        const char *name;
        size_t *field, least, most;
        const char *expected;
    } numbers[] = {
        {"size", &settings->size, 1, MOST_SIZE, "a size such as 64K or 8M, up to 1G"},
        {"count", &settings->count, 1, MOST_COUNT, "a number from 1 to 256"},
        {"prefetch", &settings->prefetch, 0, MOST_COUNT, "a number from 0 to 256"},
        {"vbuffer_count", &unused, 0, MOST_SIZE, "a number"},
    };
    const char *name = trimmed(strsep(&value, "="));
    value = value ? trimmed(value) : NULL;
    if (!*name && !value)
        return true;
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (strcmp(name, numbers[i].name) == 0)
            return parse_number(value, numbers[i].least, numbers[i].most, numbers[i].field) ||
                   refuse(params, "%s needs %s, not '%.60s'", name, numbers[i].expected,
                          value ?: "");
    return parse_switch(params, settings, name, value != NULL);
}

static bool check_pattern(struct params *params, const char *pattern)
{
    if (!*pattern)
        return refuse(params, "an entry has options but no pattern; * matches every file");
    if (strncmp(pattern, "size=", strlen("size=")) == 0 ||
        strncmp(pattern, "count=", strlen("count=")) == 0 ||
        strncmp(pattern, "prefetch=", strlen("prefetch=")) == 0)
        return refuse(params, "'%.60s' must follow a pattern and a colon, as in '*:%.60s'", pattern,
                      pattern);
    for (int fd = 0; fd < STREAMS; fd++)
        if (strcmp(pattern, stream_names[fd]) == 0)
            return true;
    return *pattern != '%' ||
           refuse(params, "'%.60s' is none of %%stdin, %%stdout and %%stderr", pattern);
}

static bool parse_entry(struct params *params, char *options)
{
    struct entry *entry = &params->entries[params->count++];
    *entry = (struct entry){trimmed(strsep(&options, ":")), defaults};
    if (!check_pattern(params, entry->pattern))
        return false;
    for (char *option; (option = strsep(&options, ":"));)
        if (!parse_option(params, &entry->settings, option))
            return false;
    entry->settings.prefetch = MIN(entry->settings.prefetch, entry->settings.count - 1);
    return true;
}

bool params_parse(struct params *params, const char *text)
{
    *params = (struct params){.text = strdup(text)};
    params->entries = calloc(strlen(text) / 2 + 1, sizeof *params->entries);
    if (!params->text || !params->entries)
        return refuse(params, "%s", strerror(ENOMEM));
    for (char *rest = params->text, *entry; (entry = strsep(&rest, ","));)
        if (*trimmed(entry) && !parse_entry(params, entry))
            return false;
    return true;
}

void params_free(struct params *params)
{
    free(params->text);
    free(params->entries);
}

static const struct settings *settings_of(const struct entry *entry)
{
    return entry->settings.ignore ? NULL : &entry->settings;
}

const struct settings *params_for_file(const struct params *params, const char *path)
{
    for (const struct entry *entry = params->entries; entry < params->entries + params->count;
         entry++)
        if (*entry->pattern != '%' && (fnmatch(entry->pattern, path, 0) == 0 ||
                                       fnmatch(entry->pattern, basename(path), 0) == 0))
            return settings_of(entry);
    return NULL;
}

const struct settings *params_for_stream(const struct params *params, int fd)
{
    for (size_t i = 0; i < params->count; i++)
        if (strcmp(params->entries[i].pattern, stream_names[fd]) == 0)
            return settings_of(&params->entries[i]);
    return NULL;
}
