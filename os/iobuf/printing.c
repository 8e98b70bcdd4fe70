/* From glibc 2.37, dprintf writes from within and past stdio's tables, so iobuf has its own. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "os/iobuf/table.h"

#define UNCHECKED 0 /* a level of _FORTIFY_SOURCE */

int __vasprintf_chk(char **text, int checks, const char *format, va_list values);

EXPORT int __vdprintf_chk(int fd, int checks, const char *format, va_list values)
{
    char *text;
    int length = __vasprintf_chk(&text, checks, format, values);
    if (length < 0)
        return -1;
    ssize_t done = 0, result = 0;
    while (done < length && (result = write(fd, text + done, (size_t)(length - done))) >= 0)
        done += result;
    free(text);
    return result < 0 ? -1 : length;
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
