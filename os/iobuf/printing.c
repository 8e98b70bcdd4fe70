/* From glibc 2.37, dprintf writes from within and past stdio's tables, so iobuf has its own. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "os/iobuf/table.h"

#define UNCHECKED  0    /* a level of _FORTIFY_SOURCE */
#define LINE_BYTES 2048 /* needs no heap, so a program can say that it has none left */

int __vsnprintf_chk(char *text, size_t length, int checks, size_t room, const char *format,
                    va_list values);
int __vasprintf_chk(char **text, int checks, const char *format, va_list values);

static int write_all(int fd, const char *text, int length)
{
    ssize_t done = 0, result = 0;
    while (done < length && (result = write(fd, text + done, (size_t)(length - done))) >= 0)
        done += result;
    return result < 0 ? -1 : length;
}

EXPORT int __vdprintf_chk(int fd, int checks, const char *format, va_list values)
{
    char line[LINE_BYTES], *text;
    va_list copy;
    va_copy(copy, values);
    int length = __vsnprintf_chk(line, sizeof line, checks, sizeof line, format, copy);
    va_end(copy);
    if (length < LINE_BYTES)
        return write_all(fd, line, length);
    length = __vasprintf_chk(&text, checks, format, values);
    if (length < 0)
        return -1;
    length = write_all(fd, text, length);
    free(text);
    return length;
}

EXPORT int vdprintf(int fd, const char *format, va_list values)
{
    return __vdprintf_chk(fd, UNCHECKED, format, values);
}

EXPORT int __dprintf_chk(int fd, int checks, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int length = __vdprintf_chk(fd, checks, format, values);
    va_end(values);
    return length;
}

EXPORT int dprintf(int fd, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int length = vdprintf(fd, format, values);
    va_end(values);
    return length;
}
