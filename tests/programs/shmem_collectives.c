/* The collective routines: on all the PEs, on all but the first, on two halves at once, and alone.
 */
#include "shmem_check.h"

#include <complex.h>

#define MOST_PES 16
#define LONGEST  20000 /* longs: several of a reduction's chunks */
#define SET      first, log_stride, size
#define STALE    (-1)

static long flags[SHMEM_SYNC_SIZE], work[LONGEST / 2 + 1], source[LONGEST], dest[LONGEST];
static int first, log_stride, size, own;

static int member(int number)
{
    return first + (number % size << log_stride);
}

static long element(int number, int index)
{
    return 100000L * member(number) + index;
}

static void prepare(int count)
{
    for (int i = 0; i < count; i++) {
        source[i] = element(own, i);
        dest[i] = STALE;
    }
    shmem_barrier(SET, flags);
}

static void barriers(void)
{
    static int rounds[2];

    for (int round = 1; round <= 6; round++) {
        int value = 100 * size + 10 * log_stride + round;

        shmem_int_p(&rounds[round % 2], value, member(own + size - 1));
        if (round % 3) {
            shmem_barrier(SET, flags);
        } else {
            shmem_quiet();
            shmem_sync(SET, flags);
        }
        CHECK(rounds[round % 2] == value);
    }
}

static void broadcasts(void)
{
    for (int root = 0; root < size; root++) {
        int count = root == size / 2 ? 3000 : root;

        prepare(count + 1);
        if (root % 2)
            shmem_broadcast32(dest, source, 2 * count, root, SET, flags);
        else
            shmem_broadcast64(dest, source, count, root, SET, flags);
        for (int i = 0; i <= count; i++)
            CHECK(dest[i] == (own == root || i == count ? STALE : element(root, i)));
    }
}

static void collections(void)
{
    int at = 0;

    prepare(2 * size + 1);
    shmem_collect64(dest, source, (own + 1) % 3, SET, flags);
    for (int from = 0; from < size; from++)
        for (int i = 0; i < (from + 1) % 3; i++)
            CHECK(dest[at++] == element(from, i));
    CHECK(dest[at] == STALE);
    prepare(1100 * size + 1);
    shmem_fcollect32(dest, source, 2 * 1100, SET, flags);
    for (int i = 0; i < 1100 * size; i++)
        CHECK(dest[i] == element(i / 1100, i % 1100));
    CHECK(dest[1100 * size] == STALE);
}

static void all_to_all(void)
{
    prepare(3 * size + 1);
    shmem_alltoall64(dest, source, 3, SET, flags);
    for (int i = 0; i < 3 * size; i++)
        CHECK(dest[i] == element(i / 3, 3 * own + i % 3));
    CHECK(dest[3 * size] == STALE);
    prepare(6 * size);
    shmem_alltoalls64(dest, source, 2, 3, 2, SET, flags);
    for (int i = 0; i < 2 * size; i++)
        CHECK(dest[2 * i] == element(i / 2, 3 * (2 * own + i % 2)) && dest[2 * i + 1] == STALE);
}

static void sums(void)
{
    static const int counts[] = {0, 1, 3, 4, LONGEST - 1};
    long base = 0;

    for (int number = 0; number < size; number++)
        base += element(number, 0);
    for (int k = 0; k < 2 * COUNT_OF(counts); k++) {
        int count = counts[k / 2];
        long *result = k % 2 ? source : dest;

        prepare(count + 1);
        shmem_long_sum_to_all(result, source, count, SET, work, flags);
        for (int i = 0; i < count; i++)
            CHECK(result[i] == base + (long)i * size && (k % 2 || source[i] == element(own, i)));
        CHECK(dest[count] == STALE && source[count] == element(own, count));
    }
}

static void on_set(void (*routine)(void), int start, int log, int count)
{
    first = start;
    log_stride = log;
    size = count;
    own = (me - first) >> log_stride;
    if (me >= first)
        routine();
    shmem_barrier_all();
    for (int i = 0; i < COUNT_OF(flags); i++)
        CHECK(flags[i] == SHMEM_SYNC_VALUE);
}

static void on_every_set(void (*routine)(void), const char *name)
{
    on_set(routine, 0, 0, pes);
    on_set(routine, 1, 0, pes - 1);
    on_set(routine, me % 2, 1, (pes + 1 - me % 2) / 2);
    on_set(routine, me, 0, 1);
    pass(name);
}

#define ON_EVERY_SET(routine) on_every_set(routine, #routine)

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types and expressions
#define TRY(type, name, operation, step)                                                           \
    {                                                                                              \
        static type input, result, scratch[SHMEM_REDUCE_MIN_WRKDATA_SIZE];                         \
        type so_far = (type)operand(0);                                                            \
        for (int pe = 1; pe < pes; pe++) {                                                         \
            type value = (type)operand(pe);                                                        \
            so_far = step;                                                                         \
        }                                                                                          \
        input = (type)operand(me);                                                                 \
        shmem_##name##operation##_to_all(&result, &input, 1, 0, 0, pes, scratch, flags);           \
        CHECK(result == so_far);                                                                   \
    }
#define TRY_BITWISE(type, name)                                                                    \
    TRY(type, name, _and, so_far &value)                                                           \
    TRY(type, name, _or, so_far | value) TRY(type, name, _xor, so_far ^ value)
#define TRY_ORDERED(type, name)                                                                    \
    TRY(type, name, _max, so_far > value ? so_far : value)                                         \
    TRY(type, name, _min, so_far < value ? so_far : value)
#define TRY_ARITHMETIC(type, name)                                                                 \
    TRY(type, name, _sum, so_far + value) TRY(type, name, _prod, so_far *value)
// NOLINTEND(bugprone-macro-parentheses)

/* A real type takes the real part. Every sum and product is exact. */
static double complex operand(int pe)
{
    return pe == 0 ? 6 + I : pe == 1 ? -3 - 2 * I : pe == 2 ? 7 : 1;
}

static void every_reduction_and_type(void)
{
    INTEGER_TYPES(TRY_BITWISE)
    INTEGER_TYPES(TRY_ORDERED)
    REAL_TYPES(TRY_ORDERED)
    INTEGER_TYPES(TRY_ARITHMETIC)
    REAL_TYPES(TRY_ARITHMETIC)
    COMPLEX_TYPES(TRY_ARITHMETIC)
}

/* Rounding makes a sum depend on its order, and signed zeros a maximum. */
static void every_pe_gets_the_same_bits(void)
{
    static double input[2], scratch[SHMEM_REDUCE_MIN_WRKDATA_SIZE];
    static union {
        double value[2];
        long bits[2];
    } result;

    input[0] = (me % 2 ? -1e15 : 1e15) + 0.1 * me;
    input[1] = me % 2 ? -0.0 : 0.0;
    shmem_double_sum_to_all(&result.value[0], &input[0], 1, 0, 0, pes, scratch, flags);
    shmem_double_max_to_all(&result.value[1], &input[1], 1, 0, 0, pes, scratch, flags);
    shmem_barrier_all();
    CHECK(shmem_g(&result.bits[0], next) == result.bits[0]);
    CHECK(shmem_g(&result.bits[1], next) == result.bits[1]);
}

/* A root does not wait, so it gets many broadcasts ahead. */
static void back_to_back(void)
{
    for (int i = 0; i < 50; i++) {
        source[i] = 7 * i;
        shmem_broadcast64(&dest[i], &source[i], 1, 0, 0, 0, pes, flags);
        CHECK(me == 0 || dest[i] == 7 * i);
    }
}

int main(void)
{
    start();
    CHECK(pes <= MOST_PES);
    ON_EVERY_SET(barriers);
    ON_EVERY_SET(broadcasts);
    ON_EVERY_SET(collections);
    ON_EVERY_SET(all_to_all);
    ON_EVERY_SET(sums);
    RUN(every_reduction_and_type);
    RUN(every_pe_gets_the_same_bits);
    RUN(back_to_back);
    shmem_finalize();
}
