/* The bodies that C's typed routines, their older names and Fortran's share. */
#ifndef SHMEM_FORMS_H
#define SHMEM_FORMS_H

#include "portals/shmem/library.h"

// NOLINTBEGIN(bugprone-macro-parentheses): many of these arguments are types and statements

/* Defines shmem_NAME and shmem_ctx_NAME, whose body knows its `call`. */
#define DEFINE(result, name, body, ...)                                                            \
    result shmem_##name(__VA_ARGS__)                                                               \
    {                                                                                              \
        struct call call = CALL;                                                                   \
        body;                                                                                      \
    }                                                                                              \
    result shmem_ctx_##name(shmem_ctx_t ctx, __VA_ARGS__)                                          \
    {                                                                                              \
        struct call call = CALL_IN(ctx);                                                           \
        body;                                                                                      \
    }

/* An atomic operation as an expression. The first two give the value that the word had. */
#define FETCHED(type, call, source, pe)                                                            \
    ({                                                                                             \
        type fetched;                                                                              \
        sma_atomic_fetch(call, source, sizeof fetched, &fetched, pe);                              \
        fetched;                                                                                   \
    })
#define REPLACED(type, call, atomic, dest, pe, ...)                                                \
    ({                                                                                             \
        type old;                                                                                  \
        sma_atomic(call, atomic, dest, (type[]){__VA_ARGS__}, sizeof old, &old, pe);               \
        old;                                                                                       \
    })
#define UPDATE(type, call, atomic, dest, pe, operand)                                              \
    sma_atomic(call, atomic, dest, &(type){operand}, sizeof(type), NULL, pe)

#define COMBINE_and(left, right)  ((left) & (right))
#define COMBINE_or(left, right)   ((left) | (right))
#define COMBINE_xor(left, right)  ((left) ^ (right))
#define COMBINE_max(left, right)  MAX(left, right)
#define COMBINE_min(left, right)  MIN(left, right)
#define COMBINE_sum(left, right)  ((left) + (right))
#define COMBINE_prod(left, right) ((left) * (right))

#define DEFINE_COMBINER(type, name, operation)                                                     \
    static void name(void *into, const void *other, size_t count)                                  \
    {                                                                                              \
        for (size_t i = 0; i < count; i++)                                                         \
            ((type *)into)[i] = COMBINE##operation(((type *)into)[i], ((const type *)other)[i]);   \
    }

// NOLINTEND(bugprone-macro-parentheses)

#endif
