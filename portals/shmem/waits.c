/* Waiting for another PE to change a word, and the routines by which Cray's saw the change. */
#include "portals/shmem/library.h"

/* `order` is negative, 0 or positive as the word is less than, equal to or above the value. */
static bool holds(struct call call, int comparison, int order)
{
    switch (comparison) {
    case SHMEM_CMP_EQ:
        return order == 0;
    case SHMEM_CMP_NE:
        return order != 0;
    case SHMEM_CMP_GT:
        return order > 0;
    case SHMEM_CMP_LE:
        return order <= 0;
    case SHMEM_CMP_LT:
        return order < 0;
    case SHMEM_CMP_GE:
        return order >= 0;
    default:
        sma_fail(call.name, "the comparison is %d, not one of the SHMEM_CMP constants", comparison);
    }
}

/* Nobody could change a word that is not symmetric. */
static void check(struct call call, const volatile void *word, size_t width)
{
    sma_locate(call, (const void *)word, width, sma.pe, TO_WRITE);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type

/* A program that tests in a loop waits too, so a test that fails takes one turn of a wait. */
#define DEFINE_WAITS(type, name, unused)                                                           \
    static bool name##_holds(struct call call, volatile type *ivar, int cmp, type cmp_value)       \
    {                                                                                              \
        type value = LOAD(*ivar);                                                                  \
        return holds(call, cmp, (value > cmp_value) - (value < cmp_value));                        \
    }                                                                                              \
    void shmem_##name##_wait_until(volatile type *ivar, int cmp, type cmp_value)                   \
    {                                                                                              \
        check(CALL, ivar, sizeof *ivar);                                                           \
        while (!name##_holds(CALL, ivar, cmp, cmp_value))                                          \
            sma_progress();                                                                        \
    }                                                                                              \
    int shmem_##name##_test(volatile type *ivar, int cmp, type cmp_value)                          \
    {                                                                                              \
        check(CALL, ivar, sizeof *ivar);                                                           \
        if (name##_holds(CALL, ivar, cmp, cmp_value))                                              \
            return true;                                                                           \
        sma_progress();                                                                            \
        return name##_holds(CALL, ivar, cmp, cmp_value);                                           \
    }
#define DEFINE_OLD_WAIT(type, name, unused)                                                        \
    void shmem_##name##_wait(volatile type *ivar, type cmp_value)                                  \
    {                                                                                              \
        shmem_##name##_wait_until(ivar, SHMEM_CMP_NE, cmp_value);                                  \
    }

// NOLINTEND(bugprone-macro-parentheses)

SHMEM_WAIT_TYPES(DEFINE_WAITS, )
SHMEM_INTEGER_TYPES(DEFINE_OLD_WAIT, )

__typeof__(shmem_wait) shmem_wait ALIAS_OF(shmem_long_wait);
__typeof__(shmem_wait_until) shmem_wait_until ALIAS_OF(shmem_long_wait_until);

/* What the network writes is coherent with the caches already. */
void shmem_udcflush(void)
{
}

void shmem_udcflush_line(void *dest)
{
}

void shmem_set_cache_inv(void) ALIAS_OF(shmem_udcflush);
void shmem_clear_cache_inv(void) ALIAS_OF(shmem_udcflush);
void shmem_set_cache_line_inv(void *dest) ALIAS_OF(shmem_udcflush_line);
void shmem_clear_cache_line_inv(void *dest) ALIAS_OF(shmem_udcflush_line);
