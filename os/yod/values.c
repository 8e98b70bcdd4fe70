#include "os/yod/values.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BITS_PER_UNIT 10 /* K is 2^10, M is 2^20 and so on */

/* Reads the number that `word` begins with. Returns what follows it, or NULL. */
static const char *parse_start(const char *word, uint64_t *number)
{
    char *rest;
    errno = 0;
    *number = strtoull(word, &rest, 10);
    return isdigit((unsigned char)*word) && errno == 0 ? rest : NULL;
}

bool parse_whole(const char *word, uint64_t most, uint64_t *number)
{
    const char *rest = parse_start(word, number);
    return rest && !*rest && *number <= most;
}

bool parse_count(const char *word, uint32_t *count)
{
    uint64_t number;
    bool is_valid = parse_whole(word, INT32_MAX, &number) && number > 0;
    *count = (uint32_t)number;
    return is_valid;
}

bool parse_size(const char *word, uint64_t *bytes)
{
    static const char units[] = "KMGT";
    const char *rest = parse_start(word, bytes);
    if (!rest || *bytes == 0)
        return false;
    if (!*rest)
        return true;
    const char *unit = strchr(units, toupper((unsigned char)*rest++));
    if (!unit || (*rest && strcasecmp(rest, "B") != 0 && strcasecmp(rest, "iB") != 0))
        return false;
    return !__builtin_mul_overflow(*bytes, 1ULL << (BITS_PER_UNIT * (unit - units + 1)), bytes);
}
