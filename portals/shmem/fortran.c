/*
 * Fortran's routines, as gfortran calls them: every argument by its address, and an underscore
 * after the name. INTEGER, LOGICAL and REAL have 4 bytes.
 */
#include "portals/shmem/arena.h"
#include "portals/shmem/forms.h"

#define WORD_BYTES 4 /* the unit of the heap's lengths */

void shmem_init_(void)
{
    shmem_init();
}

void start_pes_(const int *npes)
{
    start_pes(*npes);
}

void shmem_finalize_(void)
{
    shmem_finalize();
}

void shmem_global_exit_(const int *status)
{
    shmem_global_exit(*status);
}

int shmem_my_pe_(void)
{
    return shmem_my_pe();
}

int shmem_n_pes_(void)
{
    return shmem_n_pes();
}

int my_pe_(void) ALIAS_OF(shmem_my_pe_);
int num_pes_(void) ALIAS_OF(shmem_n_pes_);

int shmem_pe_accessible_(const int *pe)
{
    return shmem_pe_accessible(*pe);
}

int shmem_addr_accessible_(const void *addr, const int *pe)
{
    return shmem_addr_accessible(addr, *pe);
}

void *shmem_ptr_(const void *dest, const int *pe)
{
    return shmem_ptr(dest, *pe);
}

void shmem_info_get_version_(int *major, int *minor)
{
    shmem_info_get_version(major, minor);
}

void shmem_info_get_name_(char *name, size_t length)
{
    memset(name, ' ', length);
    memcpy(name, SHMEM_VENDOR_STRING, MIN(length, sizeof SHMEM_VENDOR_STRING - 1));
}

static int heap_code(const char *routine, enum heap_result result, const void *block, int words,
                     bool aborts)
{
    if (result != HEAP_OK && aborts)
        sma_heap_fail((struct call){.name = routine}, result, block, (size_t)words * WORD_BYTES);
    return result;
}

void shpalloc_(void **addr, const int *length, int *errcode, const int *abort)
{
    enum heap_result result =
        *length > 0 ? sma_heap_allocate(CALL, (size_t)*length * WORD_BYTES, ARENA_GRAIN, addr)
                    : HEAP_BAD_LENGTH;

    *errcode = heap_code(__func__, result, NULL, *length, *abort);
}

/* The status is 1 if the block has moved. */
void shpclmove_(void **addr, const int *length, int *status, const int *abort)
{
    const void *before = *addr;
    enum heap_result result =
        *length > 0 ? sma_heap_resize(CALL, (size_t)*length * WORD_BYTES, addr) : HEAP_BAD_LENGTH;

    *status = heap_code(__func__, result, before, *length, *abort) ?: *addr != before;
}

void shpdeallc_(void **addr, int *errcode, const int *abort)
{
    *errcode = heap_code(__func__, sma_heap_free(CALL, *addr), *addr, 0, *abort);
}

int shmem_test_lock_(long *lock)
{
    return shmem_test_lock(lock);
}

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types and statements

#define ROUTINE(result, name, body, ...)                                                           \
    result shmem_##name##_(__VA_ARGS__)                                                            \
    {                                                                                              \
        body;                                                                                      \
    }
#define PLAIN(name)        ROUTINE(void, name, shmem_##name(), void)
#define WITH_ADDRESS(name) ROUTINE(void, name, shmem_##name(address), void *address)

#define BLOCK         void *dest, const void *source, const int *count, const int *pe
#define STRIDED       void *dest, const void *source, const int *dst, const int *sst, const int *count
#define ACTIVE_SET    const int *start, const int *log_stride, const int *size
#define THE_SET       *start, *log_stride, *size, NULL
#define BYTES(size)   sma_bytes(CALL, *count, size)
#define STRIDES(size) ((struct strides){*dst, *sst, *count, size})

#define BLOCKS(prefix, suffix, size)                                                               \
    ROUTINE(void, prefix##put##suffix, sma_put(CALL, dest, source, BYTES(size), *pe), BLOCK)       \
    ROUTINE(void, prefix##get##suffix, sma_get(CALL, dest, source, BYTES(size), *pe), BLOCK)       \
    ROUTINE(void, prefix##put##suffix##_nbi,                                                       \
            sma_start_put(CALL, dest, source, BYTES(size), *pe, NON_BLOCKING), BLOCK)              \
    ROUTINE(void, prefix##get##suffix##_nbi, sma_start_get(CALL, dest, source, BYTES(size), *pe),  \
            BLOCK)
#define TRANSFERS(prefix, suffix, size)                                                            \
    BLOCKS(prefix, suffix, size)                                                                   \
    ROUTINE(void, prefix##iput##suffix, sma_strided_put(CALL, dest, source, STRIDES(size), *pe),   \
            STRIDED, const int *pe)                                                                \
    ROUTINE(void, prefix##iget##suffix, sma_strided_get(CALL, dest, source, STRIDES(size), *pe),   \
            STRIDED, const int *pe)

#define WITH_VALUE(type) type *dest, const type *value, const int *pe
#define SWAPS(type, name)                                                                          \
    ROUTINE(type, name##_fetch, return FETCHED(type, CALL, source, *pe), const type *source,       \
            const int *pe)                                                                         \
    ROUTINE(void, name##_set, sma_atomic_set(CALL, dest, value, sizeof *value, *pe),               \
            WITH_VALUE(type))                                                                      \
    ROUTINE(type, name##_swap, return REPLACED(type, CALL, PTL_ATOMIC_SWAP, dest, *pe, *value),    \
            WITH_VALUE(type))
#define COUNTING(type, name)                                                                       \
    ROUTINE(type, name##_cswap,                                                                    \
            return REPLACED(type, CALL, PTL_ATOMIC_COMPARE_SWAP, dest, *pe, *value, *cond),        \
            type * dest, const type *cond, const type *value, const int *pe)                       \
    ROUTINE(type, name##_fadd, return REPLACED(type, CALL, PTL_ATOMIC_ADD, dest, *pe, *value),     \
            WITH_VALUE(type))                                                                      \
    ROUTINE(type, name##_finc, return REPLACED(type, CALL, PTL_ATOMIC_ADD, dest, *pe, 1),          \
            type * dest, const int *pe)                                                            \
    ROUTINE(void, name##_add, UPDATE(type, CALL, PTL_ATOMIC_ADD, dest, *pe, *value),               \
            WITH_VALUE(type))                                                                      \
    ROUTINE(void, name##_inc, UPDATE(type, CALL, PTL_ATOMIC_ADD, dest, *pe, 1), type *dest,        \
            const int *pe)
#define WAITS(type, prefix)                                                                        \
    ROUTINE(void, prefix##wait, shmem_##type##_wait(ivar, *value), type *ivar, const type *value)  \
    ROUTINE(void, prefix##wait_until, shmem_##type##_wait_until(ivar, *cmp, *value), type *ivar,   \
            const int *cmp, const type *value)

#define GATHERING(name, routine)                                                                   \
    ROUTINE(void, name, routine(dest, source, *count, THE_SET), void *dest, const void *source,    \
            const int *count, ACTIVE_SET)
#define COLLECTIVES(suffix, bits)                                                                  \
    GATHERING(collect##suffix, shmem_collect##bits)                                                \
    GATHERING(fcollect##suffix, shmem_fcollect##bits)                                              \
    ROUTINE(void, broadcast##suffix, shmem_broadcast##bits(dest, source, *count, *root, THE_SET),  \
            void *dest, const void *source, const int *count, const int *root, ACTIVE_SET)
#define ALL_TO_ALL(bits)                                                                           \
    GATHERING(alltoall##bits, shmem_alltoall##bits)                                                \
    ROUTINE(void, alltoalls##bits,                                                                 \
            shmem_alltoalls##bits(dest, source, *dst, *sst, *count, THE_SET), STRIDED, ACTIVE_SET)

#define REDUCTION(type, name, operation)                                                           \
    DEFINE_COMBINER(type, combine_##name##operation, operation)                                    \
    void shmem_##name##operation##_to_all_(void *dest, const void *source, const int *count,       \
                                           ACTIVE_SET)                                             \
    {                                                                                              \
        struct reduction reduction = {dest, source, *count, sizeof(type),                          \
                                      combine_##name##operation};                                  \
        sma_reduce(CALL, reduction, *start, *log_stride, *size);                                   \
    }
#define ARITHMETIC(type, name) REDUCTION(type, name, _sum) REDUCTION(type, name, _prod)
#define ORDERED(type, name)                                                                        \
    ARITHMETIC(type, name) REDUCTION(type, name, _max) REDUCTION(type, name, _min)
#define INTEGRAL(type, name)                                                                       \
    ORDERED(type, name)                                                                            \
    REDUCTION(type, name, _and) REDUCTION(type, name, _or) REDUCTION(type, name, _xor)

// NOLINTEND(bugprone-macro-parentheses)

PLAIN(fence)
PLAIN(quiet)
PLAIN(barrier_all)
PLAIN(sync_all)
PLAIN(udcflush)
PLAIN(set_cache_inv)
PLAIN(clear_cache_inv)
WITH_ADDRESS(udcflush_line)
WITH_ADDRESS(set_cache_line_inv)
WITH_ADDRESS(clear_cache_line_inv)
WITH_ADDRESS(set_lock)
WITH_ADDRESS(clear_lock)

BLOCKS(, mem, 1)
BLOCKS(character_, , 1)
TRANSFERS(integer_, , 4)
TRANSFERS(logical_, , 4)
TRANSFERS(real_, , 4)
TRANSFERS(double_, , 8)
TRANSFERS(complex_, , 8)
TRANSFERS(, , 8)
TRANSFERS(, 4, 4)
TRANSFERS(, 8, 8)
TRANSFERS(, 32, 4)
TRANSFERS(, 64, 8)
TRANSFERS(, 128, 16)

SWAPS(int, int4)
SWAPS(long, int8)
SWAPS(float, real4)
SWAPS(double, real8)
COUNTING(int, int4)
COUNTING(long, int8)
WAITS(int, )
WAITS(int, int4_)
WAITS(long, int8_)

/* The collective routines' last arguments, pWrk and pSync, are passed and never looked at. */
ROUTINE(void, barrier, shmem_barrier(THE_SET), ACTIVE_SET)
ROUTINE(void, sync, shmem_sync(THE_SET), ACTIVE_SET)
COLLECTIVES(, 64)
COLLECTIVES(4, 32)
COLLECTIVES(8, 64)
COLLECTIVES(32, 32)
COLLECTIVES(64, 64)
ALL_TO_ALL(32)
ALL_TO_ALL(64)

INTEGRAL(int, int4)
INTEGRAL(long, int8)
ORDERED(float, real4)
ORDERED(double, real8)
ORDERED(__float128, real16)
ARITHMETIC(float _Complex, comp4)
ARITHMETIC(double _Complex, comp8)

__typeof__(shmem_int4_swap_) shmem_swap_ ALIAS_OF(shmem_int4_swap_);
