/* Failing loudly, and other small things that every file needs. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "provider.h"

#define MESSAGE_LIMIT 256

/* Ends the process without running exit handlers, which might call MPI again. */
void fatal(const char *format, ...)
{
    char message[MESSAGE_LIMIT];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    const char *rank = getenv("PMI_RANK");
    (void)fprintf(stderr, "portals provider: rank %s: %s\n", rank ? rank : "0", message);
    _exit(EXIT_FAILURE);
}

/* `what` completes "cannot ...". */
void require(int result, const char *what)
{
    if (result != PTL_OK)
        fatal("cannot %s: %s", what, PtlErrorStr(result));
}

static void *require_memory(void *memory, size_t size)
{
    if (!memory)
        fatal("out of memory for messages: %zu more bytes are needed", size);
    return memory;
}

void *allocate(size_t size)
{
    return require_memory(malloc(size), size);
}

void *allocate_zeroed(size_t count, size_t size)
{
    return require_memory(calloc(count, size), count * size);
}

/* Gives the one buffer of a vector, or an empty one. False if there are several. */
bool single_buffer(const struct iovec *vector, size_t count, struct iovec *buffer)
{
    *buffer = count ? vector[0] : (struct iovec){0};
    return count <= 1;
}

/* Stands in libfabric's tables for each operation that is left out, whatever its arguments. */
ssize_t unsupported(void)
{
    return -FI_ENOSYS;
}
