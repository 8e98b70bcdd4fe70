/* A small printf for code that has no C library. */
#ifndef OS_LIB_FORMAT_H
#define OS_LIB_FORMAT_H

#include <stdarg.h>
#include <stddef.h>

/*
 * Knows %s, %u and %x, with a width, a leading 0 and an l. The text is cut to fit, and ends with
 * a NUL. Returns its length.
 */
size_t format_list(char *text, size_t size, const char *pattern, va_list arguments);

__attribute__((format(printf, 3, 4))) size_t format(char *text, size_t size, const char *pattern,
                                                    ...);

#endif
