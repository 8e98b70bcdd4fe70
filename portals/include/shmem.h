/* OpenSHMEM 1.4, which docs/shmem.md describes. A family of routines is declared once, by a macro.
 */
#ifndef SHMEM_H
#define SHMEM_H

#pragma GCC system_header /* so that strict C89 and C++98 allow long long and _Complex here */

#include <shmem/types.h>

#define SHMEM_MAJOR_VERSION 1
#define SHMEM_MINOR_VERSION 4
#define SHMEM_MAX_NAME_LEN  64
#define SHMEM_VENDOR_STRING "CNW SHMEM"

#define SHMEM_THREAD_SINGLE     0
#define SHMEM_THREAD_FUNNELED   1
#define SHMEM_THREAD_SERIALIZED 2
#define SHMEM_THREAD_MULTIPLE   3

#define SHMEM_CMP_EQ 0
#define SHMEM_CMP_NE 1
#define SHMEM_CMP_GT 2
#define SHMEM_CMP_LE 3
#define SHMEM_CMP_LT 4
#define SHMEM_CMP_GE 5

/* The library keeps its own flags, and touches neither pSync nor pWrk. */
#define SHMEM_SYNC_VALUE              0
#define SHMEM_SYNC_SIZE               8
#define SHMEM_BARRIER_SYNC_SIZE       SHMEM_SYNC_SIZE
#define SHMEM_BCAST_SYNC_SIZE         SHMEM_SYNC_SIZE
#define SHMEM_COLLECT_SYNC_SIZE       SHMEM_SYNC_SIZE
#define SHMEM_REDUCE_SYNC_SIZE        SHMEM_SYNC_SIZE
#define SHMEM_ALLTOALL_SYNC_SIZE      SHMEM_SYNC_SIZE
#define SHMEM_ALLTOALLS_SYNC_SIZE     SHMEM_SYNC_SIZE
#define SHMEM_REDUCE_MIN_WRKDATA_SIZE 8

#define SHMEM_CTX_SERIALIZED 0x1L
#define SHMEM_CTX_PRIVATE    0x2L
#define SHMEM_CTX_NOSTORE    0x4L
#define SHMEM_CTX_DEFAULT    ((shmem_ctx_t)1)

typedef struct shmem_context *shmem_ctx_t;

#ifdef __cplusplus
extern "C" {
#endif

void shmem_init(void);
int shmem_init_thread(int requested, int *provided);
void shmem_query_thread(int *provided);
void shmem_finalize(void);
void shmem_global_exit(int status) __attribute__((__noreturn__));

int shmem_my_pe(void);
int shmem_n_pes(void);
int shmem_pe_accessible(int pe);
int shmem_addr_accessible(const void *addr, int pe);
void *shmem_ptr(const void *dest, int pe); /* null for any PE but the caller */
void shmem_info_get_version(int *major, int *minor);
void shmem_info_get_name(char *name);

void *shmem_malloc(size_t size);
void *shmem_calloc(size_t count, size_t size);
void *shmem_align(size_t alignment, size_t size);
void *shmem_realloc(void *ptr, size_t size);
void shmem_free(void *ptr);

int shmem_ctx_create(long options, shmem_ctx_t *ctx);
void shmem_ctx_destroy(shmem_ctx_t ctx);

void shmem_fence(void);
void shmem_quiet(void);
void shmem_ctx_fence(shmem_ctx_t ctx);
void shmem_ctx_quiet(shmem_ctx_t ctx);

void shmem_set_lock(volatile long *lock);
void shmem_clear_lock(volatile long *lock);
int shmem_test_lock(volatile long *lock);

void shmem_barrier_all(void);
void shmem_sync_all(void);
void shmem_barrier(int PE_start, int logPE_stride, int PE_size, long *pSync);
void shmem_sync(int PE_start, int logPE_stride, int PE_size, long *pSync);

/* Declares shmem_NAME, and shmem_ctx_NAME, which takes a context first. */
#define SHMEM_DECLARE(result, name, ...)                                                           \
    result shmem_##name(__VA_ARGS__);                                                              \
    result shmem_ctx_##name(shmem_ctx_t ctx, __VA_ARGS__);

#define SHMEM_DECLARE_BLOCK(type, name)                                                            \
    SHMEM_DECLARE(void, name, type *dest, const type *source, size_t nelems, int pe)               \
    SHMEM_DECLARE(void, name##_nbi, type *dest, const type *source, size_t nelems, int pe)
#define SHMEM_DECLARE_STRIDED(type, name)                                                          \
    SHMEM_DECLARE(void, name, type *dest, const type *source, ptrdiff_t dst, ptrdiff_t sst,        \
                  size_t nelems, int pe)
#define SHMEM_DECLARE_TYPED(type, name, unused)                                                    \
    SHMEM_DECLARE_BLOCK(type, name##_put)                                                          \
    SHMEM_DECLARE_BLOCK(type, name##_get)                                                          \
    SHMEM_DECLARE_STRIDED(type, name##_iput)                                                       \
    SHMEM_DECLARE_STRIDED(type, name##_iget)                                                       \
    SHMEM_DECLARE(void, name##_p, type *dest, type value, int pe)                                  \
    SHMEM_DECLARE(type, name##_g, const type *source, int pe)
#define SHMEM_DECLARE_SIZED(bits)                                                                  \
    SHMEM_DECLARE_BLOCK(void, put##bits)                                                           \
    SHMEM_DECLARE_BLOCK(void, get##bits)                                                           \
    SHMEM_DECLARE_STRIDED(void, iput##bits)                                                        \
    SHMEM_DECLARE_STRIDED(void, iget##bits)

SHMEM_TRANSFER_TYPES(SHMEM_DECLARE_TYPED, )
SHMEM_TRANSFER_SIZES(SHMEM_DECLARE_SIZED)
SHMEM_DECLARE_BLOCK(void, putmem)
SHMEM_DECLARE_BLOCK(void, getmem)

#define SHMEM_DECLARE_SWAPS(type, name, unused)                                                    \
    SHMEM_DECLARE(type, name##_atomic_fetch, const type *source, int pe)                           \
    SHMEM_DECLARE(void, name##_atomic_set, type *dest, type value, int pe)                         \
    SHMEM_DECLARE(type, name##_atomic_swap, type *dest, type value, int pe)
#define SHMEM_DECLARE_COUNTING(type, name, unused)                                                 \
    SHMEM_DECLARE(type, name##_atomic_compare_swap, type *dest, type cond, type value, int pe)     \
    SHMEM_DECLARE(type, name##_atomic_fetch_inc, type *dest, int pe)                               \
    SHMEM_DECLARE(void, name##_atomic_inc, type *dest, int pe)
#define SHMEM_DECLARE_UPDATE(type, name, operation)                                                \
    SHMEM_DECLARE(type, name##_atomic_fetch##operation, type *dest, type value, int pe)            \
    SHMEM_DECLARE(void, name##_atomic##operation, type *dest, type value, int pe)

SHMEM_SWAP_TYPES(SHMEM_DECLARE_SWAPS, )
SHMEM_ATOMIC_TYPES(SHMEM_DECLARE_COUNTING, )
SHMEM_ATOMIC_TYPES(SHMEM_DECLARE_UPDATE, _add)
SHMEM_BITWISE_TYPES(SHMEM_DECLARE_UPDATE, _and)
SHMEM_BITWISE_TYPES(SHMEM_DECLARE_UPDATE, _or)
SHMEM_BITWISE_TYPES(SHMEM_DECLARE_UPDATE, _xor)

#define SHMEM_DECLARE_WAITS(type, name, unused)                                                    \
    void shmem_##name##_wait_until(volatile type *ivar, int cmp, type cmp_value);                  \
    int shmem_##name##_test(volatile type *ivar, int cmp, type cmp_value);

SHMEM_WAIT_TYPES(SHMEM_DECLARE_WAITS, )

#define SHMEM_ACTIVE_SET int PE_start, int logPE_stride, int PE_size
#define SHMEM_DECLARE_COLLECTIVES(bits)                                                            \
    void shmem_broadcast##bits(void *dest, const void *source, size_t nelems, int PE_root,         \
                               SHMEM_ACTIVE_SET, long *pSync);                                     \
    void shmem_collect##bits(void *dest, const void *source, size_t nelems, SHMEM_ACTIVE_SET,      \
                             long *pSync);                                                         \
    void shmem_fcollect##bits(void *dest, const void *source, size_t nelems, SHMEM_ACTIVE_SET,     \
                              long *pSync);                                                        \
    void shmem_alltoall##bits(void *dest, const void *source, size_t nelems, SHMEM_ACTIVE_SET,     \
                              long *pSync);                                                        \
    void shmem_alltoalls##bits(void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst,       \
                               size_t nelems, SHMEM_ACTIVE_SET, long *pSync);
#define SHMEM_DECLARE_REDUCTION(type, name, operation)                                             \
    void shmem_##name##operation##_to_all(type *dest, const type *source, int nreduce,             \
                                          SHMEM_ACTIVE_SET, type *pWrk, long *pSync);

SHMEM_COLLECTIVE_SIZES(SHMEM_DECLARE_COLLECTIVES)
SHMEM_INTEGER_TYPES(SHMEM_DECLARE_REDUCTION, _and)
SHMEM_INTEGER_TYPES(SHMEM_DECLARE_REDUCTION, _or)
SHMEM_INTEGER_TYPES(SHMEM_DECLARE_REDUCTION, _xor)
SHMEM_ORDERED_TYPES(SHMEM_DECLARE_REDUCTION, _max)
SHMEM_ORDERED_TYPES(SHMEM_DECLARE_REDUCTION, _min)
SHMEM_ARITHMETIC_TYPES(SHMEM_DECLARE_REDUCTION, _sum)
SHMEM_ARITHMETIC_TYPES(SHMEM_DECLARE_REDUCTION, _prod)

#include <shmem/older.h>

#ifdef __cplusplus
}
#elif defined __STDC_VERSION__ && __STDC_VERSION__ >= 201112L
#include <shmem/generic.h>
#endif

#endif
