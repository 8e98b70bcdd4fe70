#include "os/yod/support.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *present(void *memory)
{
    if (!memory) {
        fputs("yod: out of memory\n", stderr);
        exit(STATUS_FAILED);
    }
    return memory;
}

__attribute__((format(printf, 1, 0))) static char *format_text(const char *format, va_list values)
{
    char *text;
    return present(vasprintf(&text, format, values) < 0 ? NULL : text);
}

void complain(const char *message)
{
    char *line = present(strdup(message));
    for (char *c = line; *c; c++)
        if (iscntrl((unsigned char)*c))
            *c = '?';
    fprintf(stderr, "yod: %s\n", line);
    free(line);
}

void give_up(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *message = format_text(format, values);
    va_end(values);
    complain(message);
    free(message);
    exit(STATUS_NOT_STARTED);
}

void *allocate(size_t count, size_t size)
{
    return present(calloc(count ? count : 1, size));
}

void *resize(void *items, size_t count, size_t size)
{
    return present(reallocarray(items, count, size));
}

char *text_of(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *text = format_text(format, values);
    va_end(values);
    return text;
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t length)
{
    size_t needed = buffer->length + length + 1;
    if (!buffer->bytes || needed > buffer->capacity) {
        buffer->bytes = resize(buffer->bytes, needed, 2);
        buffer->capacity = needed * 2;
    }
    memcpy(buffer->bytes + buffer->length, bytes, length);
    buffer->length += length;
    buffer->bytes[buffer->length] = '\0';
}

void buffer_print(struct buffer *buffer, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *text = format_text(format, values);
    va_end(values);
    buffer_append(buffer, text, strlen(text));
    free(text);
}

void buffer_consume(struct buffer *buffer, size_t length)
{
    if (length == 0)
        return;
    buffer->length -= length;
    memmove(buffer->bytes, buffer->bytes + length, buffer->length + 1);
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}

size_t buffer_read(struct buffer *buffer, int fd)
{
    char bytes[BUFSIZ];
    ssize_t result = read(fd, bytes, sizeof bytes);
    size_t length = result > 0 ? (size_t)result : 0;
    buffer_append(buffer, bytes, length);
    return length;
}
