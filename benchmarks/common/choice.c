#include "choice.h"

#include <strings.h>

#include "benchmark.h"

static unsigned bit_of(const char *word, const char *entry, size_t entry_bytes)
{
    for (unsigned bit = 1; *(const char *const *)entry; entry += entry_bytes, bit <<= 1)
        if (strcasecmp(*(const char *const *)entry, word) == 0)
            return bit;
    return 0;
}

unsigned choice_take(char **operands, const void *table, size_t entry_bytes)
{
    unsigned chosen = 0;
    char **kept = operands;
    for (; *operands; operands++) {
        unsigned bit = bit_of(*operands, table, entry_bytes);
        chosen |= bit;
        if (!bit)
            *kept++ = *operands;
    }
    *kept = NULL;
    return chosen ? chosen : CHOICE_ALL;
}

void choice_finish(char **operands)
{
    if (*operands)
        benchmark_refuse("there is nothing called '%s'; try --help", *operands);
}
