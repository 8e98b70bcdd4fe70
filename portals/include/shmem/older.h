/* Cray's names, and those that OpenSHMEM has deprecated. Part of <shmem.h>. */
#ifndef SHMEM_OLDER_H
#define SHMEM_OLDER_H

#pragma GCC system_header

#define _SHMEM_MAJOR_VERSION           SHMEM_MAJOR_VERSION
#define _SHMEM_MINOR_VERSION           SHMEM_MINOR_VERSION
#define _SHMEM_MAX_NAME_LEN            SHMEM_MAX_NAME_LEN
#define _SHMEM_VENDOR_STRING           SHMEM_VENDOR_STRING
#define _SHMEM_CMP_EQ                  SHMEM_CMP_EQ
#define _SHMEM_CMP_NE                  SHMEM_CMP_NE
#define _SHMEM_CMP_GT                  SHMEM_CMP_GT
#define _SHMEM_CMP_LE                  SHMEM_CMP_LE
#define _SHMEM_CMP_LT                  SHMEM_CMP_LT
#define _SHMEM_CMP_GE                  SHMEM_CMP_GE
#define _SHMEM_SYNC_VALUE              SHMEM_SYNC_VALUE
#define _SHMEM_BARRIER_SYNC_SIZE       SHMEM_BARRIER_SYNC_SIZE
#define _SHMEM_BCAST_SYNC_SIZE         SHMEM_BCAST_SYNC_SIZE
#define _SHMEM_COLLECT_SYNC_SIZE       SHMEM_COLLECT_SYNC_SIZE
#define _SHMEM_REDUCE_SYNC_SIZE        SHMEM_REDUCE_SYNC_SIZE
#define _SHMEM_REDUCE_MIN_WRKDATA_SIZE SHMEM_REDUCE_MIN_WRKDATA_SIZE

void start_pes(int npes);
int _my_pe(void);
int _num_pes(void);

void *shmalloc(size_t size);
void *shmemalign(size_t alignment, size_t size);
void *shrealloc(void *ptr, size_t size);
void shfree(void *ptr);

/* With no type or size in its name, a routine works on 64 bits. C11 makes most of these generic. */
void shmem_put(void *dest, const void *source, size_t nelems, int pe);
void shmem_get(void *dest, const void *source, size_t nelems, int pe);
void shmem_iput(void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems,
                int pe);
void shmem_iget(void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems,
                int pe);
long shmem_swap(long *dest, long value, int pe);
void shmem_wait(volatile long *ivar, long cmp_value);
void shmem_wait_until(volatile long *ivar, int cmp, long cmp_value);
void shmem_broadcast(void *dest, const void *source, size_t nelems, int PE_root, SHMEM_ACTIVE_SET,
                     long *pSync);
void shmem_collect(void *dest, const void *source, size_t nelems, SHMEM_ACTIVE_SET, long *pSync);
void shmem_fcollect(void *dest, const void *source, size_t nelems, SHMEM_ACTIVE_SET, long *pSync);

#define SHMEM_DECLARE_OLD_SWAPS(type, name, unused)                                                \
    type shmem_##name##_fetch(const type *source, int pe);                                         \
    void shmem_##name##_set(type *dest, type value, int pe);                                       \
    type shmem_##name##_swap(type *dest, type value, int pe);
#define SHMEM_DECLARE_OLD_COUNTING(type, name, unused)                                             \
    type shmem_##name##_cswap(type *dest, type cond, type value, int pe);                          \
    type shmem_##name##_fadd(type *dest, type value, int pe);                                      \
    type shmem_##name##_finc(type *dest, int pe);                                                  \
    void shmem_##name##_add(type *dest, type value, int pe);                                       \
    void shmem_##name##_inc(type *dest, int pe);                                                   \
    void shmem_##name##_wait(volatile type *ivar, type cmp_value);

SHMEM_OLD_SWAP_TYPES(SHMEM_DECLARE_OLD_SWAPS, )
SHMEM_INTEGER_TYPES(SHMEM_DECLARE_OLD_COUNTING, )

/* The caches are coherent with the network, so these have no work. */
void shmem_clear_cache_inv(void);
void shmem_set_cache_inv(void);
void shmem_udcflush(void);
void shmem_clear_cache_line_inv(void *dest);
void shmem_set_cache_line_inv(void *dest);
void shmem_udcflush_line(void *dest);

#endif
