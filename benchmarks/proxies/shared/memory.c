#include "memory.h"

#include <errno.h>
#include <limits.h>
#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/benchmark.h"

#define CACHE_LINE_BYTES 64
#define MESSAGE_BYTES    256

static size_t in_use;

/* MPI counts in ints, and so do the proxies' tables of indices. */
void *memory_take(long count, size_t item_bytes)
{
    if (count < 0 || count > INT_MAX)
        give_up("the problem is too large: an array holds at most %d items", INT_MAX);
    const size_t bytes = (count * item_bytes / CACHE_LINE_BYTES + 1) * CACHE_LINE_BYTES;
    void *memory = aligned_alloc(CACHE_LINE_BYTES, bytes);
    if (!memory)
        give_up("not enough memory for an array of %zu bytes, after %zu", bytes, in_use);
    in_use += bytes;
    return memset(memory, 0, bytes);
}

size_t memory_in_use(void)
{
    return in_use;
}

void give_up(const char *format, ...)
{
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s: rank %d: %s\n", program_invocation_short_name, world_rank, message);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}
