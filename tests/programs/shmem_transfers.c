/* Symmetric memory, puts and gets, and their order and completion. */
#include "shmem_check.h"

#include <catamount/cnos_mpi_os.h>
#include <shmemx.h>

#define LONGEST 600001 /* beyond what a kernel copies within a node */
#define MANY    200    /* more than can be under way */

static const size_t lengths[] = {0, 1, 7, 32, 33, 8192, 8193, LONGEST};
static char in_bss[LONGEST + 1];
static long flag;

static void queries(void)
{
    char name[SHMEM_MAX_NAME_LEN];
    int major, minor, level, on_stack = 0;

    shmem_info_get_version(&major, &minor);
    shmem_info_get_name(name);
    shmem_query_thread(&level);
    CHECK(major == 1 && minor == 4 && !strcmp(name, SHMEM_VENDOR_STRING));
    CHECK(level == SHMEM_THREAD_MULTIPLE && me == cnos_get_rank() && pes == cnos_get_size());
    CHECK(shmem_pe_accessible(next) && !shmem_pe_accessible(pes) && !shmem_pe_accessible(-1));
    CHECK(shmem_addr_accessible(&flag, next) && !shmem_addr_accessible(&flag, pes));
    CHECK(!shmem_addr_accessible(&on_stack, next));
    CHECK(shmem_ptr(&flag, me) == &flag && (next == me || !shmem_ptr(&flag, next)));
    CHECK(shmemx_heap_size() == 4 << 20 && cnos_shmem_size() == shmemx_heap_size());
}

static void static_data_and_constants(void)
{
    static long in_data = 17;
    static const long constants[] = {3, 5, 7};
    static const struct {
        long *pointer;
        long value;
    } relocated = {&flag, 19};
    static char text[sizeof "a literal"];

    CHECK(shmem_g(&in_data, next) == 17 && shmem_g(&constants[2], next) == 7);
    CHECK(shmem_g(&relocated.value, next) == 19);
    shmem_barrier_all();
    shmem_p(&in_data, me, next);
    shmem_putmem_nbi(text, "a literal", sizeof text, next);
    shmem_barrier_all();
    CHECK(in_data == previous && !strcmp(text, "a literal"));
}

/* A source is spoilt as soon as the library has said that it is free. */
static void move_between(char *remote, char *local, size_t length, bool blocks)
{
    remote[length] = 0;
    memset(remote, 0, length);
    mark(local, length, me);
    shmem_barrier_all();
    (blocks ? shmem_putmem : shmem_putmem_nbi)(remote, local, length, next);
    if (!blocks)
        shmem_quiet();
    memset(local, 0, length + 1);
    shmem_barrier_all();
    CHECK(is_marked(remote, length, previous) && remote[length] == 0);
    (blocks ? shmem_getmem : shmem_getmem_nbi)(local, remote, length, next);
    if (!blocks)
        shmem_quiet();
    CHECK(is_marked(local, length, me) && local[length] == 0);
    shmem_barrier_all();
}

static void every_length_and_kind_of_memory(void)
{
    char *in_heap = shmem_malloc(LONGEST + 2), *private = malloc(LONGEST + 2);

    CHECK(in_heap && private);
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        move_between(in_heap + 1, private + 1, lengths[i], i % 2);
        move_between(in_bss, in_heap, lengths[i], i % 2 == 0);
    }
    move_between(in_bss, private, LONGEST, false);
    move_between(in_heap, in_bss, LONGEST, true);
    free(private);
    shmem_free(in_heap);
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a type
#define TRY_TYPE(type, name)                                                                       \
    {                                                                                              \
        static type cells[9];                                                                      \
        type own[] = {me + 1, me + 2}, back[4] = {0};                                              \
        shmem_##name##_put(cells, own, 2, next);                                                   \
        shmem_ctx_##name##_p(SHMEM_CTX_DEFAULT, cells + 2, 77, next);                              \
        shmem_iput(cells + 3, own, 2, 1, 2, next);                                                 \
        shmem_put_nbi(SHMEM_CTX_DEFAULT, cells + 6, own, 2, next);                                 \
        shmem_barrier_all();                                                                       \
        CHECK(cells[1] == previous + 2 && cells[2] == 77 && cells[4] == 0 && cells[8] == 0);       \
        shmem_get_nbi(back, cells + 6, 1, next);                                                   \
        shmem_iget(SHMEM_CTX_DEFAULT, back + 1, cells + 3, 1, 2, 2, next);                         \
        shmem_quiet();                                                                             \
        CHECK(back[0] == own[0] && back[1] == own[0] && back[2] == own[1] && back[3] == 0);        \
        CHECK(shmem_g(cells + 7, next) == own[1]);                                                 \
    }

static void every_type(void)
{
    RMA_TYPES(TRY_TYPE)
}

#define TRY_SIZE(bits)                                                                             \
    {                                                                                              \
        static char cells[3 * (bits) / 8];                                                         \
        char own[sizeof cells], back[sizeof cells] = {0};                                          \
        mark(own, sizeof own, me);                                                                 \
        shmem_put##bits(cells, own, 2, next);                                                      \
        shmem_barrier_all();                                                                       \
        CHECK(is_marked(cells, 2 * (bits) / 8, previous) && cells[2 * (bits) / 8] == 0);           \
        shmem_iget##bits(back, cells, 2, 1, 2, next);                                              \
        CHECK(back[(bits) / 8] == 0 && !memcmp(back + (bits) / 4, own + (bits) / 8, (bits) / 8));  \
    }

static void every_size(void)
{
    RMA_SIZES(TRY_SIZE)
}

static void try_strides(int *remote, int far, int near, int count)
{
    int origin = far < 0 ? -far * (count - 1) : 0, span = abs(far) * count, changed = 0;
    int *local = calloc(near * count, sizeof *local);

    CHECK(local);
    memset(remote, 0, span * sizeof *remote);
    for (int i = 0; i < count; i++)
        local[i * near] = 1 + i + me;
    shmem_barrier_all();
    shmem_int_iput(remote + origin, local, far, near, count, next);
    memset(local, 0, near * count * sizeof *local);
    shmem_barrier_all();
    for (int i = 0; i < span; i++)
        changed += remote[i] != 0;
    CHECK(changed == count);
    shmem_int_iget(local, remote + origin, near, far, count, next);
    for (int i = 0; i < count; i++)
        CHECK(remote[origin + i * far] == 1 + i + previous);
    for (int i = 0; i < near * count; i++)
        CHECK(local[i] == (i % near ? 0 : 1 + i / near + me));
    free(local);
    shmem_barrier_all();
}

static void strides(void)
{
    int *remote = shmem_malloc(MANY * 100 * sizeof *remote);

    try_strides(remote, 1, 3, 5000);
    try_strides(remote, 50, 1, MANY);
    try_strides(remote, 100, 2, 70);
    try_strides(remote, -2, 1, 9);
    shmem_free(remote);
}

static void many_under_way(void)
{
    static long cells[MANY];
    long back[MANY];

    for (int i = 0; i < MANY; i++)
        shmem_long_p(&cells[i], i + me, next);
    shmem_barrier_all();
    for (int i = 0; i < MANY; i++)
        shmem_long_get_nbi(&back[i], &cells[i], 1, next);
    shmem_quiet();
    for (int i = 0; i < MANY; i++)
        CHECK(back[i] == i + me && cells[i] == i + previous);
}

static void a_fence_orders_puts(void)
{
    char *source = shmem_malloc(LONGEST);

    for (int i = 0; i < COUNT_OF(lengths); i++) {
        mark(source, lengths[i], me + i);
        shmem_putmem_nbi(in_bss, source, lengths[i], next);
        shmem_fence();
        shmem_long_p(&flag, i + 1, next);
        shmem_long_wait_until(&flag, SHMEM_CMP_EQ, i + 1);
        CHECK(!lengths[i] || in_bss[lengths[i] - 1] == byte_of(previous + i, lengths[i] - 1));
        CHECK(is_marked(in_bss, lengths[i], previous + i));
        shmem_barrier_all();
    }
    shmem_free(source);
}

/* shmem_sync_all completes nothing itself, and a third PE has no order to rely on. */
static void quiet_completes_a_context(void)
{
    shmem_ctx_t context;
    char *source = shmem_malloc(LONGEST), last;

    CHECK(shmem_ctx_create(SHMEM_CTX_PRIVATE | SHMEM_CTX_NOSTORE, &context) == 0);
    mark(source, LONGEST, me + 20);
    shmem_ctx_putmem_nbi(context, in_bss, source, LONGEST, previous);
    shmem_ctx_fence(context);
    shmem_ctx_quiet(context);
    shmem_sync_all();
    shmem_ctx_getmem_nbi(context, &last, in_bss + LONGEST - 1, 1, next);
    shmem_ctx_destroy(context);
    CHECK(last == byte_of((next + 1) % pes + 20, LONGEST - 1));
    CHECK(shmem_ctx_create(1L << 20, &context) != 0);
    shmem_free(source);
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a type
#define TRY_WAITS(type, name)                                                                      \
    {                                                                                              \
        static type word;                                                                          \
        shmem_p(&word, (type) - 2, next);                                                          \
        shmem_wait_until(&word, SHMEM_CMP_NE, 0);                                                  \
        CHECK(word == (type) - 2 && shmem_test(&word, SHMEM_CMP_LT, 1) == ((type) - 2 < 1));       \
    }

static void waits_and_tests(void)
{
    static const struct {
        int comparison;
        bool when[3]; /* the value is below the word, equal to it, and above it */
    } table[] = {
        {SHMEM_CMP_EQ, {0, 1, 0}}, {SHMEM_CMP_NE, {1, 0, 1}}, {SHMEM_CMP_GT, {1, 0, 0}},
        {SHMEM_CMP_GE, {1, 1, 0}}, {SHMEM_CMP_LT, {0, 0, 1}}, {SHMEM_CMP_LE, {0, 1, 1}},
    };
    static int five;

    WAIT_TYPES(TRY_WAITS)
    shmem_int_p(&five, 5, next);
    while (!shmem_int_test(&five, SHMEM_CMP_EQ, 5))
        ;
    for (int i = 0; i < COUNT_OF(table); i++)
        for (int k = 0; k < 3; k++)
            CHECK(shmem_int_test(&five, table[i].comparison, 4 + k) == table[i].when[k]);
}

static void the_heap(void)
{
    char *first = shmem_malloc(100), *aligned = shmem_align(1 << 20, 100);

    CHECK(shmem_malloc(0) == NULL && (uintptr_t)first % 16 == 0);
    CHECK(aligned && (uintptr_t)aligned % (1 << 20) == 0);
    mark(first, 100, me);
    CHECK(shmem_realloc(first, 5000) == first);
    char *moved = shmem_realloc(first, 2 << 20);

    CHECK(moved > aligned && is_marked(moved, 100, me));
    CHECK(shmem_char_g(moved + 99, next) == byte_of(next, 99));
    char *zeros = shmem_calloc(25, 4);

    CHECK(zeros == first && zeros[0] == 0 && shmem_char_g(zeros + 99, next) == 0);
    CHECK(shmem_realloc(moved, 0) == NULL);
    shmem_free(NULL);
    shmem_free(zeros);
    shmem_free(aligned);
    char *whole = shmem_realloc(NULL, shmemx_heap_size());

    CHECK(whole == first);
    shmem_char_p(whole + shmemx_heap_size() - 1, 9, next);
    shmem_char_p(whole, 9, next);
    shmem_barrier_all();
    CHECK(whole[shmemx_heap_size() - 1] == 9);
    shmem_free(whole);
}

int main(void)
{
    start();
    RUN(queries);
    RUN(static_data_and_constants);
    RUN(every_length_and_kind_of_memory);
    RUN(every_type);
    RUN(every_size);
    RUN(strides);
    RUN(many_under_way);
    RUN(a_fence_orders_puts);
    RUN(quiet_completes_a_context);
    RUN(waits_and_tests);
    RUN(the_heap);
    shmem_finalize();
}
