/* A program that asks its language to flush a file means the bytes to reach it, unless `noflush`.
 */
#include <stdio.h>

#include "os/iobuf/table.h"
#include "os/iobuf/transfers.h"

#define OSTREAM_FLUSH "_ZNSo5flushEv" /* std::ostream::flush, which std::endl calls */

static void flush_if_wanted(struct file *file)
{
    if (file->settings && !file->settings->noflush)
        file_flush(file);
}

static int flushed(FILE *stream, int result)
{
    if (!stream) {
        table_apply_to_written(flush_if_wanted);
        return result;
    }
    last_written = stream->_fileno;
    return (int)as_result(table_flush(stream->_fileno, flush_if_wanted)) ?: result;
}

EXPORT int fflush(FILE *stream)
{
    return flushed(stream, REAL(fflush)(stream));
}

EXPORT int fflush_unlocked(FILE *stream)
{
    return flushed(stream, REAL(fflush_unlocked)(stream));
}

/*
 * Calls a flush of C++'s or Fortran's, each of which takes one pointer. Only a write that it makes
 * shows which file it means.
 */
static void *flush_through(void *_Atomic *cache, const char *library, const char *name,
                           void *argument)
{
    if (!*cache)
        *cache = find_function(library, name);
    last_written = -1;
    void *result = ((void *(*)(void *)) * cache)(argument);
    if (last_written >= 0)
        table_apply(last_written, flush_if_wanted);
    else
        table_apply_to_written(flush_if_wanted);
    return result;
}

#define FLUSH_OF(library, function, name)                                                          \
    EXPORT void *function(void *argument) __asm__(name);                                           \
    void *function(void *argument)                                                                 \
    {                                                                                              \
        static void *_Atomic real;                                                                 \
        return flush_through(&real, library, name, argument);                                      \
    }

FLUSH_OF("libstdc++.so.6", flush_ostream, OSTREAM_FLUSH)
FLUSH_OF("libgfortran.so.5", flush_statement, "_gfortran_st_flush")
FLUSH_OF("libgfortran.so.5", flush_subroutine, "_gfortran_flush_i4")
FLUSH_OF("libgfortran.so.5", flush_subroutine_long, "_gfortran_flush_i8")
