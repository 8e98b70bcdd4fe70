#include "os/yod/noise.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "os/yod/support.h"

#define NS_PER_SECOND      1e9
#define SHORTEST_PERIOD_NS 2e4
#define LONGEST_PERIOD_NS  1e15

struct unit {
    const char *name;
    double factor;
};

/* A tick takes just what an interrupt does. */
static const struct job_noise catamount[JOB_NOISE_SOURCES] = {
    {.period_ns = 100000000},
    {.period_ns = 1000000000, .duration_ns = 10000},
};

static bool parse_quantity(const char *word, const struct unit *units, double *value)
{
    char *unit;
    if (!word || !isdigit((unsigned char)*word))
        return false;
    *value = strtod(word, &unit);
    for (; units->name; units++) {
        if (strcasecmp(unit, units->name) == 0) {
            *value *= units->factor;
            return true;
        }
    }
    return false;
}

static bool parse_source(char **rest, const char *frequency, struct job_noise *source)
{
    static const struct unit frequencies[] = {{"Hz", 1}, {"kHz", 1e3}, {0}};
    static const struct unit times[] = {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}, {0}};
    double hertz, duration_ns;
    if (!parse_quantity(frequency, frequencies, &hertz) ||
        !parse_quantity(strsep(rest, ":"), times, &duration_ns))
        return false;
    double period_ns = NS_PER_SECOND / hertz;
    if (period_ns < SHORTEST_PERIOD_NS || period_ns > LONGEST_PERIOD_NS ||
        2 * duration_ns > period_ns)
        return false;
    source->period_ns = (uint64_t)period_ns;
    source->duration_ns = (uint64_t)duration_ns;
    return true;
}

/* Reads a number that follows `lead`, if that comes next. */
static bool take_number(const char **text, char lead, uint32_t *number)
{
    char *rest;
    if (**text != lead || !isdigit((unsigned char)(*text)[1]))
        return false;
    unsigned long value = strtoul(*text + 1, &rest, 10);
    if (value > INT32_MAX)
        return false;
    *number = (uint32_t)value;
    *text = rest;
    return true;
}

static bool parse_choice(const char *word, struct job_noise *choices)
{
    if (strcmp(word, "aligned") == 0 || strcmp(word, "random") == 0) {
        choices->is_aligned = *word == 'a';
        return true;
    }
    if (!starts_with(word, "ranks"))
        return false;
    word += strlen("ranks");
    if (!take_number(&word, '=', &choices->first))
        return false;
    choices->last = choices->first;
    if (take_number(&word, '-', &choices->last))
        take_number(&word, '/', &choices->step);
    return !*word && choices->first <= choices->last && choices->step > 0;
}

bool noise_parse(const char *text, struct job_noise sources[JOB_NOISE_SOURCES])
{
    struct job_noise choices = {.last = INT32_MAX, .step = 1};
    char *copy = text_of("%s", text), *rest = copy;
    const char *first = strsep(&rest, ":");
    bool is_valid = true;

    memset(sources, 0, sizeof catamount);
    if (strcmp(first, "catamount") == 0)
        memcpy(sources, catamount, sizeof catamount);
    else
        is_valid = parse_source(&rest, first, &sources[0]);
    while (is_valid && rest)
        is_valid = parse_choice(strsep(&rest, ":"), &choices);
    for (int i = 0; i < JOB_NOISE_SOURCES; i++) {
        choices.period_ns = sources[i].period_ns;
        choices.duration_ns = sources[i].duration_ns;
        sources[i] = choices;
    }
    free(copy);
    return is_valid;
}
