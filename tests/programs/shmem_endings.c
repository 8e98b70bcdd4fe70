/* PE 1 does what the argument names, most often a mistake, while the others wait in a barrier.
 * With a second argument, an exit handler finalizes. */
#include "shmem_check.h"

#include <shmemx.h>

#define IS(name) (strcmp(what, name) == 0)

static long word, lock, words[2], locks[4097];
static char *block;
static const long constant = 1;

static void misuse_memory(const char *what)
{
    long local = 0;

    if (IS("stack"))
        shmem_long_p(&local, 1, 0);
    if (IS("overrun"))
        shmem_putmem(block, block, shmemx_heap_size() + 1, 0);
    if (IS("constant"))
        shmem_long_p((long *)&constant, 1, 0);
    if (IS("negative_count"))
        shmem_long_put(words, words, -1, 0);
    if (IS("misaligned"))
        shmem_long_atomic_inc((long *)(block + 1), 0);
    if (IS("inner_free"))
        shmem_free(block + 1);
    if (IS("private_free"))
        shmem_free(&word);
    if (IS("alignment"))
        shmem_align(24, 8);
}

static void misuse_others(const char *what)
{
    if (IS("no_such_pe"))
        shmem_long_g(&word, pes);
    if (IS("comparison"))
        shmem_long_wait_until(&word, 99, 0);
    if (IS("unheld_lock"))
        shmem_clear_lock(&lock);
    if (IS("wide_set"))
        shmem_barrier(0, 1, pes, words);
    if (IS("foreign_set"))
        shmem_barrier(0, 0, 1, words);
    if (IS("root"))
        shmem_broadcast64(words, words, 1, 1, 1, 0, 1, words);
    if (IS("lone_malloc"))
        shmem_malloc(8);
    if (IS("lone_sync"))
        shmem_sync_all();
    if (IS("lone_sum"))
        shmem_long_sum_to_all(&word, &word, 1, 0, 0, pes, words, words);
    for (int each = 0; IS("many_locks") && each < COUNT_OF(locks); each++)
        shmem_set_lock(&locks[each]);
    if (IS("early_exit"))
        exit(0);
    if (IS("global_exit"))
        shmem_global_exit(7);
}

static void clean_up(void)
{
    shmem_free(block);
    shmem_finalize();
    printf("PE %d has cleaned up\n", me);
}

int main(int argc, char **argv)
{
    const char *what = argc > 1 ? argv[1] : "";

    if (IS("before_init"))
        shmem_barrier_all();
    if (argc > 2)
        CHECK(atexit(clean_up) == 0);
    start();
    block = shmem_malloc(IS("full_heap") ? shmemx_heap_size() + 1 : 64);

    printf("PE %d has %zu bytes and %s block\n", me, shmemx_heap_size(), block ? "a" : "no");
    shmem_barrier_all();
    if (me == 1) {
        misuse_memory(what);
        misuse_others(what);
    }
    if (IS("computing")) {
        if (me == 1)
            shmem_global_exit(7);
        while (!*(volatile long *)&word)
            continue;
    }
    shmem_barrier_all();
    if (argc <= 2)
        shmem_finalize();
}
