/* C's reductions, for each type. */
#include "portals/shmem/forms.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define DEFINE_REDUCTION(type, name, operation)                                                    \
    DEFINE_COMBINER(type, combine_##name##operation, operation)                                    \
    void shmem_##name##operation##_to_all(type *dest, const type *source, int nreduce,             \
                                          SHMEM_ACTIVE_SET, type *pWrk, long *pSync)               \
    {                                                                                              \
        struct reduction reduction = {dest, source, nreduce, sizeof(type),                         \
                                      combine_##name##operation};                                  \
        sma_reduce(CALL, reduction, PE_start, logPE_stride, PE_size);                              \
    }
// NOLINTEND(bugprone-macro-parentheses)

SHMEM_INTEGER_TYPES(DEFINE_REDUCTION, _and)
SHMEM_INTEGER_TYPES(DEFINE_REDUCTION, _or)
SHMEM_INTEGER_TYPES(DEFINE_REDUCTION, _xor)
SHMEM_ORDERED_TYPES(DEFINE_REDUCTION, _max)
SHMEM_ORDERED_TYPES(DEFINE_REDUCTION, _min)
SHMEM_ARITHMETIC_TYPES(DEFINE_REDUCTION, _sum)
SHMEM_ARITHMETIC_TYPES(DEFINE_REDUCTION, _prod)
