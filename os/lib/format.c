#include "os/lib/format.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define MAX_DIGITS 20

struct output {
    char *text;
    size_t length, size;
};

static void put(struct output *output, char character)
{
    if (output->length + 1 < output->size)
        output->text[output->length++] = character;
}

static void put_padded(struct output *output, const char *text, size_t width, char padding)
{
    for (size_t length = strlen(text); length < width; length++)
        put(output, padding);
    while (*text)
        put(output, *text++);
}

static void put_number(struct output *output, uint64_t number, unsigned base, size_t width,
                       char padding)
{
    char digits[MAX_DIGITS + 1] = {0};
    char *first = &digits[MAX_DIGITS];

    do
        *--first = "0123456789abcdef"[number % base];
    while (number /= base);
    put_padded(output, first, width, padding);
}

size_t format_list(char *text, size_t size, const char *pattern, va_list arguments)
{
    struct output output = {text, 0, size};

    for (; *pattern; pattern++) {
        if (*pattern != '%') {
            put(&output, *pattern);
            continue;
        }
        char padding = *++pattern == '0' ? '0' : ' ';
        size_t width = 0;
        for (; *pattern >= '0' && *pattern <= '9'; pattern++)
            width = width * 10 + (*pattern - '0');
        bool is_long = *pattern == 'l';
        pattern += is_long;

        if (*pattern == 's') {
            put_padded(&output, va_arg(arguments, const char *), width, ' ');
        } else {
            uint64_t number = is_long ? va_arg(arguments, uint64_t) : va_arg(arguments, unsigned);
            put_number(&output, number, *pattern == 'x' ? 16 : 10, width, padding);
        }
    }
    text[output.length] = '\0';
    return output.length;
}

size_t format(char *text, size_t size, const char *pattern, ...)
{
    va_list arguments;

    va_start(arguments, pattern);
    size_t length = format_list(text, size, pattern, arguments);
    va_end(arguments);
    return length;
}
