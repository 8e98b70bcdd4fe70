/* C's atomic operations, for each type, by their present names and their older ones. */
#include "portals/shmem/forms.h"

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types and statements

#define DEFINE_OLDER(result, name, body, ...)                                                      \
    result shmem_##name(__VA_ARGS__)                                                               \
    {                                                                                              \
        struct call call = CALL;                                                                   \
        body;                                                                                      \
    }

#define WITH_VALUE(type) type *dest, type value, int pe

#define SWAPS(define, type, fetch, set, swap)                                                      \
    define(type, fetch, return FETCHED(type, call, source, pe), const type *source, int pe)        \
        define(void, set, sma_atomic_set(call, dest, &value, sizeof value, pe), WITH_VALUE(type))  \
            define(type, swap, return REPLACED(type, call, PTL_ATOMIC_SWAP, dest, pe, value),      \
                   WITH_VALUE(type))
#define COUNTING(define, type, compare_swap, fetch_increment, increment)                           \
    define(type, compare_swap,                                                                     \
           return REPLACED(type, call, PTL_ATOMIC_COMPARE_SWAP, dest, pe, value, cond),            \
           type * dest, type cond, type value, int pe)                                             \
        define(type, fetch_increment, return REPLACED(type, call, PTL_ATOMIC_ADD, dest, pe, 1),    \
               type * dest, int pe)                                                                \
            define(void, increment, UPDATE(type, call, PTL_ATOMIC_ADD, dest, pe, 1), type *dest,   \
                   int pe)
#define UPDATES(define, type, atomic, fetching, plain)                                             \
    define(type, fetching, return REPLACED(type, call, atomic, dest, pe, value), WITH_VALUE(type)) \
        define(void, plain, UPDATE(type, call, atomic, dest, pe, value), WITH_VALUE(type))

#define DEFINE_SWAPS(type, name, unused)                                                           \
    SWAPS(DEFINE, type, name##_atomic_fetch, name##_atomic_set, name##_atomic_swap)
#define DEFINE_COUNTING(type, name, unused)                                                        \
    COUNTING(DEFINE, type, name##_atomic_compare_swap, name##_atomic_fetch_inc, name##_atomic_inc) \
    UPDATES(DEFINE, type, PTL_ATOMIC_ADD, name##_atomic_fetch_add, name##_atomic_add)
#define DEFINE_BITWISE(type, name, unused)                                                         \
    UPDATES(DEFINE, type, PTL_ATOMIC_AND, name##_atomic_fetch_and, name##_atomic_and)              \
    UPDATES(DEFINE, type, PTL_ATOMIC_OR, name##_atomic_fetch_or, name##_atomic_or)                 \
    UPDATES(DEFINE, type, PTL_ATOMIC_XOR, name##_atomic_fetch_xor, name##_atomic_xor)
#define DEFINE_OLD_SWAPS(type, name, unused)                                                       \
    SWAPS(DEFINE_OLDER, type, name##_fetch, name##_set, name##_swap)
#define DEFINE_OLD_COUNTING(type, name, unused)                                                    \
    COUNTING(DEFINE_OLDER, type, name##_cswap, name##_finc, name##_inc)                            \
    UPDATES(DEFINE_OLDER, type, PTL_ATOMIC_ADD, name##_fadd, name##_add)

// NOLINTEND(bugprone-macro-parentheses)

SHMEM_SWAP_TYPES(DEFINE_SWAPS, )
SHMEM_ATOMIC_TYPES(DEFINE_COUNTING, )
SHMEM_BITWISE_TYPES(DEFINE_BITWISE, )
SHMEM_OLD_SWAP_TYPES(DEFINE_OLD_SWAPS, )
SHMEM_INTEGER_TYPES(DEFINE_OLD_COUNTING, )

__typeof__(shmem_swap) shmem_swap ALIAS_OF(shmem_long_swap);
