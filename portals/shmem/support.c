/* Failing loudly, and other small things that every file needs. */
#include "portals/shmem/library.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MESSAGE_BYTES 256

/* gfortran's FLUSH, which with no unit flushes them all. Only a Fortran program has it. */
extern void _gfortran_flush_i4(const int *unit) __attribute__((weak));

void sma_flush_streams(void)
{
    if (_gfortran_flush_i4)
        _gfortran_flush_i4(NULL);
    (void)fflush(NULL);
}

static void say(const char *routine, const char *format, va_list arguments)
{
    char message[MESSAGE_BYTES];

    (void)vsnprintf(message, sizeof message, format, arguments);
    (void)fprintf(stderr, "shmem: PE %d: %s: %s\n", MAX(shmem_my_pe(), 0), routine, message);
}

void sma_say(const char *routine, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    say(routine, format, arguments);
    va_end(arguments);
}

/* Exit handlers might call SHMEM again, and Fortran's units may be locked by a PRINT that did. */
void sma_fail(const char *routine, const char *format, ...)
{
    va_list arguments;

    (void)fflush(NULL);
    va_start(arguments, format);
    say(routine, format, arguments);
    va_end(arguments);
    _exit(EXIT_FAILURE);
}

/* `what` completes "cannot ...". */
void sma_require(const char *routine, int result, const char *what)
{
    if (result != PTL_OK)
        sma_fail(routine, "cannot %s: %s", what, PtlErrorStr(result));
}

/* Returns zeroed memory. */
void *sma_allocate(const char *routine, size_t count, size_t size)
{
    void *memory = calloc(count, size);

    if (!memory)
        sma_fail(routine, "out of private memory: %zu more bytes are needed", count * size);
    return memory;
}

size_t sma_bytes(struct call call, size_t count, size_t size)
{
    ptrdiff_t bytes;

    if (__builtin_mul_overflow(count, size, &bytes))
        sma_fail(call.name, "%td is not a possible number of elements", (ptrdiff_t)count);
    return bytes;
}
