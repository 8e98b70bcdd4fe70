/* C11's forms, which choose a routine by the type of its first pointer. Part of <shmem.h>. */
#ifndef SHMEM_GENERIC_H
#define SHMEM_GENERIC_H

#pragma GCC system_header

/* clang-format off */
#define SHMEM_CASE(type, name, suffix)     , type: shmem_##name##suffix
#define SHMEM_CTX_CASE(type, name, suffix) , type: shmem_ctx_##name##suffix

#define SHMEM_PLAIN(family, suffix, object, ...) \
    _Generic(*(object) SHMEM_##family##_TYPES(SHMEM_CASE, suffix))(object, __VA_ARGS__)
#define SHMEM_IN_CTX(family, suffix, ctx, object, ...) \
    _Generic(*(object) SHMEM_##family##_TYPES(SHMEM_CTX_CASE, suffix))(ctx, object, __VA_ARGS__)

/* SHMEM_FORM_N is the first of those for N arguments, and the second for one more. */
#define SHMEM_EIGHTH(a, b, c, d, e, f, g, chosen, ...) chosen
#define SHMEM_FORM_6(...) SHMEM_EIGHTH(__VA_ARGS__, SHMEM_IN_CTX, SHMEM_PLAIN, )
#define SHMEM_FORM_4(...) SHMEM_FORM_6(, , __VA_ARGS__)
#define SHMEM_FORM_3(...) SHMEM_FORM_4(, __VA_ARGS__)
#define SHMEM_FORM_2(...) SHMEM_FORM_3(, __VA_ARGS__)
#define SHMEM_EITHER(count, family, suffix, ...) \
    SHMEM_FORM_##count(__VA_ARGS__)(DISTINCT_##family, suffix, __VA_ARGS__)
/* clang-format on */

#define shmem_put(...)     SHMEM_EITHER(4, TRANSFER, _put, __VA_ARGS__)
#define shmem_get(...)     SHMEM_EITHER(4, TRANSFER, _get, __VA_ARGS__)
#define shmem_put_nbi(...) SHMEM_EITHER(4, TRANSFER, _put_nbi, __VA_ARGS__)
#define shmem_get_nbi(...) SHMEM_EITHER(4, TRANSFER, _get_nbi, __VA_ARGS__)
#define shmem_iput(...)    SHMEM_EITHER(6, TRANSFER, _iput, __VA_ARGS__)
#define shmem_iget(...)    SHMEM_EITHER(6, TRANSFER, _iget, __VA_ARGS__)
#define shmem_p(...)       SHMEM_EITHER(3, TRANSFER, _p, __VA_ARGS__)
#define shmem_g(...)       SHMEM_EITHER(2, TRANSFER, _g, __VA_ARGS__)

#define shmem_atomic_fetch(...)        SHMEM_EITHER(2, SWAP, _atomic_fetch, __VA_ARGS__)
#define shmem_atomic_set(...)          SHMEM_EITHER(3, SWAP, _atomic_set, __VA_ARGS__)
#define shmem_atomic_swap(...)         SHMEM_EITHER(3, SWAP, _atomic_swap, __VA_ARGS__)
#define shmem_atomic_compare_swap(...) SHMEM_EITHER(4, ATOMIC, _atomic_compare_swap, __VA_ARGS__)
#define shmem_atomic_fetch_inc(...)    SHMEM_EITHER(2, ATOMIC, _atomic_fetch_inc, __VA_ARGS__)
#define shmem_atomic_inc(...)          SHMEM_EITHER(2, ATOMIC, _atomic_inc, __VA_ARGS__)
#define shmem_atomic_fetch_add(...)    SHMEM_EITHER(3, ATOMIC, _atomic_fetch_add, __VA_ARGS__)
#define shmem_atomic_add(...)          SHMEM_EITHER(3, ATOMIC, _atomic_add, __VA_ARGS__)
#define shmem_atomic_fetch_and(...)    SHMEM_EITHER(3, BITWISE, _atomic_fetch_and, __VA_ARGS__)
#define shmem_atomic_and(...)          SHMEM_EITHER(3, BITWISE, _atomic_and, __VA_ARGS__)
#define shmem_atomic_fetch_or(...)     SHMEM_EITHER(3, BITWISE, _atomic_fetch_or, __VA_ARGS__)
#define shmem_atomic_or(...)           SHMEM_EITHER(3, BITWISE, _atomic_or, __VA_ARGS__)
#define shmem_atomic_fetch_xor(...)    SHMEM_EITHER(3, BITWISE, _atomic_fetch_xor, __VA_ARGS__)
#define shmem_atomic_xor(...)          SHMEM_EITHER(3, BITWISE, _atomic_xor, __VA_ARGS__)

#define shmem_wait_until(...) SHMEM_PLAIN(DISTINCT_WAIT, _wait_until, __VA_ARGS__)
#define shmem_test(...)       SHMEM_PLAIN(DISTINCT_WAIT, _test, __VA_ARGS__)

#define shmem_fetch(...) SHMEM_PLAIN(OLD_SWAP, _fetch, __VA_ARGS__)
#define shmem_set(...)   SHMEM_PLAIN(OLD_SWAP, _set, __VA_ARGS__)
#define shmem_swap(...)  SHMEM_PLAIN(OLD_SWAP, _swap, __VA_ARGS__)
#define shmem_cswap(...) SHMEM_PLAIN(INTEGER, _cswap, __VA_ARGS__)
#define shmem_fadd(...)  SHMEM_PLAIN(INTEGER, _fadd, __VA_ARGS__)
#define shmem_finc(...)  SHMEM_PLAIN(INTEGER, _finc, __VA_ARGS__)
#define shmem_add(...)   SHMEM_PLAIN(INTEGER, _add, __VA_ARGS__)
#define shmem_inc(...)   SHMEM_PLAIN(INTEGER, _inc, __VA_ARGS__)

#endif
