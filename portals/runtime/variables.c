/* Reading the launcher's variables, which hold decimal numbers with colons between them.
 * A long list lies in a file instead, with a NUL at its end, and the variable is its path. */
#include "portals/runtime/runtime.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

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

static struct number_list read_text(const char *text)
{
    struct number_list list = {.count = 1};

    for (const char *next = text; *next; next++)
        list.count += *next == ':';
    list.numbers = calloc(list.count, sizeof *list.numbers);
    if (list.numbers && parse(text, list))
        return list;
    free(list.numbers);
    return (struct number_list){0};
}

static struct number_list read_file(const char *path)
{
    struct number_list list = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return list;
    off_t size = lseek(fd, 0, SEEK_END);
    char *text = size > 0 ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;

    close(fd);
    if (text == MAP_FAILED)
        return list;
    if (text[size - 1] == '\0')
        list = read_text(text);
    munmap(text, size);
    return list;
}

struct number_list ptl_read_list(const char *variable)
{
    const char *text = getenv(variable) ?: "";

    return *text == '/' ? read_file(text) : read_text(text);
}

int ptl_read_number(const char *variable)
{
    struct number_list list = ptl_read_list(variable);
    int number = list.count == 1 && list.numbers[0] <= INT_MAX ? (int)list.numbers[0] : -1;

    free(list.numbers);
    return number;
}
