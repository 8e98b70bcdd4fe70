/* Reading the launcher's variables, which hold decimal numbers with colons between them. */
#include "portals/runtime/runtime.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>

static bool parse(const char *text, struct number_list list)
{
    for (unsigned i = 0; i < list.count; i++) {
        char *end;
        unsigned long number = strtoul(text, &end, 10);

        if (!isdigit((unsigned char)*text) || number > UINT32_MAX || (*end && *end != ':'))
            return false;
        list.numbers[i] = number;
        text = end + 1;
    }
    return true;
}

struct number_list ptl_read_list(const char *variable)
{
    const char *text = getenv(variable);
    struct number_list list = {.count = 1};

    if (!text)
        return (struct number_list){0};
    for (const char *next = text; *next; next++)
        list.count += *next == ':';
    list.numbers = calloc(list.count, sizeof *list.numbers);
    if (list.numbers && parse(text, list))
        return list;
    free(list.numbers);
    return (struct number_list){0};
}

int ptl_read_number(const char *variable)
{
    struct number_list list = ptl_read_list(variable);
    int number = list.count == 1 && list.numbers[0] <= INT_MAX ? (int)list.numbers[0] : -1;

    free(list.numbers);
    return number;
}
