/* What the self-checking SHMEM programs share. They print "ok NAME" for each case that passes. */
#ifndef SHMEM_CHECK_H
#define SHMEM_CHECK_H

#include <shmem.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, __FILE__, __LINE__))
#define RUN(function)    (function(), pass(#function))
#define COUNT_OF(array)  ((int)(sizeof(array) / sizeof *(array)))

/* The standard's tables, apart from the header's own, so that a type that is missing there shows.
 */
/* clang-format off */
#define BITWISE_TYPES(X) \
    X(unsigned, uint) X(unsigned long, ulong) X(unsigned long long, ulonglong) \
    X(int32_t, int32) X(int64_t, int64) X(uint32_t, uint32) X(uint64_t, uint64)
#define STANDARD_ATOMIC_TYPES(X) BITWISE_TYPES(X) \
    X(int, int) X(long, long) X(long long, longlong) X(size_t, size) X(ptrdiff_t, ptrdiff)
#define EXTENDED_ATOMIC_TYPES(X) STANDARD_ATOMIC_TYPES(X) X(float, float) X(double, double)
#define WAIT_TYPES(X) STANDARD_ATOMIC_TYPES(X) X(short, short) X(unsigned short, ushort)
#define RMA_TYPES(X) WAIT_TYPES(X) X(float, float) X(double, double) X(long double, longdouble) \
    X(char, char) X(signed char, schar) X(unsigned char, uchar) \
    X(int8_t, int8) X(int16_t, int16) X(uint8_t, uint8) X(uint16_t, uint16)
#define INTEGER_TYPES(X) X(short, short) X(int, int) X(long, long) X(long long, longlong)
#define REAL_TYPES(X) X(float, float) X(double, double) X(long double, longdouble)
#define COMPLEX_TYPES(X) X(float _Complex, complexf) X(double _Complex, complexd)
#define RMA_SIZES(X) X(8) X(16) X(32) X(64) X(128)
/* clang-format on */

static int me, pes, previous, next;

static inline _Noreturn void fail(const char *text, const char *file, int line)
{
    (void)fprintf(stderr, "PE %d: %s:%d: %s is false\n", me, file, line, text);
    exit(EXIT_FAILURE);
}

static inline void start(void)
{
    shmem_init();
    me = shmem_my_pe();
    pes = shmem_n_pes();
    previous = (me + pes - 1) % pes;
    next = (me + 1) % pes;
}

static inline void pass(const char *name)
{
    shmem_barrier_all();
    if (me == 0)
        printf("ok %s\n", name);
}

/* Never 0, different on each PE, and unlike itself when shifted by any power of two. */
static inline char byte_of(int pe, size_t index)
{
    return (char)(1 + (index + 11 * pe) % 241);
}

static inline void mark(char *bytes, size_t length, int pe)
{
    for (size_t i = 0; i < length; i++)
        bytes[i] = byte_of(pe, i);
}

static inline bool is_marked(const char *bytes, size_t length, int pe)
{
    size_t same = 0;

    while (same < length && bytes[same] == byte_of(pe, same))
        same++;
    return same == length;
}

#endif
