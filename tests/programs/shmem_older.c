/* A program as Cray's users wrote them, which never finalizes. It is C99, without the generic
 * forms. */
#include "shmem_check.h"

#include <catamount/cnos_mpi_os.h>
#include <mpp/shmem.h>
#include <mpp/shmemx.h>
#include <unistd.h>

static long sync_words[_SHMEM_BCAST_SYNC_SIZE];

static void the_heap(void)
{
    long *words = shmalloc(2 * sizeof *words), own[] = {me, -me};
    char *aligned = shmemalign(4096, 1);

    CHECK(words && aligned && (uintptr_t)aligned % 4096 == 0);
    CHECK((size_t)cnos_shmem_size() == shmemx_heap_size());
    shmem_put64(words, own, 2, next);
    words = shrealloc(words, 100000);
    CHECK(words && words[0] == previous && words[1] == -previous);
    shfree(words);
    shfree(aligned);
}

static void untyped_routines_move_64_bits(void)
{
    static long words[3], all[64], flag;
    long own[] = {me, 5}, back[2];

    shmem_put(words, own, 2, next);
    shmem_fence();
    CHECK(shmem_swap(&flag, 1, next) == 0);
    shmem_wait(&flag, 0);
    CHECK(words[0] == previous && words[1] == 5 && words[2] == 0);
    shmem_get(back, words, 2, next);
    CHECK(back[0] == me && back[1] == 5);
    shmem_fcollect(all, words, 1, 0, 0, pes, sync_words);
    CHECK(all[next] == me);
}

static void atomics(void)
{
    static int word = 5;

    CHECK(shmem_int_finc(&word, next) == 5);
    CHECK(shmem_int_fadd(&word, 4, next) == 6);
    CHECK(shmem_int_cswap(&word, 10, 20, next) == 10);
    shmem_int_inc(&word, next);
    shmem_int_add(&word, 3, next);
    shmem_quiet();
    CHECK(shmem_int_fetch(&word, next) == 24);
}

/* The implicit finalization must complete this put, and keep its target alive until then. */
static char received[100000];

static void exit_completes_puts(void)
{
    static char sent[sizeof received];

    mark(sent, sizeof sent, me);
    shmem_putmem_nbi(received, sent, sizeof sent, next);
}

/* Only the flush of the streams comes after the library's destructor. */
static ssize_t check_received(void *cookie, const char *bytes, size_t count)
{
    if (!is_marked(received, sizeof received, previous))
        _exit(EXIT_FAILURE);
    return (ssize_t)count;
}

int main(void)
{
    start_pes(0);
    start();
    CHECK(_my_pe() == me && _num_pes() == pes);
    RUN(the_heap);
    RUN(untyped_routines_move_64_bits);
    RUN(atomics);
    exit_completes_puts();
    CHECK(fputc(0, fopencookie(NULL, "w", (cookie_io_functions_t){.write = check_received})) == 0);
}
