/*
 * The types for which OpenSHMEM has each family of routines. A table gives X the type, its name in
 * a routine's, and its own second argument. The DISTINCT ones list no type twice, as _Generic
 * needs.
 */
#ifndef SHMEM_TYPES_H
#define SHMEM_TYPES_H

#pragma GCC system_header

#include <stddef.h>
#include <stdint.h>

/* clang-format off */
#define SHMEM_SIGNED_TYPES(X, with) \
    X(int, int, with) X(long, long, with) X(long long, longlong, with)
#define SHMEM_UNSIGNED_TYPES(X, with) \
    X(unsigned int, uint, with) X(unsigned long, ulong, with) X(unsigned long long, ulonglong, with)
#define SHMEM_SHORT_TYPES(X, with) \
    X(short, short, with) X(unsigned short, ushort, with)
#define SHMEM_REAL_TYPES(X, with) \
    X(float, float, with) X(double, double, with)
#define SHMEM_EXACT_SIGNED_TYPES(X, with) \
    X(int32_t, int32, with) X(int64_t, int64, with)
#define SHMEM_EXACT_UNSIGNED_TYPES(X, with) \
    X(uint32_t, uint32, with) X(uint64_t, uint64, with)
#define SHMEM_ALIAS_TYPES(X, with) \
    SHMEM_EXACT_SIGNED_TYPES(X, with) SHMEM_EXACT_UNSIGNED_TYPES(X, with) \
    X(size_t, size, with) X(ptrdiff_t, ptrdiff, with)

#define SHMEM_DISTINCT_ATOMIC_TYPES(X, with) \
    SHMEM_SIGNED_TYPES(X, with) SHMEM_UNSIGNED_TYPES(X, with)
#define SHMEM_ATOMIC_TYPES(X, with) \
    SHMEM_DISTINCT_ATOMIC_TYPES(X, with) SHMEM_ALIAS_TYPES(X, with)

#define SHMEM_DISTINCT_SWAP_TYPES(X, with) \
    SHMEM_DISTINCT_ATOMIC_TYPES(X, with) SHMEM_REAL_TYPES(X, with)
#define SHMEM_SWAP_TYPES(X, with) \
    SHMEM_DISTINCT_SWAP_TYPES(X, with) SHMEM_ALIAS_TYPES(X, with)

#define SHMEM_DISTINCT_BITWISE_TYPES(X, with) \
    SHMEM_UNSIGNED_TYPES(X, with) SHMEM_EXACT_SIGNED_TYPES(X, with)
#define SHMEM_BITWISE_TYPES(X, with) \
    SHMEM_DISTINCT_BITWISE_TYPES(X, with) SHMEM_EXACT_UNSIGNED_TYPES(X, with)

#define SHMEM_DISTINCT_WAIT_TYPES(X, with) \
    SHMEM_DISTINCT_ATOMIC_TYPES(X, with) SHMEM_SHORT_TYPES(X, with)
#define SHMEM_WAIT_TYPES(X, with) \
    SHMEM_DISTINCT_WAIT_TYPES(X, with) SHMEM_ALIAS_TYPES(X, with)

#define SHMEM_DISTINCT_TRANSFER_TYPES(X, with) \
    SHMEM_DISTINCT_WAIT_TYPES(X, with) SHMEM_REAL_TYPES(X, with) X(long double, longdouble, with) \
    X(char, char, with) X(signed char, schar, with) X(unsigned char, uchar, with)
#define SHMEM_TRANSFER_TYPES(X, with) \
    SHMEM_DISTINCT_TRANSFER_TYPES(X, with) SHMEM_ALIAS_TYPES(X, with) \
    X(int8_t, int8, with) X(int16_t, int16, with) X(uint8_t, uint8, with) X(uint16_t, uint16, with)

/* For reductions, and for the older names of atomic operations and waits. */
#define SHMEM_INTEGER_TYPES(X, with) \
    X(short, short, with) SHMEM_SIGNED_TYPES(X, with)
#define SHMEM_OLD_SWAP_TYPES(X, with) \
    SHMEM_INTEGER_TYPES(X, with) SHMEM_REAL_TYPES(X, with)
#define SHMEM_ORDERED_TYPES(X, with) \
    SHMEM_OLD_SWAP_TYPES(X, with) X(long double, longdouble, with)
#define SHMEM_ARITHMETIC_TYPES(X, with) \
    SHMEM_ORDERED_TYPES(X, with) X(float _Complex, complexf, with) X(double _Complex, complexd, with)

/* In bits. */
#define SHMEM_TRANSFER_SIZES(X)   X(8) X(16) X(32) X(64) X(128)
#define SHMEM_COLLECTIVE_SIZES(X) X(32) X(64)
/* clang-format on */

#endif
