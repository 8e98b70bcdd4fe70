/* Atomic operations and locks, alone and under contention. */
#include "shmem_check.h"

#include <unistd.h>

#define ROUNDS   40
#define MOST_PES 32
#define LOCKS    5
#define GUARD    0x55

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type

/* Each word has a neighbour, into which nothing may carry. */
#define TRY_SWAPS(type, name)                                                                      \
    {                                                                                              \
        static type word[2] = {0, GUARD};                                                          \
        shmem_atomic_set(word, (type) - 3, next);                                                  \
        shmem_fence();                                                                             \
        CHECK(shmem_##name##_atomic_swap(word, 4, next) == (type) - 3);                            \
        CHECK(shmem_atomic_fetch(SHMEM_CTX_DEFAULT, word, next) == 4);                             \
        CHECK(shmem_atomic_fetch(word + 1, next) == GUARD);                                        \
    }
#define TRY_COUNTING(type, name)                                                                   \
    {                                                                                              \
        static type word[2] = {-1, GUARD};                                                         \
        CHECK(shmem_##name##_atomic_fetch_inc(word, next) == (type) - 1);                          \
        shmem_atomic_inc(word, next);                                                              \
        shmem_atomic_add(SHMEM_CTX_DEFAULT, word, 300, next);                                      \
        shmem_quiet();                                                                             \
        CHECK(shmem_atomic_fetch_add(word, -2, next) == 301);                                      \
        CHECK(shmem_atomic_compare_swap(word, 299 + ((type)1 << (8 * sizeof(type) - 2)), 7,        \
                                        next) == 299);                                             \
        CHECK(shmem_atomic_compare_swap(SHMEM_CTX_DEFAULT, word, 299, -8, next) == 299);           \
        CHECK(shmem_g(word, next) == (type) - 8 && shmem_g(word + 1, next) == GUARD);              \
    }
#define TRY_BITWISE(type, name)                                                                    \
    {                                                                                              \
        static type word[2] = {-1, GUARD};                                                         \
        CHECK(shmem_##name##_atomic_fetch_and(word, 0x0ff, next) == (type) - 1);                   \
        CHECK(shmem_atomic_fetch_or(word, 0xf0f, next) == 0x0ff);                                  \
        CHECK(shmem_atomic_fetch_xor(word, 0x1001, next) == 0xfff);                                \
        shmem_atomic_and(word, 0x10f0, next);                                                      \
        shmem_fence();                                                                             \
        shmem_atomic_or(word, 0x0013, next);                                                       \
        shmem_fence();                                                                             \
        shmem_atomic_xor(SHMEM_CTX_DEFAULT, word, 0x0101, next);                                   \
        shmem_quiet();                                                                             \
        CHECK(shmem_g(word, next) == 0x11f2 && shmem_g(word + 1, next) == GUARD);                  \
    }

// NOLINTEND(bugprone-macro-parentheses)

static void every_operation_and_type(void)
{
    EXTENDED_ATOMIC_TYPES(TRY_SWAPS)
    STANDARD_ATOMIC_TYPES(TRY_COUNTING)
    BITWISE_TYPES(TRY_BITWISE)
}

/* The owner of the counter competes too. */
static void each_ticket_is_drawn_once(void)
{
    static int counter, drawn[MOST_PES * ROUNDS];

    for (int i = 0; i < ROUNDS; i++) {
        int ticket = shmem_int_atomic_fetch_inc(&counter, 0);

        CHECK(ticket >= 0 && ticket < pes * ROUNDS);
        shmem_int_atomic_inc(&drawn[ticket], pes - 1);
    }
    shmem_barrier_all();
    for (int i = 0; me == pes - 1 && i < pes * ROUNDS; i++)
        CHECK(drawn[i] == 1);
}

static void different_operations_share_a_word(void)
{
    static unsigned long word; /* a count, above a bit for each PE */
    const unsigned long one = 1UL << MOST_PES;

    for (int i = 0; i < ROUNDS / 4; i++) {
        unsigned long seen = shmem_atomic_fetch(&word, 0), found;

        while ((found = shmem_atomic_compare_swap(&word, seen, seen + one, 0)) != seen)
            seen = found;
        CHECK((shmem_atomic_fetch_xor(&word, 1UL << me, 0) >> me & 1) == i % 2);
        shmem_atomic_add(&word, one, 0);
    }
    if (me == 0)
        shmem_wait_until(&word, SHMEM_CMP_EQ, one * pes * (ROUNDS / 2));
}

/* A carry changes several bytes, and a waiter must see all of them change or none. */
static void a_watched_word_is_never_torn(void)
{
    static int word = 0x00ffffff, is_over;

    for (int i = 0; me == pes - 1 && i < 5 * ROUNDS; i++) {
        shmem_int_atomic_add(&word, i % 2 ? -1 : 1, 0);
        shmem_fence();
    }
    if (me == pes - 1)
        shmem_int_atomic_set(&is_over, true, 0);
    while (me == 0 && !shmem_int_test(&is_over, SHMEM_CMP_EQ, true))
        for (int i = 0; i < 1000; i++) {
            int seen = *(volatile int *)&word;

            CHECK(seen == 0x00ffffff || seen == 0x01000000);
        }
}

static void a_target_that_makes_no_call(void)
{
    static int finished;
    static long total, lock;

    if (me == 0) {
        while (*(volatile int *)&finished < pes - 1)
            usleep(1000);
        CHECK(*(volatile long *)&total == 3 * (pes - 1));
        return;
    }
    shmem_set_lock(&lock);
    shmem_long_p(&total, shmem_long_g(&total, 0) + 1, 0);
    shmem_quiet();
    shmem_long_atomic_fetch_add(&total, 2, 0);
    shmem_clear_lock(&lock);
    shmem_int_atomic_inc(&finished, 0);
}

/* Only the lock makes the get and the put one step, and only its release completes the put. */
static void locks_exclude(void)
{
    static long locks[LOCKS], counts[LOCKS];

    for (int i = 0; i < ROUNDS; i++) {
        int which = i * LOCKS / ROUNDS, keeper = which % pes;

        if (i % 4 || shmem_test_lock(&locks[which]))
            shmem_set_lock(&locks[which]);
        shmem_long_p(&counts[which], shmem_long_g(&counts[which], keeper) + 1, keeper);
        shmem_clear_lock(&locks[which]);
    }
    shmem_barrier_all();
    for (int which = 0; which < LOCKS; which++)
        CHECK(locks[which] == 0 && shmem_g(&counts[which], which % pes) == pes * ROUNDS / LOCKS);
}

static void several_locks_are_held_at_once(void)
{
    long *locks = shmem_calloc(pes * LOCKS, sizeof *locks);

    for (int i = 0; i < LOCKS; i++)
        CHECK(shmem_test_lock(&locks[me * LOCKS + i]) == 0);
    shmem_barrier_all();
    for (int i = 0; i < LOCKS; i++)
        CHECK(shmem_test_lock(&locks[next * LOCKS + i]) == 1);
    shmem_barrier_all();
    for (int i = 0; i < LOCKS; i++) {
        shmem_clear_lock(&locks[me * LOCKS + i]);
        shmem_set_lock(&locks[next * LOCKS + i]);
    }
    for (int i = LOCKS - 1; i >= 0; i--)
        shmem_clear_lock(&locks[next * LOCKS + i]);
    shmem_free(locks);
}

int main(void)
{
    start();
    CHECK(pes <= MOST_PES);
    RUN(every_operation_and_type);
    RUN(each_ticket_is_drawn_once);
    RUN(different_operations_share_a_word);
    RUN(a_watched_word_is_never_torn);
    RUN(a_target_that_makes_no_call);
    RUN(locks_exclude);
    RUN(several_locks_are_held_at_once);
    shmem_finalize();
}
